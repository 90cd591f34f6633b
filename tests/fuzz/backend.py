"""The store in memory, with enough of indexes, transactions and streams for every operation to run."""

import time
from dataclasses import replace

from storeengine.errors import RequestError, TransactionCancelledError
from storeengine.items.backups import Backup
from storeengine.items.indexes import index_changes
from storeengine.items.schema import Membership
from storeengine.items.stream_records import StreamRecord
from storeengine.operations.dispatch import Operations
from storeengine.operations.storage.store import ShardPage
from tests.support.memory import MemoryBackend


class _Backups:
    """Keeps only the first backup, so that no request changes what the next one meets. It has no items."""

    def __init__(self, backend):
        self._backend = backend
        self._kept = None

    async def create(self, table_name, name, check):
        if (table := self._backend.tables.get(table_name)) is None:
            return None
        check(table)
        backup = Backup(99, "00000000001000-0123abcd", name, "AVAILABLE", 1, table.uuid, 1, table.definition)
        self._kept = self._kept or backup
        return backup

    async def find(self, label):
        return self._kept if label == self._kept.label else None

    delete = find

    async def select(self, selection, limit):
        return [self._kept]

    async def restore(self, label, definition):
        return await self._backend.create(definition)

    async def restore_from_history(self, definitions):
        return [await self._backend.create(definition) for definition in definitions]


class _Catalog:
    def __init__(self, backend):
        self._backend = backend
        self.backups = _Backups(backend)

    def __getattr__(self, name):
        return getattr(self._backend, name)

    @property
    def tables(self):
        return list(self._backend.tables.values())

    async def update(self, name, change):
        """No range has to learn of a new history."""

        def begun(table):
            definition = change(table)
            return replace(definition, recovery=definition.recovery and replace(definition.recovery, since=1))

        return await self._backend.update(name, begun)

    async def peers(self, table):
        return []

    async def change_members(self, name, change):
        """The table becomes a global one whose only member it is."""

        def changed(table):
            definition = change(table, {"us-east-1": table}).updated.get("us-east-1", table.definition)
            return replace(definition, membership=Membership("group", ""))

        return await self._backend.update(name, changed)

    def known_deleted(self, name):
        return []

    async def deleted(self, name=""):
        return []


class WholeBackend(MemoryBackend):
    shard_count = 2

    def __init__(self):
        super().__init__()
        self.operations = Operations(_Catalog(self), self, region="us-east-1")

    def save(self):
        self._saved = dict(self.tables), {table: dict(rows) for table, rows in self.rows.items()}

    def restore(self):
        tables, rows = self._saved
        self.tables, self.cached = dict(tables), dict(tables)
        self.rows = {table: dict(held) for table, held in rows.items()}
        self.zones_used.clear()

    def _entries(self, table, index):
        rows = self._rows(table)
        if index is None:
            return sorted(rows.items())
        changes = (index_changes(table.definition.keys, [index], None, item)[0] for item in rows.values())
        entries = (change.new for change in changes if change.new)
        return sorted(((entry.key.partition, entry.key.sort), entry.item) for entry in entries)

    async def query(self, table, partition, interval, *, forward, consistent, wanted, index=None):
        for (held, sort), item in self._entries(table, index)[:: 1 if forward else -1]:
            if held == partition and interval.low <= sort and (interval.high is None or sort < interval.high):
                yield item

    async def scan(self, table, after, *, consistent, wanted, index=None, segment=None):
        for place, item in self._entries(table, index):
            if after is None or place > (after.partition, after.sort):
                yield item

    async def collection_gb(self, table, partition):
        return 0

    async def get_together(self, keys):
        return [await self.get(table, key, consistent=True) for table, key in keys]

    async def transact(self, parts, token):
        causes = [None] * len(parts)
        for number, part in enumerate(parts):
            current = await self.get(part.table, part.key, consistent=True)
            try:
                part.decide(current)
            except RequestError as error:
                causes[number] = error
        if any(causes):
            raise TransactionCancelledError(causes)
        return [await self.change(part.table, part.key, part.decide) for part in parts]

    async def read_shard(self, table, stream, shard, start, limit, **_):
        """Every shard tells of the insertion of each item that there is."""
        keys, now = table.definition.keys, time.time()
        records = [
            (position, StreamRecord.of(keys, stream.view, None, item, at=now, by_expiry=False))
            for position, item in enumerate(self._rows(table).values(), 1)
            if position >= start
        ]
        return ShardPage(records[:limit], len(records) <= limit)

    async def shard_end(self, table, stream, shard):
        return len(self._rows(table)) + 1
