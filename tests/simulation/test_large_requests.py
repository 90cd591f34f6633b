"""Small requests that name large items, on real nodes: how much of them the process holds at once."""

import asyncio

import pytest

from storeengine.errors import ValidationError
from storeengine.leader.coordinator import Coordinator
from storeengine.leader.scales import Scales
from storeengine.nodes.calls import Read
from storeengine.nodes.memory import SHARE_BYTES, MemoryBudget
from storeengine.operations.dispatch import Operations
from storeengine.operations.metering.meter import Meter
from storeengine.operations.plans.admission import MAX_UNWEIGHED_ITEMS, Admission
from storeengine.operations.storage.leader_store import LeaderStores, StoreOptions
from storeengine.operations.storage.peeks import Peeks
from tests.support.dynamodb import key, puts, table_request
from tests.support.memory import MemoryBackend
from tests.support.streams import stream_of

ITEM_BYTES = 399_000
KEYS = [key(str(number)) for number in range(44)]
UNTHROTTLED = [{"Key": "ringside:throttling", "Value": "off"}]


class Process:
    """Counts the large values that nodes have sent it, and the most that unanswered requests held."""

    def __init__(self, calm, monkeypatch):
        topology, network = calm.process("api")
        coordinator = Coordinator(topology, network)
        stores = LeaderStores(coordinator, lambda _: None, StoreOptions(clock=calm.now))
        self.catalog = MemoryBackend()
        # It numbers tables by this, and low ids are taken.
        self.catalog.rows = dict.fromkeys(range(50))
        admission = Admission(MemoryBudget(), Scales(coordinator, network))
        self.operations = Operations(self.catalog, stores, region="us-east-1", admission=admission)
        self.read_bytes = self.most_held_bytes = self.most_reads_in_flight = 0
        self._reads = set()
        self._held = {}
        send, charge = network.send, Meter.read

        def counted(zone, node, call, deadline):
            reply = send(zone, node, call, deadline)
            if isinstance(call, Read) and call.spans:
                self._reads.add(reply)
                self.most_reads_in_flight = max(self.most_reads_in_flight, len(self._reads))
            reply.add_done_callback(self._count)
            return reply

        def charged(meter, table, size_bytes, **how):
            self._held[meter] = self._held.get(meter, 0) + size_bytes
            self.most_held_bytes = max(self.most_held_bytes, sum(self._held.values()))
            charge(meter, table, size_bytes, **how)

        network.send = counted
        monkeypatch.setattr(Meter, "read", charged)
        monkeypatch.setattr(Meter, "close", lambda meter: self._held.pop(meter, None))

    def _count(self, reply):
        self._reads.discard(reply)
        if not reply.exception():
            spans = getattr(reply.result(), "spans", [])
            self.read_bytes += sum(len(row.value) for rows in spans for row in rows)

    def call(self, operation, **request):
        return self.operations.call(operation, request)


@pytest.fixture
def with_items(play, monkeypatch):
    def run(scene, count):
        async def filled(calm):
            api = Process(calm, monkeypatch)
            await api.call("CreateTable", **table_request("large", pk="S", Tags=UNTHROTTLED))
            for one in KEYS[:count]:
                await api.call("PutItem", TableName="large", Item=one | {"v": {"S": "x" * ITEM_BYTES}})
            await scene(api)

        play(filled)

    return run


def action(kind, one, **members):
    return {kind: {"TableName": "large", "Item" if kind == "Put" else "Key": one, **members}}


def test_a_transaction_over_large_items_is_refused_before_any_is_read(with_items):
    add = {"UpdateExpression": "ADD n :n", "ExpressionAttributeValues": {":n": {"N": "1"}}}
    exists = {"ConditionExpression": "attribute_exists(pk)"}
    kinds = {"Update": add, "Delete": {}, "Put": {}, "ConditionCheck": exists, "Get": {}}

    async def scene(api):
        for kind, members in kinds.items():
            items = [action(kind, one, **members) for one in KEYS[:11]]
            with pytest.raises(ValidationError, match="cannot exceed 4MB"):
                await api.call(f"Transact{'Get' if kind == 'Get' else 'Write'}Items", TransactItems=items)
        for start in ("SELECT pk FROM large", "UPDATE large SET n = 1", "DELETE FROM large"):
            statements = [{"Statement": f"{start} WHERE pk = '{number}'"} for number in range(11)]
            with pytest.raises(ValidationError, match="cannot exceed 4MB"):
                await api.call("ExecuteTransaction", TransactStatements=statements)
        assert api.read_bytes < ITEM_BYTES

    with_items(scene, 11)


