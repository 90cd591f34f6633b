import time
from dataclasses import replace
from types import SimpleNamespace

from console.data.tables import expiry
from storeengine.operations.storage import expiry as steps
from tests.support.dynamodb import table_request
from tests.support.memory import MemoryBackend


async def test_workers_that_never_last_a_whole_pass_still_reach_the_last_items(monkeypatch):
    backend = MemoryBackend()
    await backend.operations.call("CreateTable", table_request("large", pk="B"))
    table = backend.tables["large"]
    table = backend.tables["large"] = replace(table, definition=replace(table.definition, ttl_attribute="t"))
    # This store scans in the order of keys. Only the last item has expired.
    for name, expires_at in (
        ("AA==", 2e9 + time.time()),
        ("QA==", 2e9 + time.time()),
        ("/w==", time.time() - 5),
    ):
        item = {"pk": {"B": name}, "t": {"N": str(int(expires_at))}}
        await backend.operations.call("PutItem", {"TableName": "large", "Item": item})
    monkeypatch.setattr(steps, "STEP_ITEMS", 1)

    for _ in range(100):
        await expiry._take_turn(SimpleNamespace(stores=backend, catalog=backend), table, expiry._Pass())

    assert [partition for partition, _ in backend.rows[table.id]] == [b"\0", b"@"]
