"""Classifying how an agent's call ended, from its exit status, error events and messages, as each can be wrong."""

import re
import time
from dataclasses import replace

from ramet.records.process import Finished
from ramet.records.seat import Authored
from ramet.seats.agents.progress import CallProgress, Fault
from ramet.seats.agents.resets import stated_wait
from ramet.seats.model.completion import FaultStatus

_HTTP_STATUS = re.compile(r'(?:\bstatus(?: code)?|\bHTTP|API Error|"code")[:= ]+([45]\d\d)\b|\(([45]\d\d)\)')
_TOO_LONG = re.compile(r"context.(?:length|window)|prompt is too long|input token count|maximum length", re.I)
_REFUSED = re.compile(
    r"\bflagged\b|usage polic(?:y|ies)|invalid_prompt|content.?(?:filter|(?:management )?policy)|prohibited.content"
    r"|safety (?:settings|reasons|system)|can.t help with this",
    re.I,
)
_NO_CREDIT = re.compile(
    r"credit balance|insufficient.(?:quota|credit|balance)|quota exceeded\. check your plan|out of (?:usage )?credits"
    r"|spend(?:ing)? cap|plan, upgrade to",
    re.I,
)
_LIMIT = re.compile(
    r"(?:usage|rate|session|weekly|hour).limit|hit your .{0,30}limit|out of extra usage|too many requests"
    r"|resource.(?:has been )?exhausted|exhausted your|exceeded your current quota|quota exceeded",
    re.I,
)
_LOGIN = re.compile(
    r"not (?:logged|signed) in|/login|(?:log|sign) ?in again|unauthori[sz]ed|invalid.{0,12}api.key"
    r"|api key (?:is missing|not valid)|authentication.(?:required|failed|error)|invalid_grant"
    r"|(?:not|unable to|failed to) load .{0,30}credentials|requires setting the GOOGLE_CLOUD_PROJECT",
    re.I,
)
# Matches only at the start, because an agent's real summary may be "Handle the rate limit".
_NOTICE = re.compile(
    r"(?:API Error\b|You(?:.ve| have) (?:hit|reached) your .{0,30}limit|You.re out of extra usage"
    r"|(?:Claude (?:AI )?)?(?:usage|session|weekly|5-hour) limit reached *(?:[|.·∙]|$)"
    r"|(?:Not logged in|Invalid API key) ·|Credit balance is too low).{0,400}\Z",
    re.I | re.S,
)
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")


def judge(progress: CallProgress, finished: Finished, name: str, *, stopped: bool, has_answered: bool) -> Authored:
    """Decide how a call ended.

    `stopped` says that Ramet ended the agent, so its exit status means nothing. `has_answered` says that the model has
    answered this seat before, in any call.
    """
    authored = Authored(summary=progress.summary, usage=progress.usage, keep_edits=True)
    fault = progress.fault
    if fault is None and _NOTICE.match(progress.summary.strip()):
        fault = Fault(progress.summary)
    if fault is None and progress.closed and (finished.ok or stopped):
        return authored
    if fault is None:
        complaint = last_words(finished.stderr)
        status = _unexplained(progress, finished, complaint, has_answered)
        early = " before it had finished" if finished.ok else ""
        error = f"{name} {finished.describe()}{early}" + (f":\n{complaint}" if complaint else "")
    else:
        status = _explained(fault, has_answered)
        error = f"{name}: {fault.message}"
        if fault.http_status and str(fault.http_status) not in error:
            error += f" (HTTP {fault.http_status})"
        authored = replace(authored, summary="" if progress.summary == fault.message else progress.summary)
    if status in ("limited", "unavailable"):
        authored = replace(authored, retry_after=_wait(progress, fault, error))
    return replace(authored, status=status, error=error)


def last_words(output: bytes) -> str:
    """The end of what a program printed, without colours or stack frames."""
    lines = _COLOURS.sub("", output[-20_000:].decode(errors="replace")).splitlines()
    return "\n".join(line for line in lines if not line.startswith("    at ")).strip()[-1500:]


def _explained(fault: Fault, has_answered: bool) -> FaultStatus:
    """Classify a fault that the agent reported, by its HTTP status and its message."""
    message = fault.message
    status = fault.http_status or _http_status(fault.message)
    if fault.own or status == 413 or (status != 429 and _TOO_LONG.search(message)):
        return "failed"
    if status not in (401, 402, 429) and status < 500 and _REFUSED.search(message):
        return "failed"
    if status == 402 or _NO_CREDIT.search(message):
        return "limited" if stated_wait(message, time.time()) else "denied"
    if status == 429 or (status < 500 and _LIMIT.search(message)):
        return "limited"
    if status in (401, 403) or (status < 500 and _LOGIN.search(message)):
        return "denied"
    if 400 <= status < 500 and status not in (408, 409):
        # If an earlier request succeeded, the seat's settings are right and only this conversation is at fault.
        return "failed" if has_answered else "denied"
    return "unavailable"


def _unexplained(progress: CallProgress, finished: Finished, complaint: str, has_answered: bool) -> FaultStatus:
    """Classify a failure for which the agent reported no fault. `complaint` is the end of its standard error."""
    if finished.ending in ("timeout", "memory"):
        return "failed"
    told = _explained(Fault(complaint), has_answered)
    if told == "limited" or (finished.ending == "exited" and (not progress.began or _http_status(complaint))):
        return told
    # Count two cases as outages: an idle timeout (usually a stalled stream), and a failure before the first reply.
    return "unavailable" if finished.ending == "idle" or not progress.began else "failed"


def _http_status(message: str) -> int:
    quoted = _HTTP_STATUS.search(message)
    return int(quoted[1] or quoted[2]) if quoted else 0


def _wait(progress: CallProgress, fault: Fault | None, error: str) -> float | None:
    now = time.time()
    if progress.resets_at and progress.resets_at > now:
        return progress.resets_at - now
    return (fault.retry_after if fault else None) or stated_wait(error, now)
