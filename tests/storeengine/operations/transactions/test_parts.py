"""Transactions against a cache of tables that is out of date."""

from dataclasses import replace

import pytest

from storeengine.errors import SerializationError, TransactionCancelledError
from tests.support.dynamodb import key, table_request


@pytest.fixture(autouse=True)
def _transacts(backend):
    async def transact(parts, token):
        return [await backend.change(part.table, part.key, part.decide) for part in parts]

    backend.transact = transact


async def make_again(backend, call, **key_types):
    cached = dict(backend.cached)
    del backend.tables["simple"], backend.cached["simple"]
    await call("CreateTable", **table_request("simple", **key_types))
    backend.cached = cached


PUT = [{"Put": {"TableName": "simple", "Item": key("a")}}]


async def test_transaction_follows_a_table_that_was_made_again(backend, call):
    await make_again(backend, call, pk="S")
    await call("TransactWriteItems", TransactItems=PUT)
    assert await call("GetItem", TableName="simple", Key=key("a")) == {"Item": key("a")}


async def test_transaction_is_checked_against_the_new_tables_keys(backend, call):
    await make_again(backend, call, pk="N")
    with pytest.raises(TransactionCancelledError, match="ValidationError"):
        await call("TransactWriteItems", TransactItems=PUT)


async def test_request_too_deep_to_digest_is_refused(call):
    unknown = []
    for _ in range(500):
        unknown = [unknown]
    with pytest.raises(SerializationError):
        await call("TransactWriteItems", TransactItems=PUT, ClientRequestToken="token", Unknown=unknown)


async def test_transaction_never_mixes_tables_of_before_and_after_a_reset(backend, call):
    used = []

    async def transact(parts, token):
        used.append([part.table.resets for part in parts])
        return [await backend.change(part.table, part.key, part.decide) for part in parts]

    backend.transact = transact
    await call("CreateTable", **table_request("other", pk="S"))
    backend.cached["simple"] = backend.tables["simple"]
    backend.tables = {name: replace(table, resets=1) for name, table in backend.tables.items()}
    backend.cached["other"] = backend.tables["other"]
    await call("TransactWriteItems", TransactItems=[*PUT, {"Put": {"TableName": "other", "Item": key("a")}}])
    assert used == [[1, 1]]
