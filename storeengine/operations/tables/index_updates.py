"""UpdateTable's GlobalSecondaryIndexUpdates."""

from dataclasses import replace

from storeengine.errors import LimitExceededError, ResourceInUseError, ResourceNotFoundError, ValidationError
from storeengine.items.schema import Index, TableDefinition
from storeengine.items.types import Document
from storeengine.operations.requests.parameters import INVALID, invalid
from storeengine.operations.requests.shapes import ListOf, Structure
from storeengine.operations.tables import indexes
from storeengine.operations.tables.key_schemas import KeyAttributes, attributes_in_use, parse_attributes
from storeengine.operations.tables.throughput import (
    CAPACITY,
    is_given,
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
_CREATE_REFUSALS = indexes.BillingRefusals(
    f"{INVALID}Neither ReadCapacityUnits nor WriteCapacityUnits can be specified for index: {{}} when "
    "BillingMode is PAY_PER_REQUEST",
    INVALID + "Both ReadCapacityUnits and WriteCapacityUnits must be specified for index: {}",
)
_UPDATE_REFUSALS = indexes.BillingRefusals(
    f"{INVALID}The only Updates for index: {{}} when TableThroughputMode is PAY_PER_REQUEST can be to "
    "OnDemandThroughput, WarmThroughput",
    INVALID + "ProvisionedThroughput must be specified for index: {}",
)

INDEX_UPDATES = ListOf(_ACTIONS, max_length=indexes.MAX_LISTED_INDEXES)


def check_index_updates(request: Document) -> None:
    if request.get("GlobalSecondaryIndexUpdates") == []:
        raise invalid("List of GlobalSecondaryIndexUpdates is empty")
    for update in request.get("GlobalSecondaryIndexUpdates") or ():
        count = sum(update.get(kind) is not None for kind in _ACTIONS.members)
        if count > 1:
            raise invalid(
                "Only one global secondary index action is allowed per GlobalSecondaryIndexUpdate object"
            )
        if count == 0:
            raise invalid(
                "One of GlobalSecondaryIndexUpdate.Update, GlobalSecondaryIndexUpdate.Create, "
                "GlobalSecondaryIndexUpdate.Delete must not be null"
            )
    names = [action["IndexName"] for action in actions_of(request, *_ACTIONS.members)]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise invalid(
            "Only one global secondary index update per index is allowed simultaneously. "
            f"Index: {repeated[0]}"
        )
    for action in actions_of(request, "Create"):
        if request.get("AttributeDefinitions") is None:
            raise invalid(f"AttributeDefinitions is not specified for index: {action['IndexName']}")
    for action in actions_of(request, "Update"):
        if (warm := action.get("WarmThroughput")) is not None and not is_given(warm):
            raise invalid(
                "WarmThroughput must have at least one of ReadUnitsPerSecond or WriteUnitsPerSecond "
                f"specified for index: {action['IndexName']}"
            )


def with_index_updates(table: TableDefinition, request: Document, now: float) -> TableDefinition:
    """`table` already has the billing mode that the request asks for."""
    attributes = _attributes(table, request)
    if len(actions_of(request, "Create", "Delete")) > 1:
        raise _one_at_a_time()
    for action in actions_of(request, "Update"):
        table = _replaced(table, _updated(_find(table, action, "update"), action, now))
    for action in actions_of(request, "Delete"):
        index = _find(table, action, "delete")
        _check_others_settled(table, index)
        table = _replaced(table, replace(index, state="deleting"))
    for action in actions_of(request, "Create"):
        table = _with_new_index(table, action, attributes)
    for index in table.global_indexes:
        indexes.check_billing(table, index, _UPDATE_REFUSALS)
    return table


def actions_of(request: Document, *kinds: str) -> list[Document]:
    updates = request.get("GlobalSecondaryIndexUpdates") or ()
    return [update[kind] for update in updates for kind in kinds if update.get(kind) is not None]


def _attributes(table: TableDefinition, request: Document) -> KeyAttributes:
    """The request's definitions. An attribute that is already a key cannot get another type."""
    known = attributes_in_use(table.keys, table.live_indexes)
    requested = parse_attributes(request.get("AttributeDefinitions") or [])
    for name, attribute in requested.items():
        if known.get(name, attribute) != attribute:
            raise invalid(
                f"Attributes cannot be redefined. {name} is a key attribute of type {known[name].type}, "
                f"not {attribute.type}"
            )
    return requested


def _find(table: TableDefinition, action: Document, verb: str) -> Index:
    name = action["IndexName"]
    index = next((index for index in table.indexes if index.name == name), None)
    if index is None:
        raise ResourceNotFoundError(f"Requested resource not found: Index {name} for table {table.name}")
    if not index.is_global:
        raise ValidationError(f"Cannot {verb} an index that is not a GlobalSecondaryIndex: {name}")
    if index.state == "deleting":
        raise ResourceInUseError(
            "Attempt to change a resource which is still in use: Index is being deleted. "
            f"Table: {table.name} Index: {name}"
        )
    return index


def _updated(index: Index, action: Document, now: float) -> Index:
    if not any(is_given(action.get(member)) for member in CAPACITY):
        refusal = _UPDATE_REFUSALS.has_units if index.throughput is None else _UPDATE_REFUSALS.lacks_units
        raise ValidationError(refusal.format(index.name))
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
    index = replace(indexes.parse_global_index(table, action, attributes, _CREATE_REFUSALS), state="building")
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
