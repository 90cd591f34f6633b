import pytest

from storeengine.errors import OutcomeUnknownError, UnavailableError
from tests.support.dynamodb import key, puts


async def test_unavailable_writes_are_unprocessed_and_free(backend, call):
    backend.failures = dict.fromkeys((b"b", b"c"), UnavailableError("down"))
    failing = [*puts(key("b")), {"DeleteRequest": {"Key": key("c")}}]
    writes = {"simple": puts(key("a")) + failing}
    assert await call("BatchWriteItem", RequestItems=writes, ReturnConsumedCapacity="TOTAL") == {
        "UnprocessedItems": {"simple": failing},
        "ConsumedCapacity": [{"TableName": "simple", "CapacityUnits": 1}],
    }


async def test_unprocessed_keys_can_be_sent_again(backend, call):
    await call("PutItem", TableName="simple", Item=key("b") | {"v": {"N": "1"}})
    backend.failures[b"b"] = UnavailableError("down")
    view = {"ConsistentRead": True, "ProjectionExpression": "#v", "ExpressionAttributeNames": {"#v": "v"}}
    first = await call("BatchGetItem", RequestItems={"simple": {"Keys": [key("a"), key("b")], **view}})
    assert first == {"Responses": {"simple": []}, "UnprocessedKeys": {"simple": {"Keys": [key("b")], **view}}}
    backend.failures.clear()
    second = await call("BatchGetItem", RequestItems=first["UnprocessedKeys"])
    assert second["Responses"] == {"simple": [{"v": {"N": "1"}}]}


async def test_batch_in_which_all_fail_is_an_error(backend, call):
    backend.failures = dict.fromkeys((b"a", b"b"), UnavailableError("down"))
    with pytest.raises(UnavailableError):
        await call("BatchWriteItem", RequestItems={"simple": puts(key("a"), key("b"))})


async def test_unknown_outcome_is_never_reported_as_unprocessed(backend, call):
    backend.failures = {b"a": UnavailableError("down"), b"b": OutcomeUnknownError("timed out")}
    with pytest.raises(OutcomeUnknownError):
        await call("BatchWriteItem", RequestItems={"simple": puts(key("a"), key("b"), key("c"))})


async def test_reply_stops_at_16_mb(call):
    keys = [key(str(number)) for number in range(60)]
    for each in keys:
        await call("PutItem", TableName="simple", Item=each | {"v": {"S": "x" * 300 * 1024}})
    reply = await call(
        "BatchGetItem", RequestItems={"simple": {"Keys": keys}}, ReturnConsumedCapacity="TOTAL"
    )
    assert len(reply["Responses"]["simple"]) == 52
    assert reply["ConsumedCapacity"][0]["CapacityUnits"] == 52 * 38
    assert reply["UnprocessedKeys"] == {"simple": {"Keys": keys[52:]}}
