"""Asking for a run, stopping it and ending it, from any process. `runner` carries it out."""

from datetime import timedelta
from typing import Any, TypeVar

from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from console.cluster import faults
from console.data.transfers.watch import printable
from console.lab.runs.models import ENDED, BaseRun, State, unfinished_runs
from console.lab.runs.scratch import clean_up
from storeengine.errors import ResourceInUseError, ResourceNotFoundError

R = TypeVar("R", bound=BaseRun)

ABANDONED = "The worker stopped during the run."
_SILENCE = timedelta(seconds=30)


@transaction.atomic
def ask(run: R, *, among: QuerySet[R], kept: int) -> None:
    """Queue a new run, and keep the `kept` newest of `among`. Raises ResourceInUseError out of turn."""
    if run.takes_turns:
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(hashtextextended('turns', 0))")
        if other := whose_turn():
            raise ResourceInUseError(f"One drill or experiment runs at a time, and {other} is not over.")
    run.save()
    among.filter(state__in=ENDED, pk__in=among.values("pk")[kept:]).delete()


def whose_turn() -> BaseRun | None:
    return next((run for run in unfinished_runs() if run.takes_turns), None)


def find(model: type[R], run_id: object) -> R:
    if run := model._default_manager.filter(pk=run_id).first():
        return run
    raise ResourceNotFoundError(f"There is no {model._meta.verbose_name} {run_id}.")


def stop(run: BaseRun, by: str) -> None:
    """Its faults end now, and its worker cleans up after the step in hand. One that is over is left alone."""
    with transaction.atomic():
        # The update locks the row, so no worker claims it in between.
        if run.if_unfinished().update(stopped_by=by or "Somebody"):
            run.refresh_from_db()
            if run.state == State.QUEUED:
                end(run)
    if run.if_unfinished().filter(seen_at__lt=timezone.now() - _SILENCE).exists():
        close_abandoned(run)
    elif run.if_unfinished().exists():
        faults.end_owned(run.owner)
    run.refresh_from_db()


def close_abandoned(run: BaseRun) -> None:
    """End a run in place of its worker. Should that wake up, it finds the run over, and cleans up again."""
    clean_up(run)
    end(run, ABANDONED)


@transaction.atomic
def end(run: BaseRun, error: str = "", **fields: Any) -> None:
    """Store its last `fields`, and why it failed if it did. Only the first call has an effect."""
    if stored := run.if_unfinished().select_for_update().first():
        for name, value in fields.items():
            setattr(stored, name, value)
        stored.state = State.STOPPED if stored.stopped_by else State.FAILED if error else State.FINISHED
        # An error may quote a user's names, and PostgreSQL's text cannot hold every character.
        stored.error, stored.ended_at = stored.stop_message or printable(error), timezone.now()
        stored.note_ending()
        stored.save()
