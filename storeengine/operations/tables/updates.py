"""Turns an UpdateTable request, and the table as it is, into the table's next definition."""

from dataclasses import replace

from storeengine.errors import ValidationError
from storeengine.items.schema import Table, TableDefinition
from storeengine.items.types import Document
from storeengine.operations.requests.parameters import invalid
from storeengine.operations.requests.shapes import Structure
from storeengine.operations.tables import index_updates, quotas, replicas
from storeengine.operations.tables.key_schemas import ATTRIBUTE_DEFINITIONS
from storeengine.operations.tables.lookup import refuse_while
from storeengine.operations.tables.replication import REPLICATION, requested_settings, with_replication
from storeengine.operations.tables.settings import SETTINGS, with_settings
from storeengine.operations.tables.throughput import (
    BILLING_MODE,
    CAPACITY,
    is_given,
    parse_throughput,
    unchanged_error,
    units_on_demand_error,
    with_limits,
    with_throughput,
)

_CHANGES = {
    "BillingMode": BILLING_MODE,
    **CAPACITY,
    "GlobalSecondaryIndexUpdates": index_updates.INDEX_UPDATES,
    **SETTINGS,
    "Replication": REPLICATION,
}
_ONLY_ALONE = {
    "SSESpecification": "Server-Side Encryption modification",
    "TableClass": "TableClass modification",
    "DeletionProtectionEnabled": "DeletionProtection modification",
    "WarmThroughput": "WarmThroughput",
}
_NO_CHANGE = (
    "At least one of ProvisionedThroughput, BillingMode, UpdateStreamEnabled, GlobalSecondaryIndexUpdates, "
    "SSESpecification, ReplicaUpdates, MultiAccountReplicaReady, ReplicaTransitRoleArn, "
    "MultiRegionConsistency, DeletionProtectionEnabled, OnDemandThroughput, WarmThroughput or TableClass is "
    "required"
)

UPDATE_TABLE = Structure({"AttributeDefinitions": ATTRIBUTE_DEFINITIONS, **_CHANGES, **replicas.MEMBERS})


def check_update(request: Document) -> None:
    """Refuse what is wrong whatever the table is. The request must have the shape UPDATE_TABLE."""
    if all(request.get(member) in (None, [], {}) for member in _CHANGES):
        raise ValidationError(_NO_CHANGE)
    if request.get("BillingMode") == "PAY_PER_REQUEST" and request.get("ProvisionedThroughput") is not None:
        raise units_on_demand_error()
    parse_throughput(request)
    index_updates.check_index_updates(request)


def check_combination(request: Document) -> None:
    """DynamoDB takes about one kind of change in a request."""
    given = {member for member in _CHANGES if is_given(request.get(member))}
    has_stream, has_units = "StreamSpecification" in given, "ProvisionedThroughput" in given
    if "WarmThroughput" in given and index_updates.actions_of(request, "Create"):
        raise invalid("Create global secondary index cannot be specified when updating WarmThroughput")
    for member, name in _ONLY_ALONE.items():
        if member in given and len(given) > 1:
            raise invalid(f"{name} must be the only operation in the request")
    if has_stream and "OnDemandThroughput" in given:
        raise invalid("OnDemandThroughput can only be combined with BillingMode in an UpdateTable request")
    if has_stream and has_units:
        raise invalid("You cannot modify stream status while updating table IOPS")
    if index_updates.actions_of(request, "Create", "Delete"):
        if has_stream:
            raise invalid("You cannot create or delete index while changing stream status")
        if has_units and "BillingMode" not in given:
            raise invalid("You cannot create or delete index while updating table IOPS")


def check_replica_update(request: Document, region: str) -> None:
    """As `check_update`, for a request with one of `replicas.MEMBERS`."""
    if any(is_given(request.get(member)) for member in _CHANGES):
        if request.get("GlobalTableWitnessUpdates"):
            raise invalid("Requests that modify replicas or witnesses must not also modify other fields")
        raise invalid("Replica modification must be the only operation in the request")
    if not request.get("ReplicaUpdates"):
        raise ValidationError(_NO_CHANGE)
    replicas.check_request(request, region)


def updated_definition(table: Table, request: Document, now: float) -> TableDefinition:
    """The request must have passed `check_update`."""
    refuse_while(table, "CREATING", "UPDATING")
    old = table.definition
    new = with_limits(_with_billing(old, request, now), request, is_new=False)
    new = with_settings(index_updates.with_index_updates(new, request, now), request, now, is_new=False)
    new = with_replication(new, requested_settings(request.get("Replication"), {}))
    if new.table_class != old.table_class:
        new = replace(new, table_class_changed_at=now)
    if old.throttling != "off":
        quotas.check_rate_of_change(old, new)
    return new


def _with_billing(table: TableDefinition, request: Document, now: float) -> TableDefinition:
    wanted = parse_throughput(request)
    if (request.get("BillingMode") or table.billing_mode) == "PAY_PER_REQUEST":
        if wanted is not None:
            raise units_on_demand_error()
        return table if table.throughput is None else _switched_to_on_demand(table, now)
    if wanted is None:
        if request.get("BillingMode") is not None:
            raise invalid("ProvisionedThroughput must be specified when BillingMode is PROVISIONED")
        return table
    if wanted == table.throughput and not request.get("GlobalSecondaryIndexUpdates"):
        raise unchanged_error("table", wanted)
    return with_throughput(table, wanted, now)


def _switched_to_on_demand(table: TableDefinition, now: float) -> TableDefinition:
    indexes = (with_throughput(index, None, now) if index.is_global else index for index in table.indexes)
    switches = (*table.on_demand_switches[-quotas.MAX_ON_DEMAND_SWITCHES :], now)
    table = with_throughput(table, None, now)
    return replace(table, indexes=tuple(indexes), on_demand_switches=switches, scaling=())
