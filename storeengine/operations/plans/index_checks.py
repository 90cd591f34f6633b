"""What a table's indexes ask of an item that is written."""

from collections.abc import Collection

from storeengine.errors import KeyMismatchError, ValidationError
from storeengine.items.indexes import index_key, projected_names
from storeengine.items.keys import MAX_PARTITION_KEY_BYTES, MAX_SORT_KEY_BYTES, key_bytes
from storeengine.items.schema import Index, KeyAttribute, TableDefinition
from storeengine.items.sizes import item_size
from storeengine.items.types import Item, Value
from storeengine.items.values import type_of
from storeengine.operations.requests.keys import empty_key_fault
from storeengine.operations.requests.parameters import INVALID, NOT_VALID


def check_index_keys(definition: TableDefinition, item: Item, updated: Collection[str] | None = None) -> None:
    """Refuse values that cannot be index keys. A missing one only keeps the item out of the index.

    An update answers only for the attributes that it `updated`, so an item that is older than an index,
    and does not fit it, can still be changed.
    """
    for index in definition.live_indexes:
        for attributes, max_bytes in (
            (index.keys.partition, MAX_PARTITION_KEY_BYTES),
            (index.keys.sort, MAX_SORT_KEY_BYTES),
        ):
            present = [attribute for attribute in attributes if attribute.name in item]
            written = [attribute for attribute in present if updated is None or attribute.name in updated]
            if not written:
                continue
            for attribute in written:
                _check_value(index, attribute, item[attribute.name], by_update=updated is not None)
            size = sum(len(key_bytes(item[each.name])) for each in present if each.type in item[each.name])
            if size > max_bytes:
                raise KeyMismatchError(
                    f"{INVALID}Size limit exceeded for Index Key {written[-1].name} "
                    f"Actual Size: {size} bytes Max Size: {max_bytes} bytes IndexName: {index.name}"
                )


def local_entries_size(definition: TableDefinition, item: Item, size: int) -> int:
    """The bytes that an item of this `size` takes up in the local indexes."""
    total = 0
    for index in definition.local_indexes:
        if index_key(definition.keys, index, item) is not None:
            names = projected_names(definition.keys, index)
            total += size if names is None else item_size({name: item[name] for name in names & item.keys()})
    return total


def _check_value(index: Index, attribute: KeyAttribute, value: Value, *, by_update: bool) -> None:
    if attribute.type not in value:
        raise KeyMismatchError(
            f"{INVALID}Type mismatch for Index Key {attribute.name} Expected: {attribute.type} "
            f"Actual: {type_of(value)} IndexName: {index.name}"
        )
    if value[attribute.type]:
        return
    if by_update:
        raise ValidationError(
            f"{NOT_VALID}The update expression attempted to update a secondary index key to a value that "
            f"is not supported. {empty_key_fault(attribute)}"
        )
    raise ValidationError(
        f"{NOT_VALID}A value specified for a secondary index key is not supported. "
        f"{empty_key_fault(attribute)} IndexName: {index.name}, IndexKey: {attribute.name}"
    )
