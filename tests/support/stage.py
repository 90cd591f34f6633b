"""API faults at an endpoint without a cluster."""

import asyncio
from itertools import count

import orjson

from storeengine.errors import UnavailableError
from storeengine.faults.injector import Injector
from storeengine.items.indexes import index_changes
from storeengine.items.keys import ItemKey
from storeengine.operations.storage.rows import is_in_segment, row_id
from storeengine.wire.fault_rules import rule_of
from tests.support.dynamodb import key, puts
from tests.support.endpoint import Endpoint
from tests.support.memory import MemoryBackend


class Stage:
    """An endpoint, and the source of its faults."""

    def __init__(self, backend=None):
        self.injector = Injector(self)
        self.endpoint = Endpoint(backend=backend, injector=self.injector)
        self.rules, self.remaining = [], {}
        self.ended = self.is_down = False
        self._ids = count(1)

    def is_in_force(self, rule):
        return not self.ended

    async def claim(self, rule):
        await asyncio.sleep(0)
        if self.is_down:
            raise UnavailableError("The control database is unavailable.")
        self.remaining[rule.id] -= 1
        return self.remaining[rule.id] >= 0

    def set(self, kind, **body):
        rule = rule_of(next(self._ids), kind, body)
        self.remaining[rule.id] = rule.count
        self.rules.append(rule)
        self.injector.set_rules(self.rules)

    def clear(self):
        self.rules.clear()
        self.injector.set_rules(())

    async def ok(self, operation, **request):
        reply = await self.call(operation, **request)
        assert reply.status == 200, (reply.json, request)
        return reply.json

    def call(self, operation, **request):
        return self.endpoint.post(operation, orjson.dumps(request))

    async def code(self, operation, **request):
        return (await self.call(operation, **request)).code

    def put(self, partition="a", sort=1, table="orders", **members):
        return self.code("PutItem", TableName=table, Item=key(partition, sort), **members)

    def query(self, partition):
        condition = {"pk": {"ComparisonOperator": "EQ", "AttributeValueList": [{"S": partition}]}}
        return self.code("Query", TableName="orders", KeyConditions=condition)

    async def unprocessed(self, items):
        reply = await self.call("BatchWriteItem", RequestItems={"orders": puts(*items)})
        return [each["PutRequest"]["Item"] for each in reply.json["UnprocessedItems"].get("orders", [])]

    def stored(self, table="orders"):
        backend = self.endpoint.backend
        return len(backend.rows[backend.tables[table].id])


class RingBackend(MemoryBackend):
    """Reads indexes and segments too, in the order that the nodes keep."""

    def _entries(self, table, index):
        entries = [(ItemKey(*place), item) for place, item in self._rows(table).items()]
        if index is not None:
            changes = (index_changes(table.definition.keys, [index], None, item)[0] for _, item in entries)
            entries = [(change.new.key, change.new.item) for change in changes if change.new]
        return sorted((row_id(table, index, place).key, place, item) for place, item in entries)

    async def query(self, table, partition, interval, *, forward, consistent, wanted, index):
        for _, place, item in self._entries(table, index)[:: 1 if forward else -1]:
            if place.partition == partition and place.sort in interval:
                yield item

    async def scan(self, table, after, *, consistent, wanted, index, segment):
        start = b"" if after is None else row_id(table, index, after).key
        for row, place, item in self._entries(table, index):
            if row > start and is_in_segment(table, index, place, segment):
                yield item
