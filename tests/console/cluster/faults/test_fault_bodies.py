import json
import random

import pytest

from console.cluster.fault_kinds import KINDS, describe
from console.cluster.faults.bodies import validate
from storeengine.faults.rules import FaultError

KEY = {"id": {"S": "a"}}


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({"kind": "crash", "node": "n1"}, "crash of n1"),
        ({"kind": "freeze", "process": "control"}, "freeze of the control database"),
        ({"kind": "flap", "zone": "a"}, "flap of zone a (every 4 s)"),
        ({"kind": "split", "nodes": ["n1", "n2", "n1"]}, "split of n1, n2"),
        ({"kind": "cut", "from_zone": "a", "node": "n2"}, "cut from zone a to n2"),
        ({"kind": "delay", "delay_ms": 20.0}, "delay of every node (20 ms)"),
        ({"kind": "lose-replies", "probability": 0.25}, "lose-replies fault on every node (25% of calls)"),
        (
            {"kind": "error", "table": "orders", "operations": "writes", "key": KEY, "count": 2},
            "error fault on writes of one key of table orders (count 2)",
        ),
        ({"kind": "unprocessed", "entries": 2}, "unprocessed fault on every table (2 of each batch)"),
        (
            {"kind": "short-page", "pattern": "0123456789abcdef", "skip": 2, "calls": 1},
            "short-page fault on every table (1 to a page, pattern 0123456789abcdef, skip 2, calls 1)",
        ),
        ({"kind": "reorder", "delay_ms": 500}, "reorder fault on every queue (500 ms)"),
    ],
)
def test_a_good_body_is_completed_and_described(body, words):
    checked = validate({**body, "seconds": 5})
    assert describe(checked) == words
    assert validate(checked) == checked


@pytest.mark.parametrize(
    ("body", "field", "cause"),
    [
        ({"kind": "crash"}, "node", "target is required"),
        ({"kind": "crash", "node": "n1", "zone": "a"}, "zone", "only one target"),
        ({"kind": "crash", "process": "web"}, "process", "one of api"),
        ({"kind": "wipe", "process": "control"}, "process", "takes no `process`"),
        ({"kind": "wipe", "node": "n1", "force": "no"}, "force", "true or false"),
        ({"kind": "crash", "node": "n1", "seconds": True}, "seconds", "a number"),
        ({"kind": "crash", "node": "n1", "seconds": float("nan")}, "seconds", "at most"),
        ({"kind": "slow", "node": "n1"}, "delay_ms", "required"),
        ({"kind": "slow", "node": "n1", "delay_ms": 1.5}, "delay_ms", "whole"),
        ({"kind": "flap", "node": "n1", "period_s": 0}, "period_s", "at least 1"),
        ({"kind": "split", "nodes": []}, "nodes", "a list"),
        ({"kind": "cut", "from_zone": "a", "zone": "a"}, "from_zone", "itself"),
        ({"kind": "error", "count": 1, "probability": 0.5}, "count", "either"),
        ({"kind": "error", "key": KEY}, "key", "needs its `table`"),
        ({"kind": "error", "table": "t", "key": {"id": "a"}}, "key", "JSON"),
        ({"kind": "error", "table": "t", "key": {"id": {"S": "\0"}}}, "key", "Null"),
        ({"kind": "error", "operations": ["Put"]}, "operations", "no operation"),
        ({"kind": "unprocessed", "entries": 1, "operations": "GetItem"}, "operations", "cannot act"),
    ],
)
def test_a_bad_body_is_refused_with_its_cause(body, field, cause):
    with pytest.raises(FaultError, match=cause) as refusal:
        validate({"seconds": 5, **body})
    assert refusal.value.field == field


def test_any_body_is_refused_or_can_be_stored():
    chance = random.Random(1)
    values = [None, True, 0, 1, 10**400, float("inf"), "a", "\ud800", [], ["reads"], [[]], {}, KEY, {"a": {}}]
    accepted = 0
    for kind in [*KINDS.values()] * 300:
        names = chance.sample(list(kind.fields), chance.randint(1, 2))
        try:
            body = validate(
                {"kind": kind.name, "seconds": 1} | {name: chance.choice(values) for name in names}
            )
        except FaultError as error:
            error.message.encode()
        else:
            json.dumps([body, describe(body)], allow_nan=False, ensure_ascii=False).encode()
            accepted += 1
    assert accepted > 50
