"""A catalog and a store in memory, for the failures that a real cluster cannot be made to give on cue."""

import asyncio
from dataclasses import replace

from storeengine.errors import ResourceInUseError, StaleSchemaError
from storeengine.items.schema import Table
from storeengine.operations.dispatch import Operations
from storeengine.operations.storage.store import Written


class MemoryBackend:
    """Is both the Catalog and the Stores. Its cache of tables is renewed only by a fresh read."""

    zones = ("a", "b", "c")
    node_count = 6

    def __init__(self):
        self.tables = {}
        self.cached = {}
        self.rows = {}
        self.failures = {}
        """Errors to raise, by partition key; under None, for a table's totals."""
        self.fresh_reads = 0
        self.writes = 0
        self.zones_used = []
        self.operations = Operations(self, self, region="us-east-1")

    async def table(self, name, *, fresh=False):
        if fresh:
            self.fresh_reads += 1
            await asyncio.sleep(0)
            self.cached[name] = self.tables.get(name)
        return self.cached.get(name)

    async def names(self, after, limit):
        return sorted(name for name in self.tables if after is None or name > after)[:limit]

    async def create(self, definition):
        if definition.name in self.tables:
            raise ResourceInUseError(f"Table already exists: {definition.name}")
        table = self.tables[definition.name] = Table(len(self.rows), "uuid", 1, False, 1.0, definition)
        self.rows[table.id] = {}
        self.writes += 1
        return table

    async def update(self, name, change):
        if table := self.tables.get(name):
            self.tables[name] = replace(table, definition=change(table))
            self.writes += 1
        return self.tables.get(name)

    async def delete(self, name, check=None):
        if check and name in self.tables:
            check(self.tables[name])
        table = self.tables.pop(name, None)
        return table and replace(table, deleting=True)

    def acting_from(self, zone):
        self.zones_used.append(zone)
        return self

    def _rows(self, table, partition=b""):
        if self.tables.get(table.name) != table:
            raise StaleSchemaError("The table has changed")
        if partition in self.failures:
            raise self.failures[partition]
        return self.rows[table.id]

    async def get(self, table, key, *, consistent):
        return self._rows(table, key.partition).get((key.partition, key.sort))

    async def replace(self, table, key, item):
        return await self.change(table, key, lambda old: item)

    async def change(self, table, key, decide, *, by_expiry=False):
        rows = self._rows(table, key.partition)
        place = (key.partition, key.sort)
        old = rows.get(place)
        new = rows[place] = decide(old)
        if new is None:
            del rows[place]
        self.writes += 1
        return Written(old, new)

    async def query(self, table, partition, interval, *, forward, consistent, wanted, index):
        for (held, sort), item in sorted(self._rows(table, partition).items(), reverse=not forward):
            if held == partition and interval.low <= sort and (interval.high is None or sort < interval.high):
                yield item

    async def scan(self, table, after, *, consistent, wanted, index=None, segment=None):
        for place, item in sorted(self._rows(table).items()):
            if after is None or place > (after.partition, after.sort):
                yield item

    async def totals(self, table, index=None):
        rows = {} if index else self._rows(table, None)
        return len(rows), sum(item.size for item in rows.values())
