"""Turns a CreateTable request into a table's definition."""

from dataclasses import replace

from storeengine.items.schema import TableDefinition, Throughput
from storeengine.items.types import Document
from storeengine.operations.requests.parameters import invalid
from storeengine.operations.requests.shapes import ListOf, Structure, Text
from storeengine.operations.tables import indexes
from storeengine.operations.tables.key_schemas import (
    ATTRIBUTE_DEFINITIONS,
    KEY_SCHEMA,
    KeyAttributes,
    parse_attributes,
    parse_table_keys,
)
from storeengine.operations.tables.policies import with_policy
from storeengine.operations.tables.policy_documents import normalized
from storeengine.operations.tables.replication import REPLICATION
from storeengine.operations.tables.settings import SETTINGS, with_settings
from storeengine.operations.tables.tags import TAGS, with_tags
from storeengine.operations.tables.throughput import (
    BILLING_MODE,
    CAPACITY,
    parse_throughput,
    units_on_demand_error,
    with_limits,
)

CREATE_TABLE = Structure(
    {
        "AttributeDefinitions": replace(ATTRIBUTE_DEFINITIONS, required=True),
        "KeySchema": KEY_SCHEMA,
        "GlobalSecondaryIndexes": ListOf(indexes.GLOBAL_INDEX, max_length=indexes.MAX_LISTED_INDEXES),
        "LocalSecondaryIndexes": ListOf(indexes.LOCAL_INDEX, max_length=indexes.MAX_LISTED_INDEXES),
        "BillingMode": BILLING_MODE,
        **CAPACITY,
        **SETTINGS,
        "Tags": TAGS,
        "ResourcePolicy": Text(),
        "Replication": REPLICATION,
    }
)


def parse_definition(name: str, request: Document, now: float) -> TableDefinition:
    """The request must have the shape CREATE_TABLE."""
    throughput = _throughput(request)
    attributes = parse_attributes(request["AttributeDefinitions"])
    table = TableDefinition(name, parse_table_keys(request["KeySchema"], attributes), throughput)
    _check_all_used(request, attributes)
    if (local_indexes := request.get("LocalSecondaryIndexes")) is not None:
        table = _with_local_indexes(table, local_indexes, attributes)
    if (global_indexes := request.get("GlobalSecondaryIndexes")) is not None:
        table = _with_global_indexes(table, global_indexes, attributes)
    if throughput is None:
        table = replace(table, on_demand_switches=(now,))
    table = with_settings(with_limits(table, request, is_new=True), request, now, is_new=True)
    if (policy := request.get("ResourcePolicy")) is not None:
        table = with_policy(table, 0, normalized(policy), now)
    return with_tags(table, request.get("Tags") or [], request.get("Replication"), is_new=True)


def _throughput(request: Document) -> Throughput | None:
    is_on_demand = request.get("BillingMode") == "PAY_PER_REQUEST"
    has_units = request.get("ProvisionedThroughput") is not None
    if is_on_demand and has_units:
        raise units_on_demand_error()
    if not is_on_demand and not has_units:
        raise invalid(
            "ReadCapacityUnits and WriteCapacityUnits must both be specified when BillingMode is PROVISIONED"
        )
    return parse_throughput(request)


def _with_local_indexes(
    table: TableDefinition, requests: list[Document], attributes: KeyAttributes
) -> TableDefinition:
    if not requests:
        raise invalid("List of LocalSecondaryIndexes is empty")
    if table.keys.sort is None:
        raise invalid(
            "Table KeySchema does not have a range key, which is required when specifying a "
            "LocalSecondaryIndex"
        )
    for request in requests:
        table = indexes.with_index(table, indexes.parse_local_index(table, request, attributes))
    if len(requests) > indexes.MAX_LOCAL_INDEXES:
        raise invalid(
            f"Number of LocalSecondaryIndexes exceeds per-table limit of {indexes.MAX_LOCAL_INDEXES}"
        )
    return table


def _with_global_indexes(
    table: TableDefinition, requests: list[Document], attributes: KeyAttributes
) -> TableDefinition:
    if not requests:
        raise invalid("List of GlobalSecondaryIndexes is empty")
    for request in requests:
        table = indexes.with_index(table, indexes.parse_global_index(table, request, attributes))
    if len(requests) > indexes.MAX_GLOBAL_INDEXES:
        raise invalid(
            f"GlobalSecondaryIndex count exceeds the per-table limit of {indexes.MAX_GLOBAL_INDEXES}"
        )
    return table


def _check_all_used(request: Document, attributes: KeyAttributes) -> None:
    """This comes before every rule of an index but that its keys are defined, and that it is there."""
    lists = [request.get("LocalSecondaryIndexes"), request.get("GlobalSecondaryIndexes")]
    owners = [request, *(index for listed in lists for index in listed or ())]
    used = dict.fromkeys(element["AttributeName"] for owner in owners for element in owner["KeySchema"])
    if [] in lists or not used.keys() < attributes.keys():
        return
    if len(owners) == 1:
        raise invalid(
            "Number of attributes in KeySchema does not exactly match number of attributes defined in "
            "AttributeDefinitions"
        )
    raise invalid(
        "Some AttributeDefinitions are not used. "
        f"AttributeDefinitions: [{', '.join(attributes)}], keys used: [{', '.join(used)}]"
    )
