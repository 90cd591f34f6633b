"""GetItem, Query and Scan as of a moment, against what the same calls gave at the time."""

import time
from dataclasses import replace
from unittest.mock import patch

import pytest

from storeengine.errors import ValidationError
from storeengine.items.schema import Recovery, Table
from storeengine.leader.feeds import Feeder
from storeengine.nodes.memory import MemoryBudget
from storeengine.nodes.weight_calls import Weight
from storeengine.operations.dispatch import Operations
from storeengine.operations.history import as_of, window
from storeengine.operations.history.as_of import StoresAsOf
from storeengine.operations.history.reading import History
from storeengine.operations.plans.admission import Admission
from storeengine.operations.plans.writes import WritePlan
from storeengine.operations.storage.either_store import EitherStores
from storeengine.operations.storage.rows import feed_of
from tests.simulation.calm_history import PLAIN, play, switched
from tests.support.dynamodb import index, key, table_request
from tests.support.memory import MemoryBackend
from tests.support.random_reads import RandomTable, pages_of


class Api:
    def __init__(self, calm):
        # Moments are checked against the real clock.
        calm.epoch_s = time.time() - 3600
        self._calm, self._catalog, self._stores = calm, MemoryBackend(), EitherStores(calm.writer, None)
        # It numbers tables by this, and low ids are taken.
        self._catalog.rows = dict.fromkeys(range(50))
        self.admission = Admission(MemoryBudget())
        self._operations = Operations(
            self._catalog, self._stores, region="us-east-1", admission=self.admission
        )

    async def create(self, request):
        await self.call("CreateTable", **request)
        name, catalog = request["TableName"], self._catalog
        self.table = await self._calm.commit(switched(catalog.tables[name], on=True))
        catalog.tables[name] = catalog.cached[name] = self.table

    def call(self, operation, **request):
        return self._operations.call(operation, request)

    def at(self, at_us):
        past = self._operations.over(StoresAsOf(self._stores, at_us / 1e6))
        return lambda operation, **request: past.call(operation, request)

    async def feed_indexes(self):
        coordinator = self._calm.writer.coordinator
        feeder = Feeder(
            coordinator, [feed_of(self.table, one) for one in self.table.definition.global_indexes].copy
        )
        for range_id in (0, 1):
            await feeder.drain(range_id, coordinator.replicator.committed(range_id).position)


def random_read(things):
    chance = things.chance
    if chance.random() < 0.15:
        return "GetItem", {"TableName": things.name, "Key": things.key()}
    while True:
        operation, request = things.paged_read()
        if operation in as_of.READS:
            if "Segment" in request:
                request |= {"TotalSegments": 3, "Segment": chance.randrange(3)}
            if request.get("IndexName") == "local" and "AttributesToGet" not in request:
                request["Select"] = chance.choice(["ALL_ATTRIBUTES", "ALL_PROJECTED_ATTRIBUTES"])
            return operation, request


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.exhaustive) for n in range(1, 9))])
def test_each_read_gives_the_pages_that_it_gave_at_the_time(ready_nodes, monkeypatch, seed):
    async def write(api, things):
        match things.chance.choice(["put", "put", "put", "delete", "transact"]):
            case "put":
                await api.call("PutItem", TableName=things.name, Item=things.item())
            case "delete":
                await api.call("DeleteItem", TableName=things.name, Key=things.key())
            case _:
                put = {"Put": {"TableName": things.name, "Item": things.item()}}
                await api.call("TransactWriteItems", TransactItems=[put])

    async def scene(calm):
        api, things, given = Api(calm), RandomTable(seed), []
        await api.create(things.definition())
        for _ in range(3):
            for _ in range(15):
                await write(api, things)
            await api.feed_indexes()
            at_us = await calm.moment()
            for read in [random_read(things) for _ in range(20)]:
                given.append((at_us, read, await pages_of(api.call, *read)))
        for _ in range(15):
            await write(api, things)
        for at_us, read, pages in given:
            assert await pages_of(api.at(at_us), *read) == pages, read
        paged = {(operation, asked.get("IndexName")) for _, (operation, asked), pages in given if pages[1:]}
        assert seed or len(paged) >= 6

    play(ready_nodes, monkeypatch, scene)


def test_a_large_table_refuses_a_global_index_once_and_still_serves_a_local_one(ready_nodes, monkeypatch):
    async def scene(calm):
        api, indexes = Api(calm), {"GlobalSecondaryIndexes": [index("global", r="N")]}
        indexes["LocalSecondaryIndexes"] = [index("local", pk="S", r="N")]
        await api.create(table_request("large", pk="S", sk="N", **indexes))
        for number in range(12):
            item = key(str(number), 1) | {"r": {"N": "1"}, "v": {"S": "x" * 1000}}
            await api.call("PutItem", TableName="large", Item=item)
        past, read, reads = api.at(await calm.moment()), History.read, []
        monkeypatch.setattr(as_of, "MAX_INDEXED_BYTES", 1500)
        assert (await past("Scan", TableName="large", IndexName="local"))["Count"] == 12
        monkeypatch.setattr(History, "read", lambda *arguments: reads.append(1) or read(*arguments))
        with pytest.raises(ValidationError, match="A past index is made from at most"):
            await past("Scan", TableName="large", IndexName="global")
        assert len(reads) == 1

    play(ready_nodes, monkeypatch, scene)


def test_a_moment_at_the_start_of_the_period_does_not_move_with_the_clock():
    table = Table(1, "", 1, False, 0, replace(PLAIN, recovery=Recovery(1, days=1, since=0)))
    for late_s in (0.25, 0.75):
        with patch("time.time", return_value=1000 + 24 * 3600 + late_s):
            assert window.checked_us(table, 1000) == 1000 * 10**6


def test_the_copy_in_the_history_counts_towards_a_writes_memory(ready_nodes, monkeypatch):
    async def scene(calm):
        api = Api(calm)
        await api.create(table_request("large", pk="S"))
        await api.call("PutItem", TableName="large", Item=key("a") | {"v": {"S": "x" * 300_000}})
        await api.call("DeleteItem", TableName="large", Key=key("a"))
        assert api.admission.usual_bytes[WritePlan, api.table.id] > 600_000
        held, take = [], api.admission.budget.take
        api.admission.usual_bytes[Weight, api.table.id] = 300_000
        api.admission.budget.take = lambda owner, size_bytes: (
            held.append(size_bytes) or take(owner, size_bytes)
        )
        await api.call("BatchWriteItem", RequestItems={"large": [{"DeleteRequest": {"Key": key("a")}}]})
        assert held == [600_000]

    play(ready_nodes, monkeypatch, scene)
