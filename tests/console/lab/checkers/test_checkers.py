"""Each checker on histories that are known to be bad, and on their innocent neighbours."""

from functools import partial

import pytest

from console.lab.checkers.convergence import check_convergence
from console.lab.checkers.counters import check_counters
from console.lab.checkers.indexes import check_index
from console.lab.checkers.registers import check_registers
from console.lab.checkers.result import judge
from console.lab.checkers.sets import check_sets
from console.lab.checkers.transfers import check_transfers
from console.lab.history import Operation
from tests.support.histories import call, final, history, judged, proofs, saw

TIMEOUT = {"error": "Timeout"}
REFUSED = {"error": "ServiceUnavailable"}

write, add, remove = (partial(call, action) for action in ("write", "add", "remove"))
increment = partial(call, "increment", None)
peek = partial(saw, action="peek")
check_carts = partial(check_convergence, zones=2)


def swap(old, new, **more):
    return call("swap", {"from": old, "to": new}, **more)


def settled(in_a, in_b):
    return [
        final(members, "peek", zone=zone) for _ in range(2) for zone, members in (("a", in_a), ("b", in_b))
    ]


def pay(number, **more):
    return call("transfer", {"id": number, "from": "x", "to": "y", "amount": 10}, **more)


def audit(x, y):
    return saw({"x": x, "y": y}, "audit")


def statement(x, y, *receipts):
    return final({"balances": {"x": x, "y": y}, "receipts": list(receipts)}, "statement")


def paint(version, colour, **more):
    return write({"version": version, "colour": colour}, **more)


def compare(version=None, colour=None, **index):
    table = {"k": {"version": version, "colour": colour}} if version else {}
    rows = {name: [["k", one] for one in versions] for name, versions in index.items()}
    return final({"table": table, "index": rows}, "compare", key="table")


# A name, the checker, the history, and a kind of violation with the places of its proof.
BAD = [
    ("old read", check_registers, [write(1), write(2), saw(1)], "not-linearizable", [0, 1, 2]),
    ("two swaps win", check_registers, [write(1), swap(1, 2), swap(1, 3)], "not-linearizable", [0, 1, 2]),
    ("refused write", check_registers, [write(1, **REFUSED), peek(1)], "not-linearizable", [0, 1]),
    ("undone", check_registers, [write(1, **TIMEOUT), peek(1), saw(None)], "not-linearizable", [0, 1, 2]),
    ("lost write", check_registers, [write(1), write(2), final(1)], "lost-write", [0, 1, 2]),
    ("number twice", check_counters, [increment(1), increment(1)], "number-twice", [0, 1]),
    ("lost increment", check_counters, [increment(1), increment(2), final(1)], "lost-write", [1, 2]),
    ("counted twice", check_counters, [increment(1), increment(3)], "counted-too-much", [0, 1]),
    ("refusal counted", check_counters, [increment(**REFUSED), saw(1)], "counted-too-much", [1]),
    ("counted early", check_counters, [saw(1), increment(**TIMEOUT)], "counted-too-much", [0]),
    ("old count", check_counters, [increment(1), saw(0), final(1)], "went-back", [0, 1]),
    ("lost add", check_sets, [add(1), add(2), final([2])], "lost-write", [0, 2]),
    ("missed add", check_sets, [add(1), saw([]), final([1])], "missed-write", [0, 1]),
    ("undone add", check_sets, [add(1, **TIMEOUT), peek([1]), final([])], "missed-write", [1, 2]),
    ("refused add", check_sets, [add(1, **REFUSED), final([1])], "phantom", [0, 1]),
    ("early add", check_sets, [peek([1]), add(1)], "phantom", [0, 1]),
    ("torn audit", check_transfers, [pay(1), audit(90, 100)], "wrong-total", [1]),
    ("overdraft", check_transfers, [audit(-10, 210)], "overdrawn", [0]),
    ("lost transfer", check_transfers, [pay(1), statement(100, 100)], "lost-write", [0, 1]),
    ("paid twice", check_transfers, [pay(1), statement(80, 120, 1)], "torn-transfer", [1]),
    ("refused transfer", check_transfers, [pay(1, **REFUSED), statement(90, 110, 1)], "phantom", [0, 1]),
    ("diverged", check_carts, [add(1), *settled([1], [])], "diverged", [3, 4]),
    ("lost article", check_carts, [add(1), *settled([], [])], "lost-write", [0, 3]),
    ("blind remove", check_carts, [add(1), remove(1, False), *settled([], [])], "lost-write", [0, 4]),
    ("revived", check_carts, [add(1), remove(1, True), *settled([1], [1])], "lost-write", [1, 4]),
    ("strange article", check_carts, [peek([7])], "phantom", [0]),
    (
        "lost put",
        check_convergence,
        [call("put", 1), final([], "peek"), final([], "peek")],
        "lost-write",
        [0, 2],
    ),
    ("missing row", check_index, [paint(1, "red"), compare(1, "red")], "missing-row", [0, 1]),
    ("row twice", check_index, [paint(1, "red"), compare(1, "red", red=[1, 1])], "extra-row", [0, 1]),
    ("orphan row", check_index, [paint(1, "red"), call("delete"), compare(red=[1])], "extra-row", [0, 2]),
    ("wrong colour", check_index, [paint(1, "red"), peek([["k", 1]], key="blue")], "phantom", [0, 1]),
    ("lost item", check_index, [call("delete"), paint(1, None), compare()], "lost-write", [1, 2]),
    ("lost delete", check_index, [paint(1, None), call("delete"), compare(1)], "lost-write", [0, 1, 2]),
]

