"""Primary keys: checked against a table's schema, and turned into the bytes that storage orders by."""

from collections.abc import Collection

from storeengine.errors import KeyMismatchError, ValidationError
from storeengine.items.keys import MAX_PARTITION_KEY_BYTES, MAX_SORT_KEY_BYTES, ItemKey, key_bytes
from storeengine.items.schema import KeyAttribute, KeySchema
from storeengine.items.types import Item, Value
from storeengine.items.values import type_of
from storeengine.operations.requests.parameters import INVALID, NOT_VALID


def exact_key(schema: KeySchema, key: Item) -> ItemKey:
    """The key that a `Key` parameter names. It must hold the key attributes and nothing else."""
    check_key_shape(schema.attributes, key)
    return _encode(schema, key)


def check_key_shape(attributes: Collection[KeyAttribute], key: Item) -> None:
    if len(key) != len(attributes) or any(each.type not in key.get(each.name, ()) for each in attributes):
        raise KeyMismatchError("The provided key element does not match the schema")


def key_of_item(schema: KeySchema, item: Item) -> ItemKey:
    for attribute in schema.attributes:
        value = item.get(attribute.name)
        if value is None:
            raise KeyMismatchError(f"{INVALID}Missing the key {attribute.name} in the item")
        if attribute.type not in value:
            raise KeyMismatchError(
                f"{INVALID}Type mismatch for key {attribute.name} "
                f"expected: {attribute.type} actual: {type_of(value)}"
            )
    return _encode(schema, item)


def key_attributes(schema: KeySchema, item: Item) -> Item:
    return {attribute.name: item[attribute.name] for attribute in schema.attributes}


def partition_bytes(attribute: KeyAttribute, value: Value) -> bytes:
    encoded = _not_empty(attribute, value)
    if len(encoded) > MAX_PARTITION_KEY_BYTES:
        # The missing space is DynamoDB's.
        raise KeyMismatchError(
            f"{INVALID}Size of hashkey has exceeded the maximum size limit of{MAX_PARTITION_KEY_BYTES} bytes"
        )
    return encoded


def sort_bytes(attribute: KeyAttribute, value: Value) -> bytes:
    encoded = _not_empty(attribute, value)
    if len(encoded) > MAX_SORT_KEY_BYTES:
        raise KeyMismatchError(
            f"{INVALID}Aggregated size of all range keys has exceeded the size limit of "
            f"{MAX_SORT_KEY_BYTES} bytes"
        )
    return encoded


def empty_key_fault(attribute: KeyAttribute) -> str:
    kind = "string" if attribute.type == "S" else "binary"
    return f"The AttributeValue for a key attribute cannot contain an empty {kind} value."


def _encode(schema: KeySchema, item: Item) -> ItemKey:
    partition = partition_bytes(schema.partition, item[schema.partition.name])
    if schema.sort is None:
        return ItemKey(partition)
    return ItemKey(partition, sort_bytes(schema.sort, item[schema.sort.name]))


def _not_empty(attribute: KeyAttribute, value: Value) -> bytes:
    if encoded := key_bytes(value):
        return encoded
    raise ValidationError(f"{NOT_VALID}{empty_key_fault(attribute)} Key: {attribute.name}")
