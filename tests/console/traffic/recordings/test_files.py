"""The file of a recording: what it keeps, and how it is compared and priced."""

import json
from random import Random
from uuid import UUID

import pytest

from console.commands.recordings import diff
from console.commands.recordings import price as price_command
from console.traffic.model.patterns import Part
from console.traffic.recordings.files.format import MAX_FILE_BYTES, Entry, RecordingFile, read, write
from console.traffic.recordings.files.names import steady_name
from console.traffic.recordings.files.pricing import Measured, Volume, measured_sizes, price
from console.traffic.recordings.files.steady import file_of, patterns_of
from storeengine.capacity.prices import Prices

MONTH_S = 720 * 3600
KEY = (("pk", "=", "ORDER#{}"),)


def reading(operation="GetItem", action="get", calls=100, units=50, table="orders", **part):
    parts = (Part(action, table, () if action == "scan" else KEY, **part),)
    return Entry(operation, parts, calls, read_units={table: units})


def scan(operation="Scan", units=1, **part):
    return reading(operation, "scan", 1, units, **part)


BIG = reading(table="others", calls=20_000, units=10_000)


@pytest.fixture
def run(tmp_path, capsys):
    """Run a command on files, given as lists of entries or as text."""

    def run(command, *given):
        arguments = []
        for place, one in enumerate(given):
            if not isinstance(one, str):
                path = tmp_path / f"{place}.json"
                path.write_bytes(one if isinstance(one, bytes) else write(RecordingFile(one)).encode())
            arguments.append(one if isinstance(one, str) else str(path))
        status = command.main(arguments)
        return status, "".join(capsys.readouterr())

    return run


async def fill(traffic, count, pad=""):
    for number in range(count):
        item = {"PK": {"S": f"ORDER#{number:04}"}, "SK": {"S": "HEAD"}, "pad": {"S": pad}}
        await traffic.send("PutItem", TableName="Shop", Item=item)


@pytest.mark.parametrize(
    ("name", "steady"),
    [
        ("orders", "orders"),
        ("OrdersV2", "OrdersV2"),
        ("e2e-feed.fifo", "e2e-feed.fifo"),
        ("facade", "facade"),
        ("orders-7", "orders-{}"),
        ("orders-abcdefab", "orders-{}"),
        ("test_gw3_1699999999.25_orders", "test_{}_orders"),
        ("orders01HZX3J8Q9K2M4N6P8R0T2V4W6", "{}"),
        ("orders-01HZX3J8Q9K2M4N6P8R0T2V4W6.fifo", "orders-{}.fifo"),
        ("orders1699", "orders{}"),
    ],
)
def test_a_name_loses_what_is_made_up(name, steady):
    assert steady_name(name) == steady == steady_name(steady)


def test_random_suffixes_give_one_name():
    chance = Random(1)
    ids = [UUID(int=chance.getrandbits(128)) for _ in range(2000)]
    assert {steady_name(f"orders-{end}") for one in ids for end in (one, one.hex, one.hex[:6])} == {
        "orders-{}"
    }
    assert {steady_name(f"orders{one.hex[:8]}") for one in ids} == {"orders{}"}
    assert steady_name("orders-xkcd", ["users-*", "orders-*"]) == "orders-{}"


async def test_a_file_comes_back_whole_from_an_upload(traffic):
    await fill(traffic, 5)
    await traffic.send("DescribeTable", TableName="Shop")
    for segment in range(3):
        await traffic.send("Scan", TableName="Shop", Segment=segment, TotalSegments=3, ConsistentRead=True)
    item = {"PK": {"S": "ORDER#0001"}, "SK": {"S": "HEAD"}}
    await traffic.send("PutItem", TableName="Shop", Item=item, ConditionExpression="attribute_not_exists(PK)")
    page = await traffic.send("Scan", TableName="Shop", Limit=3)
    await traffic.send("Scan", TableName="Shop", Limit=3, ExclusiveStartKey=page["LastEvaluatedKey"])
    file = read((text := write(file_of(traffic.patterns, is_complete=True))).encode())

    assert [(one.operation, one.calls, one.writes, one.errors, one.whole_scans) for one in file.patterns] == [
        ("DescribeTable", None, 0, {}, 0),
        ("PutItem", 5, 5, {}, 0),
        ("PutItem", 1, 1, {"ConditionalCheckFailedException": 1}, 0),
        ("Scan", 2, 0, {}, 1),
        ("Scan", 3, 0, {}, 1),
    ]
    assert write(file_of(patterns_of(file), is_complete=True)) == text


