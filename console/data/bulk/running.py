"""A worker's side of bulk edits: taking one, and ending it whatever happens."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from django.db import InterfaceError, OperationalError

from console.cluster import runtime
from console.cluster.client.parts import ClusterClient
from console.common.jobs.locks import exclusively
from console.common.jobs.shutdown import worker_is_stopping
from console.data.bulk import lifecycle, writing
from console.data.bulk.models import BulkEdit, State, TallyStorage
from console.data.transfers.watch import CancelledError, Watch, WorkerStoppingError, printable
from storeengine import regions, sandboxes
from storeengine.errors import RequestError, ResourceNotFoundError
from storeengine.leader.schemas import commit_schema
from storeengine.nodes.records import DELETED_VERSION, SchemaVersion

logger = logging.getLogger(__name__)


def work_through(state: State, work: Callable[[BulkEdit, Watch], None]) -> None:
    """Those in this state that no other thread has, oldest first."""
    while not worker_is_stopping():
        waiting = BulkEdit.everywhere.filter(state=state).order_by("id")
        if not any(_take(work, state, *one) for one in waiting.values_list("id", "sandbox", "region")):
            return


def stop_cancelled() -> None:
    """It takes no lock, and need not: once the tallies are closed, whoever holds that writes nothing."""
    for edit in BulkEdit.everywhere.filter(state=State.CANCELLING):
        with sandboxes.entered(edit.sandbox), regions.entered(edit.region), suppress(CancelledError):
            try:
                writing.close(edit)
            except RequestError as error:
                edit.change(waiting=f"Waiting for the cluster: {printable(error.message)}")


def clear_tallies() -> None:
    """They go as a deleted table's rows do."""

    async def discard(tally_id: int, cluster: ClusterClient) -> None:
        await commit_schema(cluster.coordinator, SchemaVersion(tally_id, DELETED_VERSION))

    for storage in TallyStorage.objects.filter(edit=None):
        runtime.run(partial(discard, storage.id))
        storage.delete()


def _take(
    work: Callable[[BulkEdit, Watch], None], state: State, edit_id: int, sandbox: int, region: str
) -> bool:
    with sandboxes.entered(sandbox), regions.entered(region), exclusively(f"bulk edit {edit_id}") as is_mine:
        edit = BulkEdit.objects.filter(id=edit_id, state=state).first() if is_mine else None
        if edit is not None and (error := _attempt(work, edit)):
            # It may have gone with its sandbox.
            with suppress(ResourceNotFoundError):
                lifecycle.stop(edit_id, error)
        return is_mine


def _attempt(work: Callable[[BulkEdit, Watch], None], edit: BulkEdit) -> str:
    """Why it failed, if it did."""
    try:
        with suppress(CancelledError, WorkerStoppingError):
            work(edit, Watch(edit))
    except (InterfaceError, OperationalError):
        raise
    except RequestError as refusal:
        return refusal.message
    except Exception as fault:
        logger.exception("The %s failed", edit)
        return f"Ringside failed with {type(fault).__name__}. See the worker's log."
    return ""
