import time
from dataclasses import replace

import pytest

from storeengine.errors import TransactionConflictError, UnavailableError
from storeengine.items.keys import ItemKey
from storeengine.operations.storage.expiry import delete_expired
from tests.support.dynamodb import key


@pytest.fixture
async def expiring(backend, call):
    """The table `simple` with a TTL, and the keys of its expired items a and b."""
    table = backend.tables["simple"]
    table = backend.tables["simple"] = replace(table, definition=replace(table.definition, ttl_attribute="t"))
    for name in "ab":
        await call("PutItem", TableName="simple", Item=key(name) | {"t": {"N": str(int(time.time()) - 5)}})
    return table, [ItemKey(b"a"), ItemKey(b"b")]


def left(backend, table):
    return [partition for partition, _ in backend.rows[table.id]]


async def test_item_that_was_renewed_after_it_was_found_is_kept(backend, call, expiring):
    await call("PutItem", TableName="simple", Item=key("a") | {"t": {"N": str(int(time.time()) + 60)}})
    await delete_expired(backend, *expiring)
    assert left(backend, expiring[0]) == [b"a"]


async def test_item_that_a_transaction_holds_is_left_for_later(backend, expiring):
    backend.failures[b"a"] = TransactionConflictError()
    await delete_expired(backend, *expiring)
    assert left(backend, expiring[0]) == [b"a"]


async def test_one_failed_delete_does_not_stop_the_others(backend, expiring):
    backend.failures[b"a"] = UnavailableError("No leader")
    with pytest.raises(UnavailableError):
        await delete_expired(backend, *expiring)
    assert left(backend, expiring[0]) == [b"a"]
