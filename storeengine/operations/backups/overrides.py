"""The definition of a restored table: what it keeps of its source's, and what a request overrides."""

from dataclasses import replace

from storeengine.errors import ValidationError
from storeengine.items.schema import Index, MaxThroughput, Origin, TableDefinition
from storeengine.items.types import Document
from storeengine.operations.requests.shapes import ListOf, Shape
from storeengine.operations.tables import indexes
from storeengine.operations.tables.key_schemas import describe_keys
from storeengine.operations.tables.settings import SETTINGS, with_settings
from storeengine.operations.tables.throughput import (
    BILLING_MODE,
    CAPACITY,
    parse_throughput,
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

_UNITS_ON_DEMAND = (
    "Invalid Request: Cannot override ProvisionedThroughput if BillingMode is overridden to PAY_PER_REQUEST"
)
_REFUSALS = indexes.BillingRefusals(
    _UNITS_ON_DEMAND + " for index {}", "Invalid Request: Must specify provisioned throughput for index {}"
)


def restored_definition(
    source: TableDefinition, origin: Origin, request: Document, now: float
) -> TableDefinition:
    """As on DynamoDB, the stream, time to live, recovery, class, deletion protection and tags stay behind."""
    wanted = {name.removesuffix("Override"): request.get(name) for name in OVERRIDES}
    table = TableDefinition(
        request["TargetTableName"],
        source.keys,
        tags={key: value for key, value in source.tags.items() if key.startswith("ringside:")},
        kms_key=source.kms_key,
        replication=source.replication,
        origin=origin,
    )
    table = with_settings(_with_billing(table, source, wanted, now), wanted, now, is_new=True)
    for kind, kept in (("Local", source.local_indexes), ("Global", source.global_indexes)):
        for index, changes in _chosen(kept, wanted[f"{kind}SecondaryIndex"]):
            table = indexes.with_index(table, _restored_index(table, index, changes))
    return table


def _with_billing(
    table: TableDefinition, source: TableDefinition, wanted: Document, now: float
) -> TableDefinition:
    units = parse_throughput(wanted)
    if (wanted["BillingMode"] or source.billing_mode) == "PAY_PER_REQUEST":
        if units is not None:
            raise ValidationError(
                _UNITS_ON_DEMAND
                if wanted["BillingMode"]
                else "Invalid Request: Cannot override ProvisionedThroughput unless BillingMode is "
                "PROVISIONED"
            )
        table = replace(table, max_throughput=source.max_throughput, on_demand_switches=(now,))
    elif units or source.throughput:
        table = replace(table, throughput=units or source.throughput)
    else:
        raise ValidationError(
            "Invalid Request: Must override ProvisionedThroughput if BillingMode is overridden to PROVISIONED"
        )
    caps = [member for member, cap in (wanted["OnDemandThroughput"] or {}).items() if cap is not None]
    if caps and table.throughput is not None:
        raise ValidationError(
            f"Invalid Request: Cannot override {min(caps)[:255]} for OnDemandThroughput unless "
            "BillingModeOverride is PAY_PER_REQUEST"
        )
    return with_limits(table, wanted, is_new=True)


def _chosen(kept: tuple[Index, ...], requests: list[Document] | None) -> list[tuple[Index, Document]]:
    """An override may leave indexes out, and rename them. It cannot change what one holds."""
    if requests is None:
        return [(index, {}) for index in kept]
    chosen = []
    for request in requests:
        name = request["IndexName"]
        alike = [index for index in kept if _matches(index, request)]
        if not alike:
            raise ValidationError(
                f"Invalid Request: Index {name} does not match a secondary index that existed in the source "
                "table and cannot be created during the restore operation"
            )
        source = next((index for index in alike if index.name == name), alike[0])
        chosen.append((replace(source, name=name), request))
    return chosen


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
    indexes.check_billing(table, index, _REFUSALS)
    return with_limits(index, changes, is_new=True)
