"""Items of leaderless tables with all their versions, for callers that carry contexts."""

from collections.abc import Iterable

from storeengine.items.keys import ItemKey
from storeengine.items.schema import Table
from storeengine.items.stored import StoredItem
from storeengine.leaderless import census
from storeengine.leaderless.contexts import Context, Seals
from storeengine.leaderless.coordinator import QuorumCoordinator
from storeengine.leaderless.merging import Reading
from storeengine.leaderless.preference import Preference
from storeengine.operations.storage.leaderless_store import row_key


class VersionedItems:
    """A `zone` of None is any zone that works. Nodes go by their member names."""

    def __init__(self, coordinator: QuorumCoordinator, secret: bytes) -> None:
        self._coordinator = coordinator
        self._replicas = coordinator.replicas
        self._seals = Seals(secret)

    async def get(self, table: Table, key: ItemKey, zone: str | None = None) -> Reading:
        return await self._coordinator.get(self._coordinator.caller(zone), table, row_key(table, key))

    def seal(self, table: Table, key: ItemKey, context: Context) -> str:
        return self._seals.seal(table, key, context)

    async def put(
        self,
        table: Table,
        key: ItemKey,
        item: StoredItem | None,
        context: str | None,
        zone: str | None = None,
    ) -> str:
        """Put the item, or delete if it is None, in place of what `context` covers. Returns the next one."""
        seen = self._seals.open(table, key, context)
        caller = self._coordinator.caller(zone)
        return self.seal(
            table, key, await self._coordinator.put(caller, table, row_key(table, key), item, seen)
        )

    def preference(self, table: Table, key: ItemKey) -> Preference:
        return self._replicas.preference(table, self._replicas.shelf_of(table, row_key(table, key)))

    async def holdings(self, table: Table, key: ItemKey) -> dict[str, Reading | None]:
        return await census.holdings(self._replicas, table, row_key(table, key))

    async def conflicts(self, table: Table, after: ItemKey | None, limit: int) -> list[Reading]:
        start = None if after is None else row_key(table, after)
        return await census.conflicts(self._replicas, table, start, limit)

    async def hint_counts(self, tables: Iterable[Table]) -> dict[str, int]:
        return await census.hint_counts(self._replicas, tables)