def test_a_transaction_that_grows_past_the_limit_writes_nothing_and_a_repeat_is_not_refused(with_items):
    copy = [action("Update", one, UpdateExpression="SET w = v") for one in KEYS[:11]]
    remove = [action("Update", one, UpdateExpression="REMOVE w") for one in KEYS[:11]]

    async def scene(api):
        for one in KEYS[:11]:
            await api.call("PutItem", TableName="large", Item=one | {"v": {"S": "x" * (ITEM_BYTES // 2)}})
        with pytest.raises(ValidationError, match="cannot exceed 4MB"):
            await api.call("TransactWriteItems", TransactItems=copy)
        await api.call("TransactWriteItems", TransactItems=remove, ClientRequestToken="once")
        for one in copy:
            assert (
                "w"
                not in (await api.call("UpdateItem", **one["Update"], ReturnValues="ALL_OLD"))["Attributes"]
            )
        await api.call("TransactWriteItems", TransactItems=remove, ClientRequestToken="once")

    with_items(scene, 0)


def test_batches_read_only_what_fits_and_take_turns(with_items):
    async def scene(api):
        asked = {"large": {"Keys": KEYS, "ProjectionExpression": "pk"}}
        for reply in await asyncio.gather(*(api.call("BatchGetItem", RequestItems=asked) for _ in range(3))):
            assert (len(reply["Responses"]["large"]), len(reply["UnprocessedKeys"]["large"]["Keys"])) == (
                40,
                4,
            )
        assert api.read_bytes < 3 * 41 * ITEM_BYTES
        assert api.most_held_bytes < 41 * ITEM_BYTES

        api.most_held_bytes = 0
        statements = [{"Statement": f"SELECT pk FROM large WHERE pk = '{number}'"} for number in range(13)]
        await asyncio.gather(*(api.call("BatchExecuteStatement", Statements=statements) for _ in range(5)))
        assert api.most_held_bytes < 27 * ITEM_BYTES

    with_items(scene, len(KEYS))


@pytest.mark.parametrize("operation", ["GetItem", "Query"])
def test_a_burst_for_a_large_item_is_held_back_after_many_small_requests(with_items, operation):
    def request(name):
        if operation == "GetItem":
            return {"TableName": "large", "Key": key(name)}
        condition = {"ComparisonOperator": "EQ", "AttributeValueList": [{"S": name}]}
        return {"TableName": "large", "KeyConditions": {"pk": condition}}

    async def scene(api):
        for name in ["0", *["absent"] * 30]:
            await api.call(operation, **request(name))
        await asyncio.gather(*(api.call(operation, **request("0")) for _ in range(80)))
        assert api.most_reads_in_flight <= MAX_UNWEIGHED_ITEMS + SHARE_BYTES // ITEM_BYTES

    with_items(scene, 1)


@pytest.mark.parametrize(
    ("operation", "members"),
    [
        ("GetItem", {"Key": key("a")}),
        ("Scan", {}),
        ("UpdateItem", {"Key": key("a"), "UpdateExpression": "REMOVE n"}),
    ],
)
async def test_many_requests_for_a_large_item_go_a_few_at_a_time(operation, members):
    backend, at_once = MemoryBackend(), [0]
    call = backend.operations.call
    await call("CreateTable", table_request("large", pk="S", Tags=UNTHROTTLED))
    await call("PutItem", {"TableName": "large", "Item": key("a") | {"v": {"S": "x" * ITEM_BYTES}}})
    get, change, scan = backend.get, backend.change, backend.scan

    async def travel():
        at_once.append(at_once[-1] + 1)
        for _ in range(5):
            await asyncio.sleep(0)
        at_once.append(at_once[-1] - 1)

    def slow(method):
        async def slowly(*arguments, **how):
            await travel()
            return await method(*arguments, **how)

        return slowly

    async def slow_scan(*arguments, **how):
        await travel()
        async for item in scan(*arguments, **how):
            yield item

    backend.get, backend.change, backend.scan = slow(get), slow(change), slow_scan
    await asyncio.gather(*(call(operation, {"TableName": "large", **members}) for _ in range(100)))
    assert 1 < max(at_once) <= SHARE_BYTES // ITEM_BYTES


@pytest.mark.parametrize(("peek_bytes", "expected"), [(100, 32), (ITEM_BYTES, 5)])
async def test_a_scan_peeks_into_all_ranges_at_once_unless_their_items_are_large(peek_bytes, expected):
    peeks, asked = Peeks(), []

    async def read(range_id):
        asked.append(range_id)
        return peek_bytes

    assert [place async for place, _ in peeks.into(1, range(32), read, int)] == list(range(32))
    asked.clear()
    await anext(peeks.into(1, range(32), read, int))
    assert len(asked) == expected


async def test_a_write_counts_the_images_that_it_gives_a_stream():
    backend, admission = MemoryBackend(), Admission(MemoryBudget())
    call = Operations(backend, backend, region="us-east-1", admission=admission).call
    await call("CreateTable", table_request("large", pk="S", Tags=UNTHROTTLED, **stream_of()))
    for _ in range(2):
        await call("PutItem", {"TableName": "large", "Item": key("a") | {"v": {"S": "x" * ITEM_BYTES}}})
    assert max(admission.usual_bytes.values()) >= 4 * ITEM_BYTES


async def test_a_batch_that_is_larger_than_its_hold_writes_a_few_items_at_a_time():
    backend, at_once = MemoryBackend(), [0]
    call = Operations(backend, backend, region="us-east-1", admission=Admission(MemoryBudget())).call
    await call("CreateTable", table_request("large", pk="S", Tags=UNTHROTTLED, **stream_of()))
    change = backend.change

    async def slow_change(*arguments, **how):
        at_once.append(at_once[-1] + 1)
        await asyncio.sleep(0)
        at_once.append(at_once[-1] - 1)
        return await change(*arguments, **how)

    backend.change = slow_change
    writes = puts(*(one | {"v": {"S": "x" * ITEM_BYTES}} for one in KEYS[:25]))
    assert await call("BatchWriteItem", {"RequestItems": {"large": writes}}) == {"UnprocessedItems": {}}
    assert 1 < max(at_once) <= SHARE_BYTES // (2 * ITEM_BYTES)
    assert len(backend.rows[0]) == 25
