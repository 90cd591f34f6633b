"""The definition of a restored table: what it keeps of its source's, and what a request overrides."""

from dataclasses import replace

from storeengine.items.schema import Index, MaxThroughput, Origin, TableDefinition
from storeengine.items.types import Document
from storeengine.operations.requests.parameters import invalid
from storeengine.operations.requests.shapes import ListOf, Shape
from storeengine.operations.tables import indexes
from storeengine.operations.tables.key_schemas import describe_keys
from storeengine.operations.tables.settings import SETTINGS, with_settings
from storeengine.operations.tables.throughput import (
    BILLING_MODE,
    CAPACITY,
    parse_throughput,
    units_on_demand_error,
    with_limits,
)

OVERRIDES: dict[str, Shape] = {
    "BillingModeOverride": BILLING_MODE,
    "GlobalSecondaryIndexOverride": ListOf(indexes.GLOBAL_INDEX, max_length=indexes.MAX_LISTED_INDEXES),
    "LocalSecondaryIndexOverride": ListOf(indexes.LOCAL_INDEX, max_length=indexes.MAX_LISTED_INDEXES),
    "ProvisionedThroughputOverride": CAPACITY["ProvisionedThroughput"],
    "OnDemandThroughputOverride": CAPACITY["OnDemandThroughput"],
    "SSESpecificationOverride": SETTINGS["SSESpecification"],
}


def restored_definition(
    source: TableDefinition, origin: Origin, request: Document, now: float
) -> TableDefinition:
    """As on DynamoDB, the stream, time to live, recovery, deletion protection and tags stay behind."""
    wanted = {name.removesuffix("Override"): request.get(name) for name in OVERRIDES}
    table = TableDefinition(
        request["TargetTableName"],
        source.keys,
        tags={key: value for key, value in source.tags.items() if key.startswith("ringside:")},
        table_class=source.table_class if origin.label else None,
        kms_key=source.kms_key,
        replication=source.replication,
        origin=origin,
    )
    table = with_settings(_with_billing(table, source, wanted, now), wanted, now, is_new=True)
    for kind, kept in (("Local", source.local_indexes), ("Global", source.global_indexes)):
        for index, changes in _chosen(kind, kept, wanted[f"{kind}SecondaryIndex"]):
            table = indexes.with_index(table, _restored_index(table, index, changes))
    return table


def _with_billing(
    table: TableDefinition, source: TableDefinition, wanted: Document, now: float
) -> TableDefinition:
    units = parse_throughput(wanted)
    if (wanted["BillingMode"] or source.billing_mode) == "PAY_PER_REQUEST":
        if units is not None:
            raise units_on_demand_error()
        table = replace(table, max_throughput=source.max_throughput, on_demand_switches=(now,))
    elif units or source.throughput:
        table = replace(table, throughput=units or source.throughput)
    else:
        raise invalid(
            "ProvisionedThroughputOverride must be specified when BillingModeOverride is PROVISIONED"
        )
    return with_limits(table, wanted, is_new=True)


def _chosen(
    kind: str, kept: tuple[Index, ...], requests: list[Document] | None
) -> list[tuple[Index, Document]]:
    """An override may leave indexes out. It cannot add one, or change what one holds."""
    if requests is None:
        return [(index, {}) for index in kept]
    by_name = {index.name: index for index in kept}
    for request in requests:
        name = request["IndexName"]
        if name not in by_name:
            raise invalid(f"{kind}SecondaryIndexOverride names an index that the source lacks: {name}")
        if not _matches(by_name[name], request):
            raise invalid(f"The KeySchema and Projection of index {name} must match those in the source")
    return [(by_name[request["IndexName"]], request) for request in requests]


def _matches(index: Index, request: Document) -> bool:
    keys = [{member: key[member] for member in ("AttributeName", "KeyType")} for key in request["KeySchema"]]
    projection = request["Projection"]
    return (
        keys == describe_keys(index.keys)
        and projection.get("ProjectionType") == index.projection
        and set(projection.get("NonKeyAttributes") or ()) == set(index.included)
    )


def _restored_index(table: TableDefinition, source: Index, changes: Document) -> Index:
    index = Index(
        source.name, table.last_serial + 1, source.is_global, source.keys, source.projection, source.included
    )
    if not index.is_global:
        return index
    is_on_demand = table.throughput is None
    index = replace(
        index,
        throughput=parse_throughput(changes, "index") or (None if is_on_demand else source.throughput),
        max_throughput=source.max_throughput if is_on_demand else MaxThroughput(),
    )
    indexes.check_billing(table, index)
    return with_limits(index, changes, is_new=True)