@pytest.mark.parametrize(
    ("old", "new", "flags", "status"),
    [
        ([reading()], [reading()], [], 0),
        ([BIG], [BIG, scan()], ["--tolerance", "1000"], 1),
        ([BIG], [BIG, scan("ExecuteStatement")], [], 1),
        ([BIG, scan()], [BIG, scan(), scan(filter="a = {}")], [], 1),
        ([BIG, scan()], [BIG, scan(index="by-day")], [], 1),
        ([scan()], [scan(filter="a = {}")], [], 0),
        ([scan(), reading()], [reading()], [], 0),
        # Each call is dearer, however little that is of the whole run.
        ([BIG, reading()], [BIG, reading(units=55)], [], 0),
        ([BIG, reading()], [BIG, reading(units=56)], [], 1),
        ([BIG, reading()], [BIG, reading(units=56)], ["--tolerance", "15%"], 0),
        ([BIG, reading()], [BIG, reading(calls=10, units=10)], [], 1),
        # More calls count only once the whole run feels them.
        ([BIG, reading()], [BIG, reading(calls=200, units=100)], [], 0),
        ([reading()], [reading(calls=200, units=100)], [], 1),
        ([reading()], [reading(calls=200, units=100)], ["--per-call"], 0),
        ([BIG], [BIG, reading()], [], 0),
        # One pattern in place of another.
        ([BIG, reading()], [BIG, reading(units=100, consistent=True)], ["--per-call"], 1),
        ([reading()], [reading("BatchGetItem", calls=4)], [], 0),
        ([reading("Query", "query")], [reading("Query", "query", calls=10)], [], 0),
    ],
)
def test_what_is_worse(run, old, new, flags, status):
    assert run(diff, old, new, *flags)[0] == status


def test_each_form_names_the_operations(run):
    old, new = [reading(), reading("Query", "query")], [reading(units=100), scan()]
    changes = json.loads(run(diff, old, new, "--json")[1])["changes"]
    assert [(one["change"], one["operation"], len(one["faults"])) for one in changes] == [
        ("came", "Scan", 1),
        ("changed", "GetItem", 1),
        ("went", "Query", 0),
    ]
    assert (
        "~ GetItem orders, key pk = ORDER#{}\n    calls 100, read units 50 -> 100\n" in run(diff, old, new)[1]
    )
    assert "- Came: `Scan orders`\n" in run(diff, old, new, "--markdown")[1]


def test_names_stay_text(run):
    new = [scan(filter="``<b>@all\n# \x1b[2J\u202e")]
    assert r"+ Scan orders, filter ``<b>@all\n# \x1b[2J\u202e" in run(diff, [], new)[1]
    assert r"``` Scan orders, filter ``<b>@all\n# \x1b[2J\u202e ```" in run(diff, [], new, "--markdown")[1]


GOOD = write(RecordingFile([reading()])).encode()
BAD = {
    "not JSON": b"",
    "not a recording": b"[]",
    "Upgrade Ringside": GOOD.replace(b'"version": 1', b'"version": 2, "more": 1'),
    "larger than": GOOD + b" " * MAX_FILE_BYTES,
    "nested": b"[" * 5000,
    "merge conflict": GOOD.replace(b"  ]\n}", b"<<<<<<< HEAD\n"),
    "twice": write(RecordingFile([reading(), reading()])).encode(),
    "read_units": GOOD.replace(b": 50", b": NaN"),
    "`reed_units`": GOOD.replace(b"read_units", b"reed_units"),
    "no `calls`": GOOD.replace(b'"calls": 100,', b""),
    "damaged": GOOD.replace(b"ORDER", rb"\ud800"),
    "incomplete": write(RecordingFile([reading()], incomplete=True)).encode(),
}


@pytest.mark.parametrize("words", BAD)
def test_a_bad_file_gives_no_verdict(run, words):
    status, said = run(diff, GOOD, BAD[words])
    assert (status, words in said) == (2, True), said


def test_a_total_is_shared_as_the_calls_were_and_a_pattern_may_have_its_own_rate(run):
    put = Entry("PutItem", (Part("put", "orders", KEY),), 25, write_units={"orders": 25, "orders/by-day": 50})
    entries = [reading(calls=75, units=75), put, Entry("CreateTable", (Part("call", "orders"),), 900)]

    def priced(*flags):
        return json.loads(run(price_command, entries, "--json", *flags)[1])

    assert (priced()["run_usd"], priced()["monthly_usd"]) == (pytest.approx(75 * 0.75e-6), None)
    assert priced("--rate", "100")["monthly_usd"] == pytest.approx(75 * 0.75e-6 * MONTH_S)
    assert priced("--rate", "100", "--rate", f"{put.id}=0")["monthly_usd"] == pytest.approx(24.3)
    assert "A month at 100 calls a second costs $145.80" in run(price_command, entries, "--rate", "100")[1]
    for flags in (
        ("--rate", "absent=1"),
        ("--items", "absent=1"),
        ("--rate", "nan"),
        ("--items", "orders=1.5"),
    ):
        assert run(price_command, entries, *flags)[0] == 2


async def test_a_scan_is_priced_as_it_then_is_on_the_larger_table(traffic):
    async def scan_all():
        traffic.seen.clear()
        await traffic.send("Scan", TableName="Shop", ConsistentRead=True)
        await traffic.send("Scan", TableName="Shop", Limit=10)
        await traffic.send("ExecuteStatement", Statement="SELECT * FROM Shop")
        return file_of(traffic.patterns, is_complete=True), Measured(1, measured_sizes(traffic.patterns))

    await fill(traffic, 10, "x" * 2000)
    small, measured = await scan_all()
    forecast = price(small, Volume(items={"Shop": 300}), Prices(), measured)
    await fill(traffic, 300, "x" * 2000)
    large, _ = await scan_all()

    assert forecast["monthly_usd"] == pytest.approx(
        price(large, Volume(), Prices(), measured)["monthly_usd"], rel=0.02
    )
    assert forecast["bill"][-1]["usd"] == pytest.approx(300 * (2021 + 100) / 2**30 * 0.25)
