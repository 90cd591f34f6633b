"""Tells webhooks how scheduled runs ended, at least once."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Q
from django.urls import reverse

from console.common import webhook
from console.lab.drills import runs
from console.lab.runs.models import ENDED
from console.lab.schedules.models import Firing, Schedule
from storeengine.items.types import Document

MAX_ATTEMPTS = 3
RETRY_AFTER = timedelta(seconds=30)


def deliver_next(now: datetime) -> bool:
    """Make one attempt. Returns whether there was any to make."""
    firing = _claim(now)
    if firing is None:
        return False
    schedule, run = firing.schedule, firing.run
    if not schedule.webhook_url:
        delivery, words = Firing.Delivery.NONE, "The webhook was removed."
    elif schedule.notify == Schedule.Notify.UNLESS_PASSED and run and run.verdict == "passed":
        delivery, words = Firing.Delivery.NONE, "Not called, as the run passed."
    else:
        outcome = webhook.post(schedule.webhook_url, _result(firing))
        delivery, words = _state_after(outcome, firing.attempts), outcome.words
    Firing.objects.filter(pk=firing.pk).update(delivery=delivery, delivery_outcome=words)
    return True


def send_test(schedule: Schedule) -> webhook.Outcome:
    text = f"A test from Ringside. Results of the drill {schedule.drill} will arrive here."
    return webhook.post(schedule.webhook_url, _message(schedule, "test", text))


def _claim(now: datetime) -> Firing | None:
    """Moving `attempt_at` on keeps other workers away, with no lock held during the call."""
    # No attempt is put off for that long, unless the clock has been set back since.
    is_time = Q(attempt_at__lte=now) | Q(attempt_at__gt=now + 2 * RETRY_AFTER * MAX_ATTEMPTS)
    ready = Firing.objects.filter(
        Q(run=None) | Q(run__state__in=ENDED), is_time, delivery=Firing.Delivery.PENDING
    )
    with transaction.atomic():
        locked = ready.select_related("schedule", "run").select_for_update(skip_locked=True, of=["self"])
        if firing := locked.last():
            firing.attempts += 1
            firing.attempt_at = now + RETRY_AFTER * firing.attempts
            firing.save(update_fields=["attempts", "attempt_at"])
    return firing


def _state_after(outcome: webhook.Outcome, attempts: int) -> Firing.Delivery:
    if outcome.is_delivered:
        return Firing.Delivery.DELIVERED
    will_retry = outcome.is_worth_retrying and attempts < MAX_ATTEMPTS
    return Firing.Delivery.PENDING if will_retry else Firing.Delivery.FAILED


def _message(schedule: Schedule, event: str, text: str) -> Document:
    return {"event": event, "text": text, "schedule": schedule.pk, "drill": schedule.drill}


def _result(firing: Firing) -> Document:
    schedule, run = firing.schedule, firing.run
    if run is None:
        text = f"The drill {schedule.drill} has no result. {firing.skipped or 'Its run was deleted.'}"
        return _message(schedule, "skipped", text) | {"firing": firing.pk, "verdict": "unknown"}
    url = schedule.console_url + reverse("drills:run", args=[run.pk])
    text = f"Drill {run.drill}: {run.verdict}. {run.report['summary']} {url}"
    details = {"firing": firing.pk, "verdict": run.verdict, "url": url, "run": runs.summary(run)}
    return _message(schedule, "finished", text) | details
