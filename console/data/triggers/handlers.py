"""The two ways to a handler: a URL, and the invocations that `ringside trigger` fetches."""

import asyncio
import json
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import asdict
from datetime import timedelta
from typing import TypeAlias

from django.db import IntegrityError, transaction
from django.db.models import Value
from django.db.models.functions import Greatest
from django.utils import timezone

from console.common import pool, waiting, webhook
from console.common.database import in_control_database
from console.data.triggers import results
from console.data.triggers.models import Invocation, Place, Trigger
from console.data.triggers.results import Result
from storeengine.items.types import Document

MAX_REPLY_BYTES = 6 << 20
WAIT_S = 1.0

_GRACE_S = 5
"""For `ringside trigger` to report a result, or to ask again."""
_SOONEST_S, _LATEST_S = 0.004, 0.1

_State: TypeAlias = tuple[bool, str]


async def invoke(trigger: Trigger, event: Document, stopping: asyncio.Event) -> Result:
    return await (_post(trigger, event) if trigger.url else _hand_over(trigger, event, stopping))


async def _post(trigger: Trigger, event: Document) -> Result:
    """On a thread of its own, as slow handlers would fill a shared pool, and keep the worker from ending."""
    answer: Future[webhook.Outcome] = Future()

    def post() -> None:
        if answer.set_running_or_notify_cancel():
            try:
                answer.set_result(
                    webhook.post(trigger.url, event, trigger.settings.timeout_s, MAX_REPLY_BYTES)
                )
            except Exception as error:
                answer.set_exception(error)

    threading.Thread(target=post, name="trigger", daemon=True).start()
    return results.of_post(await asyncio.wrap_future(answer))


async def _hand_over(trigger: Trigger, event: Document, stopping: asyncio.Event) -> Result:
    not_run = Result(error="No `ringside trigger` took the batch.", has_run=False)
    made = await in_control_database(Invocation.objects.create, trigger=trigger, event=json.dumps(event))
    row, timeout_s = Invocation.objects.filter(pk=made.pk), trigger.settings.timeout_s
    pause_s, taken_at, result = _SOONEST_S, None, None
    while result is None:
        await asyncio.sleep(pause_s := min(1.3 * pause_s, _LATEST_S))
        state: _State | None = await in_control_database(row.values_list("is_taken", "result").first)
        if state is None:
            result = not_run
        elif state[1]:
            result = Result(**json.loads(state[1]))
        elif state[0]:
            taken_at = taken_at or time.monotonic()
            if time.monotonic() > taken_at + timeout_s + _GRACE_S:
                result = Result(error=f"No answer within {timeout_s} s.")
        elif stopping.is_set():
            await in_control_database(row.filter(is_taken=False).delete)
    await in_control_database(row.delete)
    return result


def attend(trigger: Trigger, for_s: float = WAIT_S) -> bool:
    """Show that a handler is there. Returns whether none was before."""
    now, place = timezone.now(), Place.objects.filter(pk=trigger.pk)
    until = now + timedelta(seconds=for_s + _GRACE_S)
    # Another process may be in the middle of a long call.
    is_busy = trigger.invocations.filter(is_taken=True, result="").exists()
    moved = Greatest("attended_until", Value(until)) if is_busy else until
    if place.filter(attended_until__gt=now).update(attended_until=moved):
        return False
    with suppress(IntegrityError):
        Place.objects.update_or_create(trigger=trigger, defaults={"attended_until": until})
    return True


def take(trigger: Trigger) -> Invocation | None:
    """If there is none, it waits for one but leaves it, as the caller may be gone by then."""
    untaken = trigger.invocations.filter(is_taken=False)
    with transaction.atomic():
        if found := untaken.select_for_update(skip_locked=True).first():
            untaken.filter(pk=found.pk).update(is_taken=True)
    if found:
        attend(trigger, trigger.settings.timeout_s)
    else:
        _await_any(trigger)
    return found


def _await_any(trigger: Trigger) -> None:
    pause_s = _SOONEST_S
    for _ in waiting.tries(WAIT_S, every_s=0):
        if trigger.invocations.filter(is_taken=False).exists():
            return
        with pool.lent_back():
            time.sleep(pause_s := min(1.5 * pause_s, _LATEST_S))


def answer(trigger: Trigger, invocation_id: int, result: Result) -> None:
    """One that comes too late, or a second time, is ignored."""
    unanswered = trigger.invocations.filter(pk=invocation_id, is_taken=True, result="")
    if unanswered.update(result=json.dumps(asdict(result))):
        attend(trigger)
