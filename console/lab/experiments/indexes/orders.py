"""The scratch tables of orders, and the requests that all three measurements make of them."""

from storeengine.items.sizes import item_size
from storeengine.items.types import Document, Item

PROJECTIONS: dict[str, Document] = {
    "keys": {"ProjectionType": "KEYS_ONLY"},
    "price": {"ProjectionType": "INCLUDE", "NonKeyAttributes": ["price"]},
    "all": {"ProjectionType": "ALL"},
}
LOCAL, GLOBAL = "local", "global"


def index_name(kind: str, projection: str = "all") -> str:
    return f"{kind}-{projection}"


def index(kind: str, projection: str = "all") -> Document:
    """Every index has the same keys, so only its kind and its projection can make a difference."""
    return {
        "IndexName": index_name(kind, projection),
        "KeySchema": _keys("placed"),
        "Projection": PROJECTIONS[projection],
    }


def table(**members: object) -> Document:
    types = {"customer": "S", "id": "N", "placed": "N"}
    return {
        "KeySchema": _keys("id"),
        "AttributeDefinitions": [{"AttributeName": name, "AttributeType": types[name]} for name in types],
        **members,
    }


def with_every_index() -> Document:
    return table(
        LocalSecondaryIndexes=[index(LOCAL, projection) for projection in PROJECTIONS],
        GlobalSecondaryIndexes=[index(GLOBAL, projection) for projection in PROJECTIONS],
    )


def order(customer: str, number: int, size_kb: int, filler: str = "x") -> Item:
    bare: Item = {
        "customer": {"S": customer},
        "id": {"N": str(number)},
        "placed": {"N": str(number)},
        "price": {"N": "25"},
        "notes": {"S": ""},
    }
    # The room that is left keeps an index entry, with its overhead, within the same number of units.
    return bare | {"notes": {"S": filler * (size_kb * 1024 - 128 - item_size(bare))}}


def query(table_name: str, index_name: str, customer: str, **members: object) -> Document:
    return {
        "TableName": table_name,
        "IndexName": index_name,
        "KeyConditionExpression": "customer = :customer",
        "ExpressionAttributeValues": {":customer": {"S": customer}},
        **members,
    }


def _keys(sort: str) -> list[Document]:
    return [{"AttributeName": "customer", "KeyType": "HASH"}, {"AttributeName": sort, "KeyType": "RANGE"}]
