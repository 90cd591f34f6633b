"""The life of a Verify run. One runs at a time, and its scratch tables are removed however it ends."""

import json
import logging
from collections.abc import Callable
from contextlib import suppress
from uuid import UUID

from django.db.models import QuerySet

from console.common.jobs.celery import send
from console.common.jobs.locks import exclusively
from console.data.tables import directory
from console.designer.costs.models import Verification
from console.designer.costs.scratch import Scratch, StoppedError
from console.designer.costs.verifying import verify
from console.designer.designs.storage import Saved
from console.designer.model.documents import from_document, to_document
from storeengine.errors import RequestError, ResourceNotFoundError, ValidationError
from storeengine.items.types import Document

logger = logging.getLogger(__name__)

KEPT_PER_DESIGN = 10

_State = Verification.State
_STOPPED = "The worker stopped during the run. Verify again."


def start(saved: Saved) -> Verification:
    """Asking again for a run that has not begun gives that same run."""
    if not saved.design.patterns:
        raise ValidationError("The design has no access pattern to verify.")
    runs = of_design(saved.id)
    design = json.dumps(to_document(saved.design))
    run = runs.filter(state=_State.QUEUED, design=design).first()
    run = run or Verification.objects.create(design_id=saved.id, design=design)
    runs.filter(state__in=(_State.DONE, _State.FAILED), id__in=runs.values("id")[KEPT_PER_DESIGN:]).delete()
    send("console.designer.costs.tasks.run_verifications")
    return run


def of_design(design_id: int) -> QuerySet[Verification]:
    return Verification.objects.filter(design_id=design_id)


def find(run_id: UUID) -> Verification:
    if run := Verification.objects.filter(id=run_id).first():
        return run
    raise ResourceNotFoundError(f"There is no verification {run_id}.")


def describe(run: Verification) -> Document:
    facts = {"id": run.id, "state": run.state, "progress": run.progress, "created_at": run.created_at}
    return {**facts, "agrees": None, "error": None, "patterns": [], "storage": [], **json.loads(run.outcome)}


def run_pending(should_stop: Callable[[], bool]) -> None:
    unfinished = Verification.objects.filter(state__in=(_State.QUEUED, _State.RUNNING))
    with exclusively("verifications") as is_mine:
        while is_mine and not should_stop() and (run := unfinished.last()):
            # Nobody else holds the lock, so a run that has begun has lost its worker.
            outcome = _outcome(run, should_stop) if run.state == _State.QUEUED else {"error": _STOPPED}
            # If this fails the run stays unfinished, and the next job comes back to it.
            _remove_scratch_tables(run)
            run.state = _State.FAILED if "error" in outcome else _State.DONE
            run.outcome, run.progress = json.dumps(outcome), 1
            run.save()


def _outcome(run: Verification, should_stop: Callable[[], bool]) -> Document:
    def report(progress: float) -> None:
        Verification.objects.filter(id=run.id).update(state=_State.RUNNING, progress=progress)

    report(0)
    try:
        return verify(from_document(json.loads(run.design)), Scratch(run.prefix, should_stop), report)
    except StoppedError:
        return {"error": _STOPPED}
    except RequestError as error:
        return {"error": error.message}
    except Exception:
        logger.exception("%s failed", run)
        return {"error": "The run met an error of Ringside's own. The worker's log has it."}


def _remove_scratch_tables(run: Verification) -> None:
    for name in directory.names():
        if name.startswith(run.prefix):
            with suppress(ResourceNotFoundError):
                directory.delete(name)
