"""What users do to bulk edits. Each step locks the row, and leaves the work to a job."""

import json
import time

from django.db import transaction
from django.utils import timezone

from console.cluster.catalog.tables import entries
from console.data.bulk import tasks
from console.data.bulk.models import KEPT_FOR, PREVIEWS_KEPT_FOR, BulkEdit, State, TallyStorage
from console.data.tables import directory
from console.data.transfers.watch import Watch, printable
from storeengine.errors import RecoveryUnavailableError, ResourceInUseError, ResourceNotFoundError
from storeengine.items.schema import Table
from storeengine.items.types import Document, Item
from storeengine.items.values import parse_item
from storeengine.operations.bulk.edits import Edit, Rewrite, Undo
from storeengine.operations.history.changes import Selection
from storeengine.operations.history.window import window_of
from storeengine.operations.requests.keys import exact_key
from storeengine.operations.storage.history_rows import recovery_of

_CLOCKS_APART_S = 60


def find(edit_id: int, *, locked: bool = False) -> BulkEdit:
    found = BulkEdit.objects.filter(id=edit_id).defer("keys_json")
    edit = (found.select_for_update() if locked else found).first()
    if edit is None:
        raise ResourceNotFoundError(f"There is no bulk edit {edit_id}. It may have expired.")
    return edit


def rule_of(edit: BulkEdit) -> Edit:
    request = edit.request
    return Undo(request["serial"]) if edit.kind == BulkEdit.Kind.UNDO else Rewrite.parse(edit.table, request)


def begin_edit(name: str, user: str, request: Document, keys: list[Item] | None) -> BulkEdit:
    kind = BulkEdit.Kind.UPDATE if "Update" in request else BulkEdit.Kind.DELETE
    return _begin(directory.identify(name), kind, user, request, keys)


def begin_undo(table: Table, user: str, selection: Selection, keys: list[Item] | None) -> BulkEdit:
    request = {
        "after_us": selection.after_us,
        "through_us": selection.through_us,
        "by": dict(selection.by),
        "serial": recovery_of(table).serial,
    }
    return _begin(table, BulkEdit.Kind.UNDO, user, request, keys)


def begin_undo_of(edit_id: int, user: str) -> BulkEdit:
    edit = find(edit_id)
    if edit.started_at is None or edit.ended_at is None:
        raise ResourceInUseError(f"Only a bulk edit that has run can be undone. This one is {edit.state}.")
    table = Watch(edit).table()
    if not has_history(edit):
        raise RecoveryUnavailableError(f"The history of {table.name} does not reach back to this bulk edit.")
    earliest, latest = window_of(table, time.time())
    after = max(earliest, edit.started_at.timestamp() - _CLOCKS_APART_S)
    by = {"kind": edit.author_kind, "job": str(edit.id)}
    return begin_undo(table, user, Selection(round(after * 1e6), int(latest * 1e6), by), None)


def has_history(edit: BulkEdit) -> bool:
    """Whether its table's history has all of its writes, or would have them."""
    now = time.time()
    try:
        earliest, _ = window_of(Watch(edit).table(), now)
    except (RecoveryUnavailableError, ResourceNotFoundError):
        return False
    return edit.started_at is None or earliest <= edit.started_at.timestamp()


@transaction.atomic
def start(edit_id: int, user: str, items_per_second: int | None) -> BulkEdit:
    """It may be repeated, as after a lost reply."""
    edit = find(edit_id, locked=True)
    if edit.started_at is not None:
        return edit
    if edit.state != State.READY:
        raise ResourceInUseError(f"This bulk edit is {edit.state}, so it cannot be started.")
    rule_of(edit).fitted(Watch(edit).table())
    TallyStorage.objects.create(id=entries.next_id(), edit=edit)
    edit.change(state=State.RUNNING, user=user, items_per_second=items_per_second, started_at=timezone.now())
    transaction.on_commit(tasks.run_bulk_edits.send)
    return edit


@transaction.atomic
def stop(edit_id: int, error: str = "") -> BulkEdit:
    """Cancel it, or with an `error` fail it. One that has ended stays as it is."""
    edit = find(edit_id, locked=True)
    if edit.state == State.RUNNING:
        edit.change(state=State.CANCELLING, error=printable(error))
        transaction.on_commit(tasks.stop_bulk_edits.send)
    elif edit.state in (State.PREVIEWING, State.READY):
        edit.change(error=printable(error))
        end(edit_id)
    return find(edit_id)


@transaction.atomic
def end(edit_id: int) -> None:
    """Call it once nothing can be written any more, and all that was is counted."""
    edit = find(edit_id, locked=True)
    if edit.ended_at is not None:
        return
    if edit.started_at and edit.done == edit.total:
        edit.change(state=State.DONE, error="")
    else:
        edit.change(state=State.FAILED if edit.error else State.CANCELLED)
    edit.change(ended_at=timezone.now(), waiting="", keys_json="null")
    edit.pieces.all().delete()
    if TallyStorage.objects.filter(edit=edit).update(edit=None):
        transaction.on_commit(tasks.clear_tallies.send)


def expire() -> None:
    now = timezone.now()
    BulkEdit.everywhere.filter(started_at=None, updated_at__lt=now - PREVIEWS_KEPT_FOR).delete()
    BulkEdit.everywhere.filter(ended_at__lt=now - KEPT_FOR).delete()


def _begin(table: Table, kind: str, user: str, request: Document, keys: list[Item] | None) -> BulkEdit:
    edit = BulkEdit(
        kind=kind,
        state=State.PREVIEWING,
        table=table.name,
        table_uuid=table.uuid,
        table_resets=table.resets,
        user=user,
        request_json=json.dumps(request),
    )
    rule_of(edit).fitted(table)
    if keys is not None:
        distinct = {exact_key(table.definition.keys, key): key for key in map(parse_item, keys)}
        edit.keys_json, edit.key_count = json.dumps(list(distinct.values())), len(distinct)
    edit.save()
    transaction.on_commit(tasks.preview_bulk_edits.send)
    return edit
