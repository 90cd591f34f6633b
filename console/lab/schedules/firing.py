"""Starts the runs that are due. A schedule's row is locked while it fires, so each time fires once."""

from datetime import datetime, timedelta

from django.db import transaction

from console.access.audit import journal
from console.access.audit.models import Entry, Via
from console.lab.drills import library, runs
from console.lab.runs.life import whose_turn
from console.lab.schedules.models import Firing, Schedule
from storeengine.errors import RequestError, ResourceInUseError

PATIENCE = timedelta(minutes=10)
"""How long a schedule waits for another run to end."""
KEPT_FIRINGS = 100
_SMALL_STEP = timedelta(minutes=1)


def fire_due(now: datetime) -> None:
    _follow_clock_back(now)
    due = Schedule.objects.filter(next_at__lte=now).order_by("next_at", "id")
    for pk in due.values_list("pk", flat=True):
        with transaction.atomic():
            if schedule := due.select_for_update(skip_locked=True).filter(pk=pk).first():
                _fire(schedule, now)


def _follow_clock_back(now: datetime) -> None:
    """Bring forward what was planned by a clock that was far ahead. A small step back repeats no time."""
    for schedule in Schedule.objects.filter(next_at__gt=now + _SMALL_STEP):
        if schedule.next_at and schedule.next_at > schedule.time_after(now + _SMALL_STEP):
            unchanged = Schedule.objects.filter(pk=schedule.pk, next_at=schedule.next_at)
            unchanged.update(next_at=schedule.time_after(now))


def _fire(schedule: Schedule, now: datetime) -> None:
    due_at = schedule.next_at or now
    can_wait = now - due_at < PATIENCE
    # Being refused every few seconds would use up the numbers of runs.
    if can_wait and whose_turn():
        return
    firing = Firing(schedule=schedule, due_at=due_at, attempt_at=now)
    try:
        with transaction.atomic():
            starter = f"schedule {schedule.pk}"
            firing.run = runs.start(library.find(schedule.drill).source, started_by=starter)
            entry = Entry(user=starter, via=Via.SCHEDULE, action="run.start", target=schedule.drill)
            entry.details = {"id": firing.run.pk}
            journal.record(entry)
    except RequestError as error:
        if isinstance(error, ResourceInUseError) and can_wait:
            return
        firing.skipped = error.message
    if schedule.webhook_url:
        firing.delivery = Firing.Delivery.PENDING
    firing.save()
    # Times that passed while no worker ran are not made up for.
    schedule.next_at = schedule.time_after(now)
    schedule.save(update_fields=["next_at"])
    Firing.objects.filter(pk__in=schedule.firings.values("pk")[KEPT_FIRINGS:]).delete()
