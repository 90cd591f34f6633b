"""DescribeTableReplicaAutoScaling and UpdateTableReplicaAutoScaling: the targets of all Regions at once."""

import time
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from operator import itemgetter

from storeengine.errors import ResourceNotFoundError, ValidationError
from storeengine.items.scaling import Lane
from storeengine.items.schema import Table, TableDefinition
from storeengine.items.types import Document
from storeengine.operations.catalogs.tables import MemberChange
from storeengine.operations.context import Context
from storeengine.operations.operation import Operation, TableOperation
from storeengine.operations.requests.parameters import invalid
from storeengine.operations.requests.shapes import Boolean, Integer, ListOf, Structure, Text, quote
from storeengine.operations.scaling import names
from storeengine.operations.scaling.tracking import CONFIGURATION, MEMBERS, describe_tracking, with_tracking
from storeengine.operations.tables.indexes import INDEX_NAME, MAX_LISTED_INDEXES
from storeengine.operations.tables.lookup import refuse_while
from storeengine.operations.tables.scaling import (
    bounded,
    owners,
    target_of,
    with_shared_scaling,
    with_targets,
    without_target,
)

_WRITES, _READS = "ProvisionedWriteCapacityAutoScalingUpdate", "ProvisionedReadCapacityAutoScalingUpdate"
_RULES = ("MaximumUnits", "ScalingPolicyUpdate", "MinimumUnits")
_MAX_LISTED_REPLICAS = 50

_SETTINGS = Structure(
    {
        "MinimumUnits": Integer(1),
        "MaximumUnits": Integer(1),
        "AutoScalingDisabled": Boolean(),
        "AutoScalingRoleArn": Text(1, 1600),
        "ScalingPolicyUpdate": Structure(
            {"PolicyName": Text(1, 256), CONFIGURATION: Structure(MEMBERS, required=True)}
        ),
    }
)


def _of_indexes(member: str) -> ListOf:
    return ListOf(Structure({"IndexName": INDEX_NAME, member: _SETTINGS}), max_length=MAX_LISTED_INDEXES)


_REPLICA = Structure(
    {
        "RegionName": Text(1, 64, required=True),
        f"Replica{_READS}": _SETTINGS,
        "ReplicaGlobalSecondaryIndexUpdates": _of_indexes(_READS),
    }
)
_UPDATE = Structure(
    {
        _WRITES: _SETTINGS,
        "GlobalSecondaryIndexUpdates": _of_indexes(_WRITES),
        "ReplicaUpdates": ListOf(_REPLICA, 1, _MAX_LISTED_REPLICAS),
    }
)


async def _describe(context: Context, name: str, request: Document) -> Document:
    table = _global(name, await context.catalog.table(name, fresh=True))
    members = (one for one in (table, *await context.catalog.peers(table)) if not one.definition.is_witness)
    replicas = [_replica(one, one.region or context.home_region) for one in members]
    replicas.sort(key=itemgetter("RegionName"))
    description = {"TableName": name, "TableStatus": table.status, "Replicas": replicas}
    return {"TableAutoScalingDescription": description}


async def _update(context: Context, name: str, request: Document) -> Document:
    _check_update(name, request)
    _global(name, await context.catalog.change_members(name, partial(_change, request)))
    return await _describe(context, name, request)


def _failed(name: str) -> str:
    return f"Failed to update settings for global table with name: '{name}'"


def _check_update(name: str, request: Document) -> None:
    nothing = f"{_failed(name)} because at least one update parameter must be specified"
    if all(request.get(member) in (None, []) for member in _UPDATE.members):
        raise ValidationError(f"{nothing}.")
    updates = request.get("ReplicaUpdates") or ()
    regions = [update["RegionName"] for update in updates]
    if repeated := sorted({region for region in regions if regions.count(region) > 1}):
        raise ValidationError(
            f"{_failed(name)} because the regions: '[{', '.join(repeated)}]' were specified more than once."
        )
    for update in updates:
        if all(update.get(member) is None for member in _REPLICA.members.keys() - {"RegionName"}):
            raise ValidationError(f"{nothing} for region: {quote(update['RegionName'])}.")


def _global(name: str, table: Table | None) -> Table:
    if table is None or table.definition.membership is None:
        raise ResourceNotFoundError(f"Global table with name: '{name}' does not exist.")
    return table


