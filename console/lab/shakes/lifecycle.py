"""Beginning and ending shakes and their runs. A run has a sandbox, a trail and faults of its own."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

import msgspec
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone

from console.cluster.catalog.queues.models import QueueEntry
from console.cluster.catalog.sandboxes.models import Sandbox
from console.cluster.catalog.tables.models import CatalogEntry
from console.cluster.fault_kinds import MAX_SECONDS
from console.cluster.faults import ending, starting
from console.data.regions import settling
from console.data.sandboxes import lifecycle as sandbox_life
from console.data.sandboxes import saves
from console.data.triggers.models import Trigger
from console.lab.shakes.model.happenings import HAPPENINGS, Shot
from console.lab.shakes.model.reporting import report_of
from console.lab.shakes.model.state import Ending, Run, Shake
from console.lab.shakes.models import SavedShake, ShakeRun
from console.lab.shakes.storage import conducting, forget_baselines
from console.traffic.trails import lifecycle as trails
from storeengine import sandboxes
from storeengine.errors import RequestError, ResourceInUseError, ResourceNotFoundError

MAX_SHAKES = 500
"""Older ones are deleted."""
SILENCE = timedelta(seconds=30)
"""A shake whose runner has not called for this long is abandoned."""
_SETTLING_S = 10


@dataclass(frozen=True, slots=True)
class Begun:
    number: int
    words: str
    limit_s: float
    env: dict[str, str]
    defaults: dict[str, str]


def begin(owner: User, name: str, shake: Shake, repeat: str, *, in_place: bool) -> SavedShake:
    """Its runs start from the current sandbox."""
    stale = SavedShake.objects.exclude(ended_at=None).values("pk")[MAX_SHAKES:]
    SavedShake.objects.filter(pk__in=stale).delete()
    return SavedShake.objects.create(
        name=name,
        owner=owner,
        started_by=owner.get_username(),
        source=sandboxes.current(),
        runs_in_place=in_place,
        repeat=repeat,
        state=msgspec.json.encode(shake),
        report=msgspec.to_builtins(report_of(shake, 0, repeat)),
    )


def begin_run(saved: SavedShake, owner: User, console_url: str) -> Begun | None:
    """None if the shake has ended, or if a run must end first."""
    with conducting(saved) as (conductor, now_s):
        if run := conductor.next_run(now_s):
            row = ShakeRun.objects.create(shake=saved, number=run.number, sandbox_id=None)
    if run is None:
        _clear_if_ended(saved)
        return None
    shots = [] if run.trial is None else conductor.shake.trials[run.trial].shots
    try:
        env = _prepare(saved, row, owner, console_url, shots)
    except Exception as error:
        abandon(saved, f"A run could not be prepared. {error}")
        _clear_run(saved, row)
        raise
    defaults = {name: value for shot in shots for name, value in shot.variables.items()}
    return Begun(run.number, _in_words(conductor.shake, shots), run.limit_s, env, defaults)


def calm_run(saved: SavedShake, number: int) -> None:
    """What is sent after this meets no fault, and is no part of the run. It finds every Region up to date."""
    if (row := _running(saved, number)) is None:
        return
    with sandboxes.entered(row.sandbox_id or 0):
        trails.stop(row.trail_id or 0)
        ending.end_own()
        with suppress(RequestError):
            settling.wait_until_settled(settling.replicas(), _SETTLING_S)


def finish_run(saved: SavedShake, number: int, how: Ending, callers: Mapping[str, str]) -> None:
    if (row := _running(saved, number)) is None:
        return
    with sandboxes.entered(row.sandbox_id or 0):
        trail = trails.whole(row.trail_id or 0)
        triggers = list(Trigger.in_sandbox.filter(enabled=True))
    trail.followed_tables = [one.table for one in triggers if one.table]
    trail.followed_queues = [one.queue for one in triggers if one.queue]
    with conducting(saved) as (conductor, now_s):
        run: Run = conductor.shake.runs[number]
        if run.ending is None:
            conductor.finish(run, now_s, how, trail, callers)
    _clear_run(saved, row)
    _clear_if_ended(saved)


def renew(saved: SavedShake) -> None:
    SavedShake.objects.filter(pk=saved.pk).update(seen_at=timezone.now())


def abandon(saved: SavedShake, why: str) -> None:
    """It is safe to repeat."""
    with suppress(ResourceInUseError), conducting(saved) as (conductor, _):
        conductor.shake.is_over, conductor.shake.obstacle = True, why
    saved.refresh_from_db(fields=["ended_at", "report"])
    _clear_if_ended(saved)


def forsaken() -> QuerySet[SavedShake]:
    is_silent = SavedShake.objects.filter(seen_at__lt=timezone.now() - SILENCE, ended_at=None)
    has_no_source = SavedShake.objects.filter(ended_at=None).exclude(source__in=Sandbox.objects.values("pk"))
    is_not_cleared = SavedShake.objects.filter(pk__in=ShakeRun.objects.values("shake")).exclude(ended_at=None)
    return (is_silent | has_no_source | is_not_cleared).defer("state")


def _prepare(saved: SavedShake, row: ShakeRun, owner: User, url: str, shots: list[Shot]) -> dict[str, str]:
    source, env = Sandbox.objects.get(pk=saved.source), dict[str, str]()
    row.sandbox_id = source.pk
    if not saved.runs_in_place:
        name = f"run {row.number + 1} of shake {saved.pk}"
        sandbox, env = sandbox_life.create(owner, name, url, parent=source.parent or source)
        row.sandbox_id = sandbox.pk
    row.save(update_fields=["sandbox_id"])
    if not saved.runs_in_place and _has_data(source):
        saves.copy(source.pk, sandbox)
    with sandboxes.entered(row.sandbox_id), trails.starting(is_exact=True) as trail:
        row.trail_id = trail.pk
        row.save(update_fields=["trail_id"])
        for fault in (fault for shot in shots for fault in shot.faults):
            starting.start(started_by=saved.started_by, seconds=MAX_SECONDS, **fault)
    return env


def _has_data(sandbox: Sandbox) -> bool:
    return any(model.everywhere.filter(sandbox=sandbox.pk).exists() for model in (CatalogEntry, QueueEntry))


def _in_words(shake: Shake, shots: list[Shot]) -> str:
    if not shots:
        return "no faults"
    named = (target.words for target in shake.targets if target.aim == shots[0].aim)
    subject = f"{len(shots)} patterns" if shots[1:] else next(named, shots[0].operation)
    return f"{subject}: {HAPPENINGS[shots[0].happening].words}"


def _running(saved: SavedShake, number: int) -> ShakeRun | None:
    """None if it is over, so that a call can be repeated, or come after the shake was stopped."""
    if row := saved.runs.filter(number=number).defer("evidence").first():
        return None if row.trail_id is None else row
    if saved.ended_at is None:
        raise ResourceNotFoundError(f"Run {number} of this shake has not begun.")
    return None


def _clear_run(saved: SavedShake, row: ShakeRun) -> None:
    if row.sandbox_id is None:
        return
    if saved.runs_in_place:
        with sandboxes.entered(row.sandbox_id):
            trails.delete(row.trail_id or 0)
            ending.end_own()
    elif sandbox := Sandbox.objects.filter(pk=row.sandbox_id).first():
        sandbox_life.delete(sandbox)
    ShakeRun.objects.filter(pk=row.pk).update(sandbox_id=None, trail_id=None)


def _clear_if_ended(saved: SavedShake) -> None:
    if saved.ended_at is not None:
        for row in saved.runs.exclude(sandbox_id=None).defer("evidence"):
            _clear_run(saved, row)
        saved.runs.all().delete()
        forget_baselines()
