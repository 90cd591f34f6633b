"""Telling every range of a table's version, its new indexes, and what of it is deleted."""

from collections.abc import Sequence

from storeengine.items.schema import Stream, Table
from storeengine.leader.coordinator import Coordinator, all_of
from storeengine.leader.decisions import writes_no_item
from storeengine.leader.intents import Intents, intents_of
from storeengine.leader.schemas import commit_schema
from storeengine.nodes.records import DELETED_VERSION, KEPT_VERSION, SchemaVersion
from storeengine.operations.storage.rows import schema_of


async def commit_layout(intents: Intents, table: Table) -> None:
    """Return once every range has committed it, or something later. It may be repeated."""
    coordinator, definition = intents.coordinator, table.definition
    if table.deleting:
        # Its streams stay, unless they were on their way out already.
        serials = {*definition.inner_serials, *definition.deleting_serials}
        parts = [table.part_id(serial) for serial in sorted(serials)]
        version = KEPT_VERSION if table.leaves_backup else DELETED_VERSION
        await commit_schema(coordinator, SchemaVersion(table.id, version), dropped=parts)
        if table.leaves_backup:
            # The backup must hold the last transactions whole.
            await _outwait_transactions(intents, table)
    else:
        await _commit_version(coordinator, table)
        if (definition.stream or definition.membership or definition.recovery) and table.committed_version:
            # A transaction that was prepared under an older version may lack its record, stamp or history.
            await _outwait_transactions(intents, table)


async def _outwait_transactions(intents: Intents, table: Table) -> None:
    await all_of(intents.outwait(one, intents_of(table.id)) for one in intents.coordinator.topology.routes)


async def tell_before_writing(coordinator: Coordinator, table: Table, range_id: int) -> None:
    """While a history begins or ends, a range learns of that before the first write that knows of it.

    Until then it takes both writes that keep the history and writes that do not, and serves its readers.
    """
    recovery = table.definition.recovery
    is_switching = table.definition.dropped_serials or (recovery and recovery.since is None)
    if is_switching and 0 < table.committed_version < table.version:
        with writes_no_item():
            await _commit_version(coordinator, table, [range_id])


async def _commit_version(coordinator: Coordinator, table: Table, range_ids: Sequence[int] = ()) -> None:
    fed = [table.storage_id(index) for index in table.definition.global_indexes]
    dropped = [table.part_id(serial) for serial in table.definition.deleting_serials]
    await commit_schema(coordinator, schema_of(table), fed, dropped, range_ids)


async def drop_stream(intents: Intents, table: Table, stream: Stream) -> None:
    """Delete a stream that has outlived its table. It may be repeated."""
    await commit_schema(intents.coordinator, SchemaVersion(table.part_id(stream.serial), DELETED_VERSION))
