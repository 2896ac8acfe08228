"""What `ramet doctor --call` says before and after it calls the seats."""

from dataclasses import asdict

from rich.text import Text

from ramet.engine.session import Session
from ramet.engine.start.trial_calls import Quote, TrialCall
from ramet.records.errors import SetupError
from ramet.ui.output import console, dollars, duration, text
from ramet.views.documents import Document
from ramet.views.wording import one_line


class TrialCalls:
    """Makes one trial call to each seat, and reports on them."""

    def __init__(self, *, as_json: bool) -> None:
        self._as_json = as_json
        self._calls: list[TrialCall] = []

    def make(self, session: Session) -> None:
        quotes = session.quote_trial_calls()
        self._say(text("Calling each seat once. It may cost:" if quotes else "No seat here calls a model.", "bold"))
        for quote in quotes:
            self._say(text(f"  {quote.seat}: {_describe_quote(quote)}"))
        for quote in quotes:
            call = session.make_trial_call(quote)
            self._calls.append(call)
            verdict = text("works", "green")
            if not call.ok:
                verdict = text("failed", "red")
            elif False in (call.edited, call.ran_command):
                verdict = text("answered", "yellow")
            self._say(text(f"{call.seat}: ") + verdict + text(f": {_describe_call(call)}"))

    @property
    def document(self) -> Document:
        return {call.seat: asdict(call) for call in self._calls}

    @property
    def failure(self) -> SetupError | None:
        if failed := [call.seat for call in self._calls if not call.ok]:
            cause = f"The trial call failed for: {', '.join(failed)}."
            return SetupError(cause, "Put right what is shown above, then run `ramet doctor --call` again.")
        return None

    def _say(self, line: Text) -> None:
        console(stderr=self._as_json).print(line, soft_wrap=True)


def _describe_quote(quote: Quote) -> str:
    limit = duration(quote.most_seconds)
    if quote.billing == "free":
        return f"nothing; stopped after {limit}"
    if quote.most_usd is None:
        return f"an unknown amount, for up to about {quote.tokens:,} tokens; stopped after {limit}"
    estimate = f"about {quote.tokens:,} tokens"
    if quote.usd is not None:
        estimate += f", or {dollars(quote.usd)}"
    if quote.billing == "subscription":
        estimate += ", on your subscription"
    return f"{estimate}; stopped after {limit} or past {dollars(quote.most_usd)}"


def _describe_call(call: TrialCall) -> str:
    spent = f"({call.usage.tokens:,} tokens, {dollars(call.usage.usd)}, {duration(call.seconds)})"
    if call.error:
        return f"{call.error} {spent}"
    facts = []
    if call.edited is not None:
        facts.append("edited a file" if call.edited else "did not edit the file")
    if call.ran_command is not None:
        facts.append("ran a command" if call.ran_command else "did not run the command")
    if False in (call.edited, call.ran_command) and call.reply:
        facts.append(f'said "{one_line(call.reply)}"')
    return f"{', '.join(facts) or 'answered a question'} {spent}"
