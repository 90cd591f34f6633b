"""Secondary indexes as CreateTable and UpdateTable ask for them."""

from dataclasses import replace
from typing import NamedTuple

from storeengine.errors import ValidationError
from storeengine.items.schema import Index, IndexKeys, TableDefinition
from storeengine.items.types import Document
from storeengine.operations.requests.parameters import INVALID, NAME, invalid
from storeengine.operations.requests.shapes import Choice, ListOf, Structure, Text
from storeengine.operations.tables.key_schemas import (
    GLOBAL_KEY_SCHEMA,
    KEY_SCHEMA,
    KeyAttributes,
    parse_keys,
)
from storeengine.operations.tables.throughput import CAPACITY, parse_throughput, with_limits

MAX_LOCAL_INDEXES = 5
MAX_GLOBAL_INDEXES = 20
MAX_INCLUDED_PER_INDEX = 20
MAX_INCLUDED_PER_TABLE = 100

# Far past DynamoDB's limits, which have messages of their own. It only bounds the work of refusing.
MAX_LISTED_INDEXES = 200

_PROJECTION = Structure(
    {
        "ProjectionType": Choice(("ALL", "INCLUDE", "KEYS_ONLY")),
        "NonKeyAttributes": ListOf(Text(1, 255), 1, MAX_INCLUDED_PER_INDEX),
    },
    required=True,
)

INDEX_NAME = replace(NAME, required=True)
LOCAL_INDEX = Structure({"IndexName": INDEX_NAME, "KeySchema": KEY_SCHEMA, "Projection": _PROJECTION})
GLOBAL_INDEX = Structure(LOCAL_INDEX.members | {"KeySchema": GLOBAL_KEY_SCHEMA} | CAPACITY)


class BillingRefusals(NamedTuple):
    """Each operation has its own words for an index that is billed otherwise. `{}` is the index's name."""

    has_units: str
    lacks_units: str


_IN_NEW_TABLE = BillingRefusals(
    INVALID
    + "ProvisionedThroughput should not be specified for index: {} when BillingMode is PAY_PER_REQUEST",
    INVALID + "ProvisionedThroughput is not specified for index: {}",
)


def parse_local_index(table: TableDefinition, request: Document, attributes: KeyAttributes) -> Index:
    name, keys = request["IndexName"], parse_keys(request["KeySchema"], attributes)
    if not keys.sort:
        raise invalid(f"Index KeySchema does not have a range key for index: {name}")
    if keys.partition != (table.keys.partition,):
        raise invalid(
            f"Index KeySchema does not have the same leading hash key as table KeySchema for index: {name}. "
            f"index hash key: {keys.partition[0].name}, table hash key: {table.keys.partition.name}"
        )
    return _index(table, request, keys, is_global=False)


def parse_global_index(
    table: TableDefinition,
    request: Document,
    attributes: KeyAttributes,
    refusals: BillingRefusals = _IN_NEW_TABLE,
) -> Index:
    keys = parse_keys(request["KeySchema"], attributes, is_global=True)
    index = replace(
        _index(table, request, keys, is_global=True), throughput=parse_throughput(request, "index")
    )
    check_billing(table, index, refusals)
    return with_limits(index, request, is_new=True)


def check_billing(table: TableDefinition, index: Index, refusals: BillingRefusals) -> None:
    """A global index is billed in the same mode as its table."""
    if (table.throughput is None) != (index.throughput is None):
        refusal = refusals.has_units if table.throughput is None else refusals.lacks_units
        raise ValidationError(refusal.format(index.name))


def with_index(table: TableDefinition, index: Index) -> TableDefinition:
    if any(other.name == index.name for other in table.indexes):
        raise invalid(f"Duplicate index name: {index.name}")
    included = sum(len(each.included) for each in (*table.live_indexes, index))
    if included > MAX_INCLUDED_PER_TABLE:
        raise invalid(
            f"Number of projected attributes in all indexes exceeds limit of {MAX_INCLUDED_PER_TABLE}, "
            f"number of projected attributes: {included}"
        )
    return replace(table, indexes=(*table.indexes, index), last_serial=index.serial)


def _index(table: TableDefinition, request: Document, keys: IndexKeys, *, is_global: bool) -> Index:
    projection = request["Projection"].get("ProjectionType")
    included = tuple(request["Projection"].get("NonKeyAttributes") or ())
    if projection is None:
        raise invalid("Unknown ProjectionType: null")
    if included and projection != "INCLUDE":
        raise invalid(f"ProjectionType is {projection}, but NonKeyAttributes is specified")
    if not included and projection == "INCLUDE":
        raise invalid("ProjectionType is INCLUDE, but NonKeyAttributes is not specified")
    if repeated := [name for name in included if included.count(name) > 1]:
        raise invalid(f"Duplicate element in NonKeyAttributes: {repeated[0]}")
    return Index(request["IndexName"], table.last_serial + 1, is_global, keys, projection, included)