def _change(request: Document, table: Table, members: Mapping[str, Table]) -> MemberChange:
    _global(table.name, table)
    refuse_while(table, "CREATING", "DELETING")
    old = table.definition
    new = _with_updates(old, "write", request.get(_WRITES), request.get("GlobalSecondaryIndexUpdates"))
    updated = {
        region: new if one.id == table.id else with_shared_scaling(one.definition, old, new)
        for region, one in members.items()
        if not one.definition.is_witness
    }
    for update in request.get("ReplicaUpdates") or ():
        if (region := update["RegionName"]) not in updated:
            raise ResourceNotFoundError(
                f"{_failed(table.name)} because it has no replica in {quote(region)}."
            )
        own, of_indexes = update.get(f"Replica{_READS}"), update.get("ReplicaGlobalSecondaryIndexUpdates")
        updated[region] = _with_updates(updated[region], "read", own, of_indexes)
    return MemberChange({}, updated=updated)


def _with_updates(
    table: TableDefinition, direction: str, own: Document | None, of_indexes: list[Document] | None
) -> TableDefinition:
    member = _READS if direction == "read" else _WRITES
    for index, settings in [("", own), *((one["IndexName"], one.get(member)) for one in of_indexes or ())]:
        if index not in owners(table):
            raise ResourceNotFoundError(
                f"{_failed(table.name)} because the global secondary indexes with names: '[{index}]' do not "
                "exist."
            )
        if settings is not None:
            table = _with_settings(table, (index, direction), settings)
    return table


def _with_settings(table: TableDefinition, lane: Lane, settings: Document) -> TableDefinition:
    missing = [member for member in _RULES if settings.get(member) is None]
    if settings.get("AutoScalingDisabled"):
        if len(missing) < len(_RULES):
            raise invalid(f"None of {', '.join(_RULES)} can be specified when auto scaling is disabled")
        return without_target(table, lane)
    if missing:
        raise ValidationError(
            f"{_failed(table.name)}: Parameters {', '.join(map(quote, missing))} are required unless auto "
            "scaling is being disabled."
        )
    if table.throughput is None:
        raise ValidationError(
            f"Failed to update global table with name '{table.name}'. Its BillingMode is PayPerRequest. You "
            "must convert table's BillingMode to PROVISIONED to set auto scaling."
        )
    now, policy = time.time(), settings["ScalingPolicyUpdate"]
    target = bounded(table, lane, settings["MinimumUnits"], settings["MaximumUnits"], now)
    target = with_tracking(target, policy.get("PolicyName") or "", policy[CONFIGURATION], now)
    role = settings.get("AutoScalingRoleArn") or target.role_arn
    return with_targets(table, [replace(target, role_arn=role)])


def _replica(table: Table, region: str) -> Document:
    definition = table.definition
    indexes = [
        {"IndexName": index.name, "IndexStatus": "ACTIVE", **_both_ways(definition, index.name, "")}
        for index in definition.global_indexes
        if index.state == "active"
    ]
    return {
        "RegionName": region,
        "ReplicaStatus": table.status,
        "GlobalSecondaryIndexes": indexes,
        **_both_ways(definition, "", "Replica"),
    }


def _both_ways(table: TableDefinition, index: str, prefix: str) -> Document:
    return {
        f"{prefix}Provisioned{way.title()}CapacityAutoScalingSettings": _settings(table, (index, way))
        for way in ("read", "write")
    }


def _settings(table: TableDefinition, lane: Lane) -> Document:
    """As on DynamoDB, a target without a policy reads as none, though its bounds hold."""
    target = target_of(table, lane)
    if target is None or target.tracking is None:
        return {"AutoScalingDisabled": True, "ScalingPolicies": []}
    name = names.policy_name(table.name, target)
    return {
        "MinimumUnits": target.min_units,
        "MaximumUnits": target.max_units,
        "AutoScalingRoleArn": names.role_arn(target),
        "ScalingPolicies": [{"PolicyName": name, CONFIGURATION: describe_tracking(target.tracking)}],
    }


OPERATIONS: dict[str, Operation] = {
    "DescribeTableReplicaAutoScaling": TableOperation(Structure({}), _describe),
    "UpdateTableReplicaAutoScaling": TableOperation(_UPDATE, _update),
}
