"""The job that keeps a stream under its size, beside a writer that never pauses."""

import asyncio
import time
from types import SimpleNamespace

from console.data.tables import retention
from storeengine.items.schema import KeyAttribute, KeySchema, Stream, Table, TableDefinition
from storeengine.items.stream_records import StreamRecord
from storeengine.operations.storage.store import ShardPage

RECORD_BYTES = 10


class BusyShard:
    """A store of one shard, which gains a record during every cut."""

    shard_count = 1

    def __init__(self, count):
        self.record = StreamRecord("INSERT", time.time(), RECORD_BYTES, {}, None, None, False)
        self.records = dict.fromkeys(range(count), self.record)
        self.cuts = 0

    def acting_from(self, zone):
        return self

    async def stream_bytes(self, table, stream):
        return sum(record.size for record in self.records.values())

    async def read_shard(self, table, stream, shard, start, limit):
        return ShardPage(sorted(self.records.items())[:limit], len(self.records) < limit)

    async def cut_shard(self, table, stream, shard, positions):
        self.records[max(self.records) + 1] = self.record
        for position in positions:
            del self.records[position]
        self.records[positions[-1]] = StreamRecord.stub()
        self.cuts += 1


def test_a_run_removes_the_excess_that_it_found_and_ends(settings, monkeypatch):
    settings.RINGSIDE_STREAM_BYTES = 100 * RECORD_BYTES
    shard, now = BusyShard(1300), time.time()
    cluster = SimpleNamespace(stores=shard)
    monkeypatch.setattr(retention.runtime, "run", lambda work: asyncio.run(work(cluster)))
    streams = (Stream(1, "KEYS_ONLY", now),)
    definition = TableDefinition("busy", KeySchema(KeyAttribute("pk", "S")), streams=streams)

    retention.trim_table(Table(1, "", 1, False, now, definition), now, lambda: shard.cuts > 50)

    assert shard.cuts == 3
    assert min(position for position, record in shard.records.items() if record.size) == 1200
