import asyncio
from dataclasses import replace

import pytest

from console.data.transfers.puts import Put, attempt_all
from storeengine.errors import ResourceNotFoundError
from storeengine.operations.plans.writes import PutSpec
from tests.support.item_files import TABLE
from tests.support.memory import MemoryBackend


@pytest.fixture(params=[{"id": 1, "uuid": "another"}, {"resets": 1, "version": 1000}], ids=["anew", "kept"])
def replaced(request):
    """A backend whose cache has a table from before a reset, and that table before and after."""
    backend = MemoryBackend()
    old = backend.cached[TABLE.name] = asyncio.run(backend.create(TABLE))
    new = backend.tables[TABLE.name] = replace(old, **request.param)
    backend.rows[new.id] = {}
    return backend, old, new


def put_into(backend, table):
    plan = PutSpec.of(table.name, {"id": {"S": "a"}}).plan(table)
    put = Put(1, plan, "", may_have_landed=False, is_settled=False)
    return asyncio.run(attempt_all([put], False, backend))


def test_a_batch_under_way_does_not_reach_the_table_that_a_reset_brings(replaced):
    backend, old, new = replaced
    assert isinstance(put_into(backend, old), ResourceNotFoundError)
    assert backend.rows[new.id] == {}


def test_an_old_cache_does_not_fail_an_import_into_the_new_table(replaced):
    backend, _, new = replaced
    assert put_into(backend, new) is None
    assert len(backend.rows[new.id]) == 1
