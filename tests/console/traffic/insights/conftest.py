from collections import defaultdict
from math import inf

import orjson
import pytest

from console.traffic.insights.rules.finding import insights_in
from console.traffic.insights.rules.observed import Lane, Observed
from console.traffic.model.records import record_of
from console.traffic.model.seen import Seen, merged
from console.traffic.model.sorting import Sorter
from tests.support.endpoint import Endpoint


def _keys(*names):
    return [
        {"AttributeName": name, "KeyType": kind} for name, kind in zip(names, ("HASH", "RANGE"), strict=False)
    ]


class Shop:
    """An endpoint in memory, on a clock of its own. Each request takes a millisecond."""

    def __init__(self):
        self.endpoint = Endpoint(note=self._note)
        self.sorter, self.seen, self.records = Sorter(), {}, []
        self.now, self.port = 1_800_000_000.0, 1
        self.busy_seconds = defaultdict(list)
        self.also_note = None
        self._meter = self.endpoint.backend.operations.throttler
        self._meter.clock = lambda: self.now

    def _note(self, trace):
        self.now += 0.001
        trace.client, trace.seconds = ("127.0.0.1", self.port), 0.001
        digest, parts = self.sorter.sort(trace)
        seen = self.seen.setdefault(digest, Seen(self.sorter.unstored[digest], members={digest}))
        seen.counts.count(trace)
        seen.counts.count_parts(parts)
        seen.counts.first_at, seen.counts.last_at = seen.counts.first_at or int(self.now), int(self.now)
        self.records.append(record_of(trace, self.now, digest, "")[0])
        if self.also_note:
            self.also_note(trace)

    async def send(self, operation, *, port=1, after_s=0.002, **request):
        self.now, self.port = self.now + after_s, port
        named = {} if operation.startswith(("Batch", "Execute")) else {"TableName": "Shop"}
        return (await self.endpoint.post(operation, orjson.dumps(named | request))).json

    @staticmethod
    def key(user, order=0):
        return {"PK": {"S": f"USER#{user}"}, "SK": {"S": f"ORDER#{order:04}"}}

    def get(self, user, order=0, **how):
        return self.send("GetItem", Key=self.key(user, order), **how)

    def put(self, user, order=0, *, size=0, state="done", **how):
        item = self.key(user, order) | {"state": {"S": state}, "note": {"S": "x" * size}}
        return self.send("PutItem", Item=item, **how)

    def query(self, user, *, state=None, **how):
        values = {":user": {"S": f"USER#{user}"}}
        if state:
            values[":state"] = {"S": state}
            how |= {"FilterExpression": "#state = :state", "ExpressionAttributeNames": {"#state": "state"}}
        return self.send(
            "Query", KeyConditionExpression="PK = :user", ExpressionAttributeValues=values, **how
        )

    async def stock(self, orders, *, size=0, open_every=10):
        for order in range(orders):
            await self.put(1, order, size=size, state="done" if order % open_every else "open")
        self.forget()

    def forget(self):
        self.seen.clear()
        self.records.clear()
        self._meter.take_usage()

    def end_second(self):
        self.now += 1
        table = self.endpoint.backend.tables["Shop"]
        names = {table.storage_id(index): index.name for index in table.definition.indexes}
        for lane, usage in self._meter.take_usage().items():
            self.busy_seconds[Lane("Shop", names.get(lane.storage_id, ""), lane.direction)].append(usage)

    def insights(self, kind=None, *, now=inf, **known):
        patterns, tables = merged(self.seen.values()), self.endpoint.backend.tables
        observed = Observed(
            patterns, tables, now=now, records=self.records, busy_seconds=self.busy_seconds, **known
        )
        return [insight for insight in insights_in(observed) if kind in (None, insight.kind)]


@pytest.fixture
async def shop():
    """Its table has the keys `PK` and `SK`, and an index on `state`."""
    shop = Shop()
    await shop.send(
        "CreateTable",
        BillingMode="PAY_PER_REQUEST",
        KeySchema=_keys("PK", "SK"),
        AttributeDefinitions=[
            {"AttributeName": name, "AttributeType": "S"} for name in ("PK", "SK", "state")
        ],
        GlobalSecondaryIndexes=[
            {
                "IndexName": "ByState",
                "KeySchema": _keys("state"),
                "Projection": {"ProjectionType": "KEYS_ONLY"},
            }
        ],
    )
    shop.forget()
    return shop