# A name, the checker, the history, and how many of its reads are stale.
GOOD = [
    ("lands late", check_registers, [write(1, **TIMEOUT), write(2), saw(2), peek(2), final(1)], 0),
    ("never lands", check_registers, [write(1), swap(1, 2, **TIMEOUT), final(1)], 0),
    ("stale value", check_registers, [write(1), peek(None), write(2), peek(1), peek(2), final(2)], 2),
    (
        "skipped number",
        check_counters,
        [increment(**TIMEOUT), increment(1), peek(0), increment(3), final(3)],
        1,
    ),
    ("late add", check_sets, [add(1, **TIMEOUT), add(2), peek([]), peek([2]), saw([2]), final([1, 2])], 1),
    (
        "open transfers",
        check_transfers,
        [pay(1), pay(2, **TIMEOUT), pay(3, **TIMEOUT), statement(80, 120, 1, 3)],
        0,
    ),
    (
        "stale cart",
        check_carts,
        [add(1), peek([]), remove(1, True), peek([1]), peek([]), *settled([], [])],
        2,
    ),
    ("open remove", check_carts, [add(1), remove(1, **TIMEOUT), peek([]), *settled([], [])], 0),
    ("blind remove", check_carts, [add(1), remove(1, False), *settled([1], [1])], 0),
    ("union", partial(check_carts, removals_last=False), [add(1), remove(1, True), *settled([1], [1])], 0),
    (
        "lagging row",
        check_index,
        [paint(1, "red"), paint(2, None), peek([["k", 1]], key="red"), compare(2)],
        1,
    ),
    ("late delete", check_index, [call("delete", **TIMEOUT), paint(1, "red"), compare()], 0),
]


def cases(table):
    return [pytest.param(*rest, id=name) for name, *rest in table]


@pytest.mark.parametrize(("checker", "calls", "kind", "proof"), cases(BAD))
def test_a_bad_history_fails_with_its_proof(checker, calls, kind, proof):
    result = judged(checker, *calls)
    assert result.verdict == "failed"
    assert proofs(result)[kind] == proof


@pytest.mark.parametrize(("checker", "calls", "stale_reads"), cases(GOOD))
def test_a_good_history_passes_but_only_with_its_final_reads(checker, calls, stale_reads):
    result = judged(checker, *calls)
    assert (result.verdict, result.stale_reads, result.lost) == ("passed", stale_reads, ())
    assert judged(checker, *(one for one in calls if not one.is_final)).verdict == "unknown"
    assert judge(checker, history(*calls), time_limit_s=0, min_acknowledged=1).verdict == "unknown"


def test_too_little_traffic_is_unknown():
    result = judge(check_sets, history(add(1), final([1])))
    assert result.verdict == "unknown"
    assert "1 of the 100" in result.reason
    assert judge(check_sets, [], min_acknowledged=0).verdict == "unknown"


def test_replicas_that_had_no_time_to_settle_are_not_blamed():
    reads = [final([], "peek", at=(moment_s, moment_s)) for moment_s in (2, 3)]
    assert judged(check_convergence, add(1), *reads).verdict == "unknown"


def test_every_lost_write_is_listed_but_few_are_proved():
    report = judged(check_sets, *map(add, range(20)), final([0])).to_json()
    assert [lost["value"] for lost in report["lost_writes"]] == list(range(1, 20))
    assert report["reason"] == "Lost 19 of 20 acknowledged writes."
    assert len(report["violations"]) == 3
    assert [step["text"] for step in report["violations"][0]["proof"]] == ["k: add 1 → ok", "k: read → [0]"]


def test_a_saved_history_comes_back():
    operations = history(swap(1, 2, **TIMEOUT), final(1, zone="a"))
    assert [Operation.from_json(one.to_json()) for one in operations] == operations
