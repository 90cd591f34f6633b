"""A backfill is usually over before a test could look, so its progress is set here by hand."""

import json

from console.cluster.catalog.tables.models import Backfill, CatalogEntry
from console.data.tables import directory, indexes
from storeengine.items.schema import Index, IndexKeys, KeyAttribute, KeySchema, TableDefinition

KEY = KeyAttribute("id", "S")
DESCRIPTION = {
    "TableName": "orders",
    "TableStatus": "ACTIVE",
    "ItemCount": 900,
    "AttributeDefinitions": [],
    "GlobalSecondaryIndexes": [{"IndexName": "new", "IndexStatus": "CREATING", "KeySchema": []}],
}


def test_progress_is_that_of_the_indexs_own_backfill(db, monkeypatch):
    building = Index("new", serial=2, is_global=True, keys=IndexKeys((KEY,)), state="building")
    definition = TableDefinition("orders", KeySchema(KEY), indexes=(building,))
    entry = CatalogEntry.objects.create(name="orders", definition=json.dumps(definition.to_document()))
    monkeypatch.setattr(directory, "describe", lambda name: DESCRIPTION)
    Backfill.objects.create(table=entry, serial=1, range_id=30, rows_seen=800)
    unstarted = {"items_seen": 0, "items": 900, "ranges_done": 0, "ranges": 32}
    assert indexes.describe("orders", "new")["backfill"] == unstarted

    Backfill.objects.create(table=entry, serial=2, range_id=8, rows_seen=230)
    assert indexes.describe("orders", "new")["backfill"] == {**unstarted, "items_seen": 230, "ranges_done": 8}
