"""The demo's leaderless table: a few shopping carts, one of them changed from two zones at once."""

from itertools import cycle
from typing import Any

from console.cluster import runtime
from console.cluster.catalog.tables.models import CatalogEntry
from console.data.tables.leaderless_items import LeaderlessItems
from storeengine.items.types import Document

TABLE_NAME = "Carts"

_CARTS = {
    "ada": ["Kettle"],
    "bruno": ["Desk lamp", "Notebook"],
    "chen": ["Headphones"],
    "dara": ["Backpack", "Water bottle", "Compass"],
}
_SHARED_CART = "ada"
_ADDITIONS = {"phone": "Green tea", "laptop": "Teapot"}


def create(dynamodb: Any, node_count: int) -> str | None:
    """Make and fill the table, unless the name is taken. Returns its id."""
    if CatalogEntry.objects.filter(name=TABLE_NAME).exists():
        return None
    n = min(3, node_count)
    settings = {"mode": "leaderless", "n": n, "r": n // 2 + 1, "w": n // 2 + 1}
    reply = dynamodb.create_table(
        TableName=TABLE_NAME,
        KeySchema=[{"AttributeName": "Customer", "KeyType": "HASH"}],
        AttributeDefinitions=[{"AttributeName": "Customer", "AttributeType": "S"}],
        BillingMode="PAY_PER_REQUEST",
        Tags=[{"Key": f"ringside:{name}", "Value": str(value)} for name, value in settings.items()],
    )
    for customer, articles in _CARTS.items():
        dynamodb.put_item(TableName=TABLE_NAME, Item=_cart(customer, articles, "laptop"))
    return str(reply["TableDescription"]["TableId"])


def make_conflict(table_uuid: str) -> None:
    """Two devices read the same cart, and each adds an article to it."""
    if not CatalogEntry.objects.filter(name=TABLE_NAME, uuid=table_uuid).exists():
        return
    articles = _CARTS[_SHARED_CART]
    read = LeaderlessItems(TABLE_NAME, None).get({"Key": {"Customer": {"S": _SHARED_CART}}})
    # A job may run twice, or late.
    if read["versions"] != [{"Item": _cart(_SHARED_CART, articles, "laptop")}]:
        return
    for (device, article), zone in zip(_ADDITIONS.items(), cycle(runtime.zones())):
        cart = _cart(_SHARED_CART, [*articles, article], device)
        LeaderlessItems(TABLE_NAME, zone).put({"Item": cart}, read["context"])


def _cart(customer: str, articles: list[str], device: str) -> Document:
    return {"Customer": {"S": customer}, "Articles": {"SS": articles}, "Device": {"S": device}}
