"""Putting a leader table back as it was, in place, from the old images in the logs."""

from collections.abc import Iterable, Sequence

from storeengine.items.schema import Table, owner_of
from storeengine.leader.coordinator import Coordinator, all_of
from storeengine.leader.cuts.service import Cuts
from storeengine.nodes.records import ANY_SCHEMA, RowId, SchemaVersion, Writes
from storeengine.operations.backups.storage import STEP_ROWS

MAX_ROWS = 20_000
MAX_BYTES = 16 << 20


async def log_ends(coordinator: Coordinator) -> list[int]:
    async def end(range_id: int) -> int:
        reply = await coordinator.read_latest(coordinator.caller(), range_id, ANY_SCHEMA, [])
        return reply.state.last.position

    return await all_of(map(end, range(len(coordinator.topology.routes))))


class Undoing:
    """What the changed rows of some tables held at `positions`, one for each range."""

    def __init__(self, tables: Iterable[Table], positions: Sequence[int]) -> None:
        self.tables = {table.id: table for table in tables}
        """Those that can still be put back. One that drops out has to be written anew."""
        self._positions = list(positions)
        self._old: dict[int, Writes] = {table_id: {} for table_id in self.tables}
        self._sizes = dict.fromkeys(self.tables, 0)

    async def follow(self, cuts: Cuts) -> None:
        """Take in the changes up to now. Raises CutLostError if a log no longer reaches back."""
        storage_ids = [
            table.storage_id(index)
            for table in self.tables.values()
            for index in (None, *table.definition.local_indexes)
        ]

        async def follow_range(range_id: int) -> None:
            async for reply in cuts.changes(range_id, self._positions[range_id], storage_ids):
                self._positions[range_id] = reply.through
                for change in reply.changes:
                    if change.key is not None:
                        self._note(RowId(change.table_id, change.key), change.old_value)
                if not self.tables:
                    return

        await all_of(map(follow_range, range(len(self._positions))))

    async def undo(self, coordinator: Coordinator, schema: SchemaVersion) -> None:
        """Nobody else may have written to the table since `follow` began."""
        shares: dict[int, list[tuple[RowId, bytes | None]]] = {}
        for row, value in self._old[schema.table_id].items():
            shares.setdefault(coordinator.range_of(row.key), []).append((row, value))

        async def write(range_id: int) -> None:
            share = shares[range_id]
            for start in range(0, len(share), STEP_ROWS):
                writes = dict(share[start : start + STEP_ROWS])
                await coordinator.write(coordinator.caller(), range_id, schema, writes)

        await all_of(map(write, shares))

    def _note(self, row: RowId, old_value: bytes | None) -> None:
        table = self.tables.get(owner_of(row.table_id))
        if table is None or row in (old := self._old[table.id]):
            return
        old[row] = old_value
        self._sizes[table.id] += len(old_value or b"")
        # A global index would show the undone changes until its feed had caught up.
        if table.definition.global_indexes or len(old) > MAX_ROWS or self._sizes[table.id] > MAX_BYTES:
            del self.tables[table.id], self._old[table.id]
