"""The keys of a request that was refused as invalid, so that a search for an item still finds it.

It has no plans, and nothing in it has been checked. Only a table's definition tells a key from a value.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, TypeAlias

from storeengine.errors import RequestError
from storeengine.items.schema import Table
from storeengine.items.types import Item
from storeengine.items.values import parse_value

TableNamed: TypeAlias = Callable[[str], Table | None]

_SINGLE = ("GetItem", "PutItem", "UpdateItem", "DeleteItem")
_MAX_ENTRIES = 100
_MAX_VALUE_CHARACTERS = 4000


def refused_keys(operation: str, request: Any, table_named: TableNamed) -> list[tuple[str, Item]]:
    """Each with its table. A key lacks the attributes that were missing or unreadable."""
    keys = []
    for reference, entry in islice(_entries(operation, _map(request)), _MAX_ENTRIES):
        # A table may be named by its ARN.
        table = table_named(reference.rpartition("/")[2]) if isinstance(reference, str) else None
        if table and (key := _key_in(_map(entry.get("Key") or entry.get("Item")), table)):
            keys.append((table.name, key))
    return keys


def _entries(operation: str, request: dict[str, Any]) -> Iterator[tuple[Any, dict[str, Any]]]:
    """How each names its table, and what holds its `Key` or `Item`."""
    if operation in _SINGLE:
        yield request.get("TableName"), request
    elif operation in ("TransactGetItems", "TransactWriteItems"):
        yield from ((entry.get("TableName"), entry) for entry in _unwrapped(request.get("TransactItems")))
    elif operation == "BatchGetItem":
        for reference, gets in _map(request.get("RequestItems")).items():
            yield from ((reference, {"Key": key}) for key in _list(_map(gets).get("Keys")))
    elif operation == "BatchWriteItem":
        for reference, writes in _map(request.get("RequestItems")).items():
            yield from ((reference, entry) for entry in _unwrapped(writes))


def _key_in(item: dict[str, Any], table: Table) -> Item:
    key = {}
    for attribute in table.definition.keys.attributes:
        for kind in "SNB":
            text = _map(item.get(attribute.name)).get(kind)
            if isinstance(text, str) and len(text) <= _MAX_VALUE_CHARACTERS:
                with suppress(RequestError):
                    key[attribute.name] = parse_value({kind: text})
    return key


def _unwrapped(entries: Any) -> Iterator[dict[str, Any]]:
    """The insides of entries such as `{"Put": {...}}`."""
    return (_map(inside) for entry in _list(entries) for inside in _map(entry).values())


def _map(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
