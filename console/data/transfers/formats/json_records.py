"""From one object in a JSON file to an item.

A key is a scalar, so an object whose partition key is itself an object is in DynamoDB's JSON.
"""

from typing import Any

from console.data.transfers.formats.plain import from_plain
from console.data.transfers.formats.rows import folded
from storeengine.errors import ValidationError
from storeengine.items.schema import KeySchema
from storeengine.items.types import Document
from storeengine.items.values import MAX_LEVELS, TYPES

# What AWS's exports and requests put around an item, and what they put beside it.
_WRAPPERS = ("putrequest", "item", "newimage")
_BESIDE = frozenset({"metadata", "keys", "oldimage", "tablename", "consumedcapacity"})
_WRAPPER_NAMES = _BESIDE | {*_WRAPPERS, "deleterequest"}
_TYPE_NAMES = {kind.lower(): kind for kind in TYPES} | {"nullvalue": "NULL"}


def item_of(record: Any, keys: KeySchema) -> tuple[Document, bool]:
    """The item, and whether the record spelled out its types."""
    if not isinstance(record, dict):
        raise ValidationError("An item must be a JSON object.")
    record = bare_item(record, keys)
    key = record.get(keys.partition.name)
    if _is_typed(key) or (key is None and record and all(map(_is_typed, record.values()))):
        if key is None or key.keys() <= TYPES:
            return record, True
        return {name: _in_capitals(value, 1) for name, value in record.items()}, True
    item = {name: from_plain(plain) for name, plain in record.items()}
    for attribute in keys.attributes:
        if attribute.type == "B" and isinstance(record.get(attribute.name), str):
            item[attribute.name] = {"B": record[attribute.name]}
    return item, False


def bare_item(record: Document, keys: KeySchema) -> Document:
    """Without what an export or a request puts around it, and with its keys spelled as the table's are."""
    return _with_key_names(_unwrapped(record, keys.partition.name), keys)


def _unwrapped(record: Document, key_name: str) -> Document:
    while record and all(name.lower() in _WRAPPER_NAMES for name in record):
        key = record.get(key_name, {})
        if not isinstance(key, dict) or any(isinstance(content, str) for content in key.values()):
            break  # The table's key only happens to have a wrapper's name.
        members = {name.lower(): member for name, member in record.items()}
        inner = next((members[name] for name in _WRAPPERS if name in members), None)
        if inner is None and ("deleterequest" in members or "keys" in members):
            raise ValidationError("This row deletes an item, and an import only puts items.")
        if not isinstance(inner, dict):
            break
        record = inner
    return record


def _with_key_names(record: Document, keys: KeySchema) -> Document:
    for attribute in keys.attributes:
        if attribute.name not in record:
            alike = [name for name in record if folded(name) == folded(attribute.name)]
            if len(alike) == 1 and all(alike[0] != key.name for key in keys.attributes):
                record[attribute.name] = record.pop(alike[0])
    return record


def _is_typed(value: Any) -> bool:
    return isinstance(value, dict) and len(value) == 1 and next(iter(value)).lower() in _TYPE_NAMES


def _in_capitals(value: Any, level: int) -> Any:
    """Data Pipeline and some SDKs write `s` and `bOOL`. What is malformed is left for validation."""
    if level > MAX_LEVELS or not _is_typed(value):
        return value
    [(name, content)] = value.items()
    kind = _TYPE_NAMES[name.lower()]
    if kind == "M" and isinstance(content, dict):
        content = {name: _in_capitals(member, level + 1) for name, member in content.items()}
    elif kind == "L" and isinstance(content, list):
        content = [_in_capitals(element, level + 1) for element in content]
    return {kind: content}
