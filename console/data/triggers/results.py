"""What a handler made of an event."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from console.common import webhook

MAX_ERROR = 1000

_NOT_RUN = (401, 403, 404, 405, 429, 503)


@dataclass(frozen=True, slots=True)
class Result:
    reply: str = ""
    error: str = ""
    has_run: bool = True
    """If not, the fault is not the batch's, which then keeps its retries."""

    def failures(self, ids: Sequence[str], *, is_partial: bool) -> tuple[set[str], str]:
        """The ids that failed, and why. A report that cannot be understood fails them all."""
        if self.error:
            return set(ids), self.error[:MAX_ERROR]
        if not is_partial or not self.reply.strip():
            return set(), ""
        try:
            reply = json.loads(self.reply)
            listed = reply.get("batchItemFailures") if isinstance(reply, dict) else None
            failed = {entry["itemIdentifier"] for entry in ([] if listed is None else listed)}
        except (ValueError, TypeError, KeyError, RecursionError):
            return set(ids), 'The reply is not like {"batchItemFailures": [{"itemIdentifier": "..."}]}.'
        if not failed <= set(ids):
            return set(ids), "The reply's batchItemFailures name a record that is not in the batch."
        return failed, f"The handler reported {len(failed)} of {len(ids)} as failed." if failed else ""


def of_post(outcome: webhook.Outcome) -> Result:
    """SAM marks a handler's error with a header. The Runtime Interface Emulator shows it only in the body."""
    text = outcome.body.decode(errors="replace")
    raised = _raised(text)
    if not outcome.is_delivered:
        has_run = outcome.was_sent and outcome.status not in _NOT_RUN and not 300 <= outcome.status < 400
        return Result(error=f"{outcome.words} {raised}".strip(), has_run=has_run)
    if raised or "x-amz-function-error" in outcome.headers:
        return Result(error=raised or "The handler failed.")
    return Result(text)


def _raised(text: str) -> str:
    if text.startswith("Task timed out"):
        return text
    reply: Any = None
    with suppress(ValueError, RecursionError):
        reply = json.loads(text)
    if isinstance(reply, dict) and {"errorMessage", "errorType"} <= reply.keys():
        return f"{reply['errorType']}: {reply['errorMessage']}"
    if isinstance(reply, dict) and "Task timed out" in str(reply.get("errorMessage")):
        return str(reply["errorMessage"])
    return ""
