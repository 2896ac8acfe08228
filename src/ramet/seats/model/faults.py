"""Classifying a failed request to a model API: whether to wait, to fail this call, or to retire the seat."""

import json
import re
from dataclasses import dataclass
from typing import Any, Self

from ramet.seats.model.completion import FaultStatus
from ramet.seats.model.settings import ModelSettings
from ramet.seats.retry_after import retry_after

# Services agree on neither statuses nor codes, so these are matched against an error's whole body, in lower case.
_TOO_LARGE = re.compile(
    r"context_length_exceeded|exceed_context_size|maximum context length|maximum prompt length"
    r"|(prompt|input) is too long|exceeds? (the )?context (window|length|limit)|greater than the context length"
    r"|input token count.{0,20} exceeds"  # Gemini
    r"|request too large"  # OpenAI's 429 for a request that is larger than a whole minute's allowance
    r"|weight_exceeds_budget"  # OpenRouter
)
_REPLY_LIMIT = re.compile(r"max_?(completion_|output_?)?tokens|maximum tokens you requested")
_FLAGGED = re.compile(
    r"invalid_prompt|content[_ ]filter|content_policy|(cyber|bio)_policy|policy_violation|flagged|moderation"
)
_NO_CREDIT = re.compile(
    r"insufficient[_ ](quota|balance)|spend_limit|credit[_ ]balance|budget_exceeded|specified .{0,20}usage limits"
    r"|limit: 0\b"  # Gemini, for a model that the account's tier does not include
)
_STATUS_IN_REPLY = {
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "throttlingexception": 429,
    "insufficient_quota": 429,
    "invalid_prompt": 400,
    "invalid_request_error": 400,
    "validationexception": 400,
}
_SIGN_IN = {
    "bedrock": "Sign in to AWS, as with `aws sso login`, and check AWS_PROFILE and your access to the model.",
    "vertex": "Sign in with `gcloud auth application-default login`, and check your access to the model.",
    "azure": "Sign in with `az login`, and check your role on the resource.",
}
REFUSED = "Reword the goal or the seat's `lens`, or use another model."


@dataclass(frozen=True)
class Failure:
    """What is known about a request that raised an error."""

    status: int | None
    """The HTTP status, or what an error inside a reply stands for. None if there is neither."""
    said: str
    body: str
    """The whole error, in lower case."""
    wait: float | None
    timed_out: bool
    """Whether the request was sent, and then the server was silent for too long."""
    unsent: bool
    """Whether the SDK gave up before it tried to connect, as it does when a cloud's login fails."""

    @classmethod
    def of(cls, error: Exception, *, begun: bool) -> Self:
        """Read an error of either SDK, which have the same attributes."""
        body = getattr(error, "body", None)
        fields = _fields(body)
        status = getattr(error, "status_code", 200)
        metadata = fields.get("metadata")
        upstream = metadata.get("raw") if isinstance(metadata, dict) else None  # OpenRouter's provider's own words
        return cls(
            status=_status_in_reply(fields) if status == 200 else status,
            said=" ".join(f"{fields.get('message') or error.__cause__ or error} {upstream or ''}".split()),
            body=json.dumps(body, default=str).lower(),
            wait=retry_after(getattr(getattr(error, "response", None), "headers", {})),
            timed_out="ReadTimeout" in (type(error).__name__, type(error.__cause__).__name__),
            unsent=not (begun or hasattr(error, "body")),
        )

    @property
    def is_rejection(self) -> bool:
        """Whether the server objects to something in the request."""
        return self.status in (400, 404, 422)

    @property
    def is_too_large(self) -> bool:
        """Whether the prompt and the limit on the reply are together more than the service can ever take."""
        return self.status == 413 or bool(_TOO_LARGE.search(self.body))

    @property
    def blames_the_limit(self) -> bool:
        """Whether the limit on the reply is more than the model or the account's credit allows."""
        return (self.is_rejection or self.status == 402) and bool(_REPLY_LIMIT.search(self.body))


def classify(failure: Failure, settings: ModelSettings, url: str, *, has_answered: bool) -> tuple[FaultStatus, str]:
    """The fault's status and message. If the service `has_answered` before, the seat's settings are not to blame."""
    status = failure.status
    if failure.timed_out:
        return "unavailable", f"{url} sent nothing for {settings.idle_timeout or 0:g} s."
    if failure.unsent and settings.cloud:
        message = f"No login for {url}: {failure.said}\n{_SIGN_IN[settings.cloud]}"
        return ("unavailable" if has_answered else "denied"), message
    message = f"{url} answered {status}: {failure.said}" if status else f"The request to {url} failed: {failure.said}"
    if failure.is_too_large:
        reply_too = " or `max_tokens`" if settings.max_tokens else ""
        return "failed", f"{message}\nLower the seat's `context_chars`{reply_too}, or raise the service's limit."
    if status in (None, 400, 403, 422) and _FLAGGED.search(failure.body):
        return "failed", f"{message}\n{REFUSED}"
    if status == 402 and failure.wait is not None:  # OpenRouter, while other requests hold the credit
        return "limited", message
    if status == 402 or _NO_CREDIT.search(failure.body):
        return "denied", f"{message}\nCheck the account's credit and its limits on spending."
    if status == 429:
        return "limited", message
    if status is None or status >= 500 or status in (408, 409, 424):
        return "unavailable", message
    if has_answered and status in (400, 422):
        return "failed", message
    return "denied", f"{message}\n{_fix(status, settings)}"


def _fields(body: Any) -> dict[str, Any]:
    if isinstance(body, list) and body:  # Gemini
        body = body[0]
    detail = body.get("error", body) if isinstance(body, dict) else body
    return detail if isinstance(detail, dict) else {"message": detail}


def _status_in_reply(fields: dict[str, Any]) -> int | None:
    for kind in (str(fields.get("code")).lower(), str(fields.get("type")).lower()):
        if re.fullmatch(r"[45]\d\d", kind):
            return int(kind)
        if kind in _STATUS_IN_REPLY:
            return _STATUS_IN_REPLY[kind]
    return None


def _fix(status: int, settings: ModelSettings) -> str:
    if status in (401, 403) and settings.env:
        return f"Check the key in {settings.env[0]}."
    if status in (401, 403) and settings.cloud:
        return _SIGN_IN[settings.cloud]
    if status in (401, 403):
        return "Name the key's variable in `env`."
    if status == 404 or status < 400:
        return "Check the seat's `model`, `api` and `base_url`."
    return "Check the seat's settings."
