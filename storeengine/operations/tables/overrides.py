"""The settings in which a replica may differ from the others: reads, the class and the key."""

from dataclasses import replace
from typing import TypeVar

from storeengine.items.schema import Index, TableDefinition
from storeengine.items.types import Document
from storeengine.operations.requests.arns import kms_key_arn
from storeengine.operations.requests.parameters import invalid
from storeengine.operations.requests.shapes import Integer, ListOf, Shape, Structure, Text
from storeengine.operations.tables.indexes import INDEX_NAME, MAX_LISTED_INDEXES
from storeengine.operations.tables.settings import SETTINGS
from storeengine.operations.tables.throughput import (
    parse_throughput,
    units_on_demand_error,
    with_limits,
    with_throughput,
)

_READS: dict[str, Shape] = {
    "ProvisionedThroughputOverride": Structure({"ReadCapacityUnits": Integer(minimum=1)}),
    "OnDemandThroughputOverride": Structure({"MaxReadRequestUnits": Integer()}),
}
OVERRIDES: dict[str, Shape] = {
    "KMSMasterKeyId": Text(1, 2048),
    **_READS,
    "GlobalSecondaryIndexes": ListOf(Structure({"IndexName": INDEX_NAME, **_READS}), 1, MAX_LISTED_INDEXES),
    "TableClassOverride": SETTINGS["TableClass"],
}

_Owner = TypeVar("_Owner", TableDefinition, Index)


def has_overrides(action: Document) -> bool:
    """To name an index is not yet to override anything."""
    owners = (action, *(action.get("GlobalSecondaryIndexes") or ()))
    members = OVERRIDES.keys() - {"GlobalSecondaryIndexes"}
    return any(owner.get(member) is not None for owner in owners for member in members)


def applicable(action: Document, base: TableDefinition) -> Document:
    """A new replica ignores overrides for indexes that it lacks, and units if it is billed on demand."""
    names = {index.name for index in base.global_indexes}
    ignored = {"ProvisionedThroughputOverride": None} if base.throughput is None else {}
    indexes = [
        one | ignored for one in action.get("GlobalSecondaryIndexes") or () if one["IndexName"] in names
    ]
    return action | ignored | {"GlobalSecondaryIndexes": indexes}


def with_overrides(
    replica: TableDefinition, base: TableDefinition, action: Document, now: float
) -> TableDefinition:
    """`base` is the table that was asked. An override without a value goes back to its value."""
    replica = _with_reads(replica, base, action, now)
    asked = {one["IndexName"]: one for one in action.get("GlobalSecondaryIndexes") or ()}
    bases = {index.name: index for index in base.global_indexes}
    for name in sorted(asked.keys() - bases.keys()):
        raise invalid(f"The table {base.name} has no global secondary index named {name}")
    indexes = (
        _with_reads(one, bases[one.name], asked[one.name], now) if one.name in asked else one
        for one in replica.indexes
    )
    replica = replace(replica, indexes=tuple(indexes))
    if (table_class := action.get("TableClassOverride")) not in (None, replica.table_class):
        replica = replace(replica, table_class=table_class, table_class_changed_at=now)
    if key := action.get("KMSMasterKeyId"):
        if base.kms_key is None:
            raise invalid(
                "KMSMasterKeyId must be specified for each replica. This table is not encrypted with a KMS "
                "key, so no replica can have one."
            )
        replica = replace(replica, kms_key=key)
    return replica


def describe_overrides(replica: TableDefinition, base: TableDefinition, region: str) -> Document:
    """Where the replica in `region` differs from the table that answers."""
    description = _describe_reads(replica, base)
    if replica.kms_key is not None:
        description["KMSMasterKeyId"] = kms_key_arn(region, replica.kms_key)
    if (table_class := replica.table_class or "STANDARD") != (base.table_class or "STANDARD"):
        description["ReplicaTableClassSummary"] = {"TableClass": table_class}
    bases = {index.name: index for index in base.global_indexes}
    for index in replica.global_indexes:
        described = {"IndexName": index.name, **_describe_reads(index, bases.get(index.name, index))}
        description.setdefault("GlobalSecondaryIndexes", []).append(described)
    return description


def _with_reads(owner: _Owner, base: _Owner, action: Document, now: float) -> _Owner:
    if (override := action.get("ProvisionedThroughputOverride")) is not None:
        if owner.throughput is None or base.throughput is None:
            raise units_on_demand_error()
        units = {
            "ReadCapacityUnits": override.get("ReadCapacityUnits") or base.throughput.read_units,
            "WriteCapacityUnits": owner.throughput.write_units,
        }
        owner = with_throughput(owner, parse_throughput({"ProvisionedThroughput": units}), now)
    if (override := action.get("OnDemandThroughputOverride")) is not None:
        if (cap := override.get("MaxReadRequestUnits")) is None:
            cap = base.max_throughput.read_units or -1
        owner = with_limits(owner, {"OnDemandThroughput": {"MaxReadRequestUnits": cap}}, is_new=False)
    return owner


def _describe_reads(owner: _Owner, base: _Owner) -> Document:
    description: Document = {}
    if owner.throughput and base.throughput and owner.throughput.read_units != base.throughput.read_units:
        description["ProvisionedThroughputOverride"] = {"ReadCapacityUnits": owner.throughput.read_units}
    if (cap := owner.max_throughput.read_units) != base.max_throughput.read_units:
        description["OnDemandThroughputOverride"] = {"MaxReadRequestUnits": cap or -1}
    return description
