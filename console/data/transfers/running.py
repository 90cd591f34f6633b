"""A worker's side of transfers: taking one, and ending it whatever happens."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import InterfaceError, OperationalError, transaction

from console.common.files.errors import FileError
from console.common.jobs.locks import exclusively
from console.common.jobs.shutdown import worker_is_stopping
from console.data.transfers.checking import check
from console.data.transfers.exporting import export_items
from console.data.transfers.importing import import_rows
from console.data.transfers.lifecycle import end
from console.data.transfers.models import WORKING, State, Transfer
from console.data.transfers.watch import CancelledError, Watch, WorkerStoppingError, printable
from storeengine import authors, regions, sandboxes
from storeengine.errors import RequestError

MAX_DEATHS = 3

logger = logging.getLogger(__name__)

# Other jobs need threads too, and a preview must not wait for a long import.
_running = threading.Semaphore(max(1, settings.RINGSIDE_WORKER_THREADS // 2))
_checking = threading.Semaphore(1)


def run_transfers() -> None:
    """Work through the transfers that no other thread has, oldest first."""
    while not worker_is_stopping():
        waiting = Transfer.everywhere.filter(state__in=WORKING).order_by("id")
        if not any(_take(*one) for one in waiting.values_list("id", "state", "sandbox", "region")):
            return


def _take(transfer_id: int, state: str, sandbox: int, region: str) -> bool:
    turns = _running if state == State.RUNNING else _checking
    if not turns.acquire(blocking=False):
        return False
    try:
        with (
            sandboxes.entered(sandbox),
            regions.entered(region),
            exclusively(f"transfer {transfer_id}") as is_mine,
        ):
            if is_mine:
                _run(transfer_id, state)
            return is_mine
    finally:
        turns.release()


def _run(transfer_id: int, state: str) -> None:
    with transaction.atomic():
        transfer = Transfer.objects.select_for_update().filter(id=transfer_id, state=state).first()
        if transfer is None:
            return
        is_resumed = transfer.is_held
        transfer.change(is_held=True, deaths=transfer.deaths + is_resumed)
    try:
        outcome, error = _work(transfer, is_resumed), ""
    except WorkerStoppingError:
        # It stays held, as rows may be in doubt, but this is no death.
        transfer.change(deaths=transfer.deaths - 1)
        return
    except (InterfaceError, OperationalError):
        raise
    except CancelledError:
        outcome, error = State.CANCELLED, ""
    except RequestError as refusal:
        is_unreadable = state == State.CHECKING and isinstance(refusal, FileError)
        outcome, error = State.UNREADABLE if is_unreadable else State.FAILED, refusal.message
    except Exception as fault:
        logger.exception("The %s failed", transfer)
        outcome, error = State.FAILED, f"Ringside failed with {type(fault).__name__}. See the worker's log."
    with _released(transfer) as is_cancelled:
        if is_cancelled and outcome != State.DONE:
            end(transfer, State.CANCELLED)
        elif outcome in (State.READY, State.UNREADABLE, State.RUNNING):
            transfer.change(state=outcome, error=printable(error))
        else:
            end(transfer, outcome, error)


def _work(transfer: Transfer, is_resumed: bool) -> State:
    watch = Watch(transfer)
    watch.look()
    if transfer.deaths >= MAX_DEATHS:
        raise RequestError(f"The worker died {MAX_DEATHS} times in a row while it ran this {transfer.kind}.")
    if transfer.state == State.CHECKING:
        check(transfer, watch)
        return State.RUNNING if transfer.starts_unasked else State.READY
    if transfer.kind == Transfer.Kind.IMPORT:
        with authors.acting(authors.Author("import", user=transfer.user, job=str(transfer.id))):
            import_rows(transfer, watch, is_resumed=is_resumed)
    else:
        export_items(transfer, watch)
    return State.DONE


@contextmanager
def _released(transfer: Transfer) -> Iterator[bool]:
    """Whether it was cancelled meanwhile. No cancel can come between this answer and the next state."""
    with transaction.atomic():
        # It may have gone with its sandbox.
        state = (
            Transfer.objects.select_for_update()
            .filter(id=transfer.id)
            .values_list("state", flat=True)
            .first()
        )
        transfer.change(is_held=False, deaths=0)
        yield state == State.CANCELLING
