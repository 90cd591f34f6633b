"""UpdateTable's GlobalSecondaryIndexUpdates."""

from dataclasses import replace

from storeengine.errors import LimitExceededError, ResourceInUseError, ResourceNotFoundError, ValidationError
from storeengine.items.schema import Index, TableDefinition
from storeengine.items.types import Document
from storeengine.operations.requests.parameters import invalid
from storeengine.operations.requests.shapes import ListOf, Structure
from storeengine.operations.tables import indexes
from storeengine.operations.tables.key_schemas import KeyAttributes, attributes_in_use, parse_attributes
from storeengine.operations.tables.throughput import (
    CAPACITY,
    parse_throughput,
    unchanged_error,
    with_limits,
    with_throughput,
)

_ACTIONS = Structure(
    {
        "Update": Structure({"IndexName": indexes.INDEX_NAME, **CAPACITY}),
        "Create": indexes.GLOBAL_INDEX,
        "Delete": Structure({"IndexName": indexes.INDEX_NAME}),
    }
)

INDEX_UPDATES = ListOf(_ACTIONS, max_length=indexes.MAX_LISTED_INDEXES)


def check_index_updates(request: Document) -> None:
    for update in request.get("GlobalSecondaryIndexUpdates") or ():
        if all(update.get(kind) is None for kind in _ACTIONS.members):
            raise invalid(
                "One of GlobalSecondaryIndexUpdate.Update, GlobalSecondaryIndexUpdate.Create, "
                "GlobalSecondaryIndexUpdate.Delete must not be null"
            )
    names = [action["IndexName"] for action in _actions(request, *_ACTIONS.members)]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise invalid(
            "Only one global secondary index update per index is allowed simultaneously. "
            f"Index: {repeated[0]}"
        )
    for action in _actions(request, "Create"):
        if request.get("AttributeDefinitions") is None:
            raise invalid(f"AttributeDefinitions is not specified for index: {action['IndexName']}")
    for action in _actions(request, "Update"):
        if all(action.get(member) is None for member in CAPACITY):
            raise invalid(
                "One of ProvisionedThroughput, OnDemandThroughput or WarmThroughput must be specified for "
                f"index: {action['IndexName']}"
            )


def with_index_updates(table: TableDefinition, request: Document, now: float) -> TableDefinition:
    """`table` already has the billing mode that the request asks for."""
    attributes = _attributes(table, request)
    if len(_actions(request, "Create", "Delete")) > 1:
        raise _one_at_a_time()
    for action in _actions(request, "Update"):
        table = _replaced(table, _updated(_find(table, action), action, now))
    for action in _actions(request, "Delete"):
        index = _find(table, action)
        _check_others_settled(table, index)
        table = _replaced(table, replace(index, state="deleting"))
    for action in _actions(request, "Create"):
        table = _with_new_index(table, action, attributes)
    for index in table.global_indexes:
        indexes.check_billing(table, index)
    return table


def _actions(request: Document, *kinds: str) -> list[Document]:
    updates = request.get("GlobalSecondaryIndexUpdates") or ()
    return [update[kind] for update in updates for kind in kinds if update.get(kind) is not None]


def _attributes(table: TableDefinition, request: Document) -> KeyAttributes:
    """The request's definitions. As in DynamoDB, an attribute that is already a key keeps its type."""
    known = attributes_in_use(table.keys, table.live_indexes)
    requested = parse_attributes(request.get("AttributeDefinitions") or [])
    return {name: known.get(name, attribute) for name, attribute in requested.items()}


def _find(table: TableDefinition, action: Document) -> Index:
    name = action["IndexName"]
    index = next((index for index in table.indexes if index.name == name and index.is_global), None)
    if index is None:
        raise ResourceNotFoundError(f"Requested resource not found: Index {name} for table {table.name}")
    if index.state == "deleting":
        raise ResourceInUseError(
            "Attempt to change a resource which is still in use: Index is being deleted. "
            f"Table: {table.name} Index: {name}"
        )
    return index


def _updated(index: Index, action: Document, now: float) -> Index:
    if (wanted := parse_throughput(action, "index")) is not None:
        if wanted == index.throughput and action.get("WarmThroughput") is None:
            raise unchanged_error(f"index {index.name}", wanted)
        index = with_throughput(index, wanted, now)
    return with_limits(index, action, is_new=False)


def _replaced(table: TableDefinition, changed: Index) -> TableDefinition:
    kept = (changed if index.serial == changed.serial else index for index in table.indexes)
    return replace(table, indexes=tuple(kept))


def _with_new_index(table: TableDefinition, action: Document, attributes: KeyAttributes) -> TableDefinition:
    if any(index.name == action["IndexName"] for index in table.indexes):
        raise ValidationError("Attempting to create an index which already exists")
    index = replace(indexes.parse_global_index(table, action, attributes), state="building")
    _check_others_settled(table, index)
    if len(table.global_indexes) >= indexes.MAX_GLOBAL_INDEXES:
        raise LimitExceededError(
            "Subscriber limit exceeded: Number of global secondary indexes exceeds per-table limit of "
            f"{indexes.MAX_GLOBAL_INDEXES}"
        )
    return indexes.with_index(table, index)


def _check_others_settled(table: TableDefinition, index: Index) -> None:
    if any(other.state != "active" and other.serial != index.serial for other in table.indexes):
        raise _one_at_a_time()


def _one_at_a_time() -> LimitExceededError:
    return LimitExceededError(
        "Subscriber limit exceeded: Only 1 online index can be created or deleted simultaneously per table"
    )
