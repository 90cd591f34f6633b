"""Schema changes and table deletions, as entries in every range's log.

Nodes refuse a request that names an older version than they hold, so a stale catalog cache does no harm.
A table that has never changed has no such entry, and creating one touches no node.
"""

import asyncio
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from storeengine.leader.coordinator import Coordinator, all_of
from storeengine.leader.cursors import NEW_CURSOR, cursor_row, marker_span
from storeengine.nodes.calls import Purge
from storeengine.nodes.detector import Detector
from storeengine.nodes.errors import NodeError
from storeengine.nodes.records import (
    ANY_SCHEMA,
    DELETED_VERSION,
    MARKER_TABLE,
    SCHEMA_TABLE,
    Row,
    RowId,
    SchemaVersion,
    Writes,
)

PURGE_TIMEOUT_S = 30.0

_DELETED = DELETED_VERSION.to_bytes(8)


def schema_row(table_id: int) -> RowId:
    return RowId(SCHEMA_TABLE, table_id.to_bytes(8))


def is_deleted(row: Row | None) -> bool:
    return row is not None and row.value == _DELETED


class SchemaChange(NamedTuple):
    schema: SchemaVersion
    fed: Sequence[int] = ()
    dropped: Sequence[int] = ()

    @property
    def rows(self) -> list[RowId]:
        return [schema_row(self.schema.table_id), *map(cursor_row, [*self.fed, *self.dropped])]

    def writes(self, held: Mapping[RowId, Row | None]) -> Writes:
        own, version = schema_row(self.schema.table_id), self.schema.version.to_bytes(8)
        if (found := held[own]) and found.value >= version:
            return {}
        writes: Writes = {own: version}
        writes |= {row: NEW_CURSOR for row in map(cursor_row, self.fed) if not held[row]}
        writes |= {row: None for row in map(cursor_row, self.dropped) if held[row]}
        return writes | dict.fromkeys(map(schema_row, self.dropped), _DELETED)


async def commit_schema(
    coordinator: Coordinator,
    schema: SchemaVersion,
    fed: Sequence[int] = (),
    dropped: Sequence[int] = (),
    range_ids: Sequence[int] = (),
) -> None:
    """Return once every range has committed this version or a later one. It may be repeated.

    The same entry starts a cursor for each global index in `fed` that has none, and deletes the indexes
    and streams in `dropped`. `range_ids` are for rows that only some ranges can hold.
    """
    await commit_together(coordinator, [SchemaChange(schema, fed, dropped)], range_ids)


async def commit_together(
    coordinator: Coordinator, changes: Sequence[SchemaChange], range_ids: Sequence[int] = ()
) -> None:
    """As `commit_schema`, with one entry in each range for all of them."""
    if not changes:
        return
    rows = [row for change in changes for row in change.rows]
    dropped = [part for change in changes for part in change.dropped]

    def decide(found: list[Row | None]) -> Writes:
        held = dict(zip(rows, found, strict=True))
        return {row: value for change in changes for row, value in change.writes(held).items()}

    caller = coordinator.caller()

    async def commit(range_id: int) -> None:
        await coordinator.update(caller, range_id, ANY_SCHEMA, rows, decide, [None] * len(rows))
        if dropped:
            # Only now is it certain that no feed adds another.
            spans = [marker_span(index_id) for index_id in dropped]
            found = await coordinator.read(caller, range_id, ANY_SCHEMA, spans, consistent=True)
            if markers := [RowId(MARKER_TABLE, row.key) for span in found for row in span]:
                await coordinator.write(caller, range_id, ANY_SCHEMA, dict.fromkeys(markers))

    await all_of(map(commit, range_ids or coordinator.topology.routes))


async def purge_node(network: Detector, zone: str, node: str) -> int:
    """Clear the rows of deleted tables from a node, as far as it answers. Returns their number."""
    loop = asyncio.get_running_loop()
    total = 0
    try:
        while (removed := await network.send(zone, node, Purge(), loop.time() + PURGE_TIMEOUT_S)) is not None:
            total += removed
    except NodeError:
        pass
    return total
