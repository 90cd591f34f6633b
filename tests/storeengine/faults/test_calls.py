"""`pattern`, `skip` and `calls`."""

from random import Random

import orjson
import pytest

from console.traffic.model.aims import aims_of_request
from storeengine.faults import calls
from tests.support.dynamodb import key, table_request
from tests.support.endpoint import LIST
from tests.support.stage import Stage


@pytest.fixture
async def stage():
    stage = Stage()
    await stage.ok("CreateTable", **table_request("orders", pk="S", sk="N"))
    return stage


async def is_hit(stage, invocation):
    headers = LIST | {"X-Amz-Target": "DynamoDB_20120810.PutItem", "amz-sdk-invocation-id": str(invocation)}
    body = orjson.dumps({"TableName": "orders", "Item": key("a", 1)})
    return bool((await stage.endpoint.request(body, headers=headers)).code)


@pytest.mark.parametrize("seed", range(3))
async def test_every_attempt_of_the_chosen_calls_is_hit_and_no_other(stage, seed, monkeypatch):
    monkeypatch.setattr(calls, "_MAX_REMEMBERED", 5)
    attempts = list(range(30)) * 3
    Random(seed).shuffle(attempts)
    chosen = list(dict.fromkeys(attempts))[2:5]
    stage.set("error", skip=2, calls=3)
    assert [await is_hit(stage, one) for one in attempts] == [one in chosen for one in attempts]


async def test_without_ids_a_copy_of_a_failed_request_is_its_retry_for_a_while(stage):
    stage.set("error", calls=2)
    for _ in range(calls.MAX_UNNAMED_ATTEMPTS):
        assert [bool(await stage.put(name)) for name in "abc"] == [True, True, False]
    assert await stage.put("a") == ""


async def test_without_ids_a_copy_of_a_request_that_was_served_is_a_new_call(stage):
    await stage.put()
    stage.set("short-page", entries=1, calls=1)
    assert ["LastEvaluatedKey" in await stage.ok("Scan", TableName="orders") for _ in range(2)] == [
        True,
        False,
    ]


@pytest.mark.parametrize("kind", ["conflict", "error-after-write"])
async def test_a_request_that_the_kind_cannot_act_on_is_no_call(stage, kind):
    stage.set(kind, skip=1, calls=1)
    await stage.query("a")
    await stage.ok("ExecuteStatement", Statement="SELECT * FROM orders")
    assert [bool(await stage.put(name)) for name in "abc"] == [False, True, False]


async def test_only_the_calls_of_the_pattern_are_counted_and_hit(stage):
    seen = []
    stage.injector.patterns_of = lambda trace: seen.append(aims_of_request(trace)) or seen[-1]
    stage.set("error", pattern="0" * 16)
    guard = {"ConditionExpression": "attribute_not_exists(n)"}
    assert await stage.put(**guard) == ""
    stage.set("error", pattern=seen[0][0], skip=1, count=1)
    codes = [await stage.put(sort=sort, **members) for sort in range(3) for members in ({}, guard)]
    assert codes == ["", "", "", "InternalServerError", "", ""]
