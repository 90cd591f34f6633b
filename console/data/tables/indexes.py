"""Listing, adding and removing a table's indexes, for the pages and the REST API alike."""

from console.cluster.catalog.tables.models import Backfill
from console.data.tables import directory
from storeengine.errors import ResourceNotFoundError
from storeengine.items.types import Document
from storeengine.ring.tokens import RANGE_COUNT


def describe_all(table_name: str) -> list[Document]:
    """DynamoDB's descriptions, each with the types of its keys, `is_global` and `backfill`."""
    table = directory.describe(table_name)

    def completed(index: Document, *, is_global: bool) -> Document:
        keys = {key["AttributeName"] for key in index["KeySchema"]}
        types = [entry for entry in table["AttributeDefinitions"] if entry["AttributeName"] in keys]
        is_filling = index.get("IndexStatus") == "CREATING"
        return {
            # A local index has no status of its own.
            "IndexStatus": "CREATING" if table["TableStatus"] == "CREATING" else "ACTIVE",
            **index,
            "AttributeDefinitions": types,
            "is_global": is_global,
            "backfill": _backfill(table, index["IndexName"]) if is_filling else None,
        }

    return [
        *(completed(index, is_global=True) for index in table.get("GlobalSecondaryIndexes", [])),
        *(completed(index, is_global=False) for index in table.get("LocalSecondaryIndexes", [])),
    ]


def describe(table_name: str, index_name: str) -> Document:
    for index in describe_all(table_name):
        if index["IndexName"] == index_name:
            return index
    raise ResourceNotFoundError(f"The table {table_name} has no index named {index_name}.")


def add(table_name: str, index: Document) -> str:
    """Takes UpdateTable's Create action, with `AttributeDefinitions` among its members. Gives its name."""
    action = dict(index)
    types = action.pop("AttributeDefinitions", None)
    directory.update(
        table_name, {"AttributeDefinitions": types, "GlobalSecondaryIndexUpdates": [{"Create": action}]}
    )
    return str(action["IndexName"])


def remove(table_name: str, index_name: str) -> None:
    directory.update(table_name, {"GlobalSecondaryIndexUpdates": [{"Delete": {"IndexName": index_name}}]})


def _backfill(table: Document, index_name: str) -> Document:
    identity = directory.identify(table["TableName"])
    index = next((index for index in identity.definition.global_indexes if index.name == index_name), None)
    items = table.get("ItemCount")
    if index is not None and index.state == "active":
        # It was finished a moment ago, and its progress has gone.
        return {"items_seen": items or 0, "items": items, "ranges_done": RANGE_COUNT, "ranges": RANGE_COUNT}
    progress = Backfill.objects.filter(table__uuid=identity.uuid, serial=index.serial if index else 0)
    items_seen, ranges_done = progress.values_list("rows_seen", "range_id").first() or (0, 0)
    return {"items_seen": items_seen, "items": items, "ranges_done": ranges_done, "ranges": RANGE_COUNT}
