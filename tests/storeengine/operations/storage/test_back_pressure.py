import pytest

from storeengine.errors import IndexBehindError, ThrottledError
from tests.support.dynamodb import index, key, table_request


async def test_an_index_that_is_behind_throttles_writes_by_its_arn(backend, call):
    await call("CreateTable", **table_request("fed", pk="S", GlobalSecondaryIndexes=[index("slow", g="S")]))
    backend.failures[b"a"] = IndexBehindError("slow")
    with pytest.raises(ThrottledError) as refusal:
        await call("PutItem", TableName="fed", Item=key("a"))
    [reason] = refusal.value.fields["throttlingReasons"]
    assert reason["resource"].endswith(":table/fed/index/slow")
