"""A design as Terraform, for HashiCorp's AWS provider. Resources name their Regions, as version 6 allows."""

import re
from typing import Any

from console.designer.formats.conforming import flag
from console.designer.formats.hcl import Block, Code, Encoded, Filled, Writer
from console.designer.formats.kept import HOME_REGION, RECOVERY, TABLE, gap_text
from console.designer.formats.members import as_list
from console.designer.formats.parts import ENCRYPTION, STREAM, DesignParts, Part, TableParts
from console.designer.formats.portable import Identifiers
from console.designer.formats.terraform_scaling import scaling_blocks
from console.designer.formats.to_global_table import stream_view
from storeengine.items.types import Document

# Each becomes a block: its name, and its arguments with where they come from.
_SETTINGS = {
    "OnDemandThroughput": (
        "on_demand_throughput",
        {"max_read_request_units": "MaxReadRequestUnits", "max_write_request_units": "MaxWriteRequestUnits"},
    ),
    "WarmThroughput": (
        "warm_throughput",
        {"read_units_per_second": "ReadUnitsPerSecond", "write_units_per_second": "WriteUnitsPerSecond"},
    ),
}
_TABLE_SETTINGS = _SETTINGS | {
    "TimeToLiveSpecification": ("ttl", {"attribute_name": "AttributeName", "enabled": "Enabled"}),
    RECOVERY: (
        "point_in_time_recovery",
        {"enabled": "PointInTimeRecoveryEnabled", "recovery_period_in_days": "RecoveryPeriodInDays"},
    ),
}
_KINESIS, _INSIGHTS = "KinesisStreamSpecification", "ContributorInsightsSpecification"
_KEY_ARN = re.compile(r"arn:.*:key/.*|\$\{(?!\w*Alias)\w*Arn\}")
_DEFAULT_KEY = re.compile(r"(arn:.*:)?alias/aws/dynamodb")


def to_terraform(design: DesignParts) -> str:
    names = Identifiers()
    blocks = [block for parts in design.tables for block in _Table(parts, names).blocks()]
    return design.comment() + Writer().file(blocks)


class _Table:
    """A table, and what CloudFormation has as its properties but Terraform as resources of their own."""

    def __init__(self, parts: TableParts, names: Identifiers) -> None:
        self._parts, self._names = parts, names
        self._label = names.snake(parts.table.name, "table")
        self._address = f"aws_dynamodb_table.{self._label}"
        self._further: list[Block] = []
        # The first replica is the table itself.
        self._home = parts.replicas[0].own if parts.replicas else parts.others.inner("", {})
        region = self._home.take("Region")
        self._region = None if region == HOME_REGION else region

    def blocks(self) -> list[Block]:
        parts = self._parts
        table = self._table()
        self._companions(parts.properties, parts.of_kind("global"), None)
        self._policy(parts.properties, (STREAM,), None)
        self._policy(self._home, ("ReplicaStreamSpecification",), None)
        for replica in parts.replicas[1:]:
            region = replica.own.take("Region")
            indexes = {name: each for name, each in replica.indexes.items() if name in parts.indexes}
            self._companions(replica.own, indexes, region)
            self._policy(replica.own, ("ReplicaStreamSpecification",), region)
            self._replica_tags(replica.own, region)
        return [table, *self._further, *scaling_blocks(parts, self._label, self._region, self._names)]

    def _table(self) -> Block:
        parts, properties = self._parts, self._parts.properties
        stream = stream_view(parts)
        arguments = {
            "region": self._region,
            "name": properties.take("TableName"),
            "billing_mode": properties.take("BillingMode"),
            **_units(properties),
            **_keys(properties.take("KeySchema")),
            "table_class": properties.take("TableClass"),
            "stream_enabled": True if stream else None,
            "stream_view_type": stream,
            "deletion_protection_enabled": properties.take("DeletionProtectionEnabled"),
            "tags": {tag["Key"]: tag["Value"] for tag in properties.take("Tags") or ()} or None,
        }
        blocks = [
            Block("attribute", {"name": each["AttributeName"], "type": each["AttributeType"]})
            for each in properties.take("AttributeDefinitions")
        ]
        blocks += map(_local_index, parts.of_kind("local").values())
        blocks += map(_global_index, parts.of_kind("global").values())
        blocks += [*self._replicas(), *_settings(properties, _TABLE_SETTINGS), *self._encryption()]
        return Block(f'resource "aws_dynamodb_table" "{self._label}"', arguments, blocks + _lifecycle(parts))

    def _replicas(self) -> list[Block]:
        parts, blocks = self._parts, []
        for own in (each.own for each in parts.replicas[1:]):
            region = own.take("Region")
            arguments = {
                "region_name": region,
                "consistency_mode": parts.shared.take("MultiRegionConsistency"),
                "kms_key_arn": self._key_arn(own.take(ENCRYPTION, "KMSMasterKeyId"), region),
                "point_in_time_recovery": own.take(RECOVERY, "PointInTimeRecoveryEnabled"),
                "deletion_protection_enabled": own.take("DeletionProtectionEnabled"),
            }
            if own.peek("TableClass") == parts.table.table_class:
                own.take("TableClass")
            blocks.append(Block("replica", arguments))
        if blocks and parts.table.capacity:
            parts.others.remark(
                "AWS adds replicas to a provisioned table only once its writes are auto-scaled, which "
                "Terraform sets up after the table. Apply this file without the replica blocks first."
            )
        if blocks and as_list(parts.shared.peek("GlobalTableWitnesses")):
            for each in parts.shared.take("GlobalTableWitnesses"):
                region = parts.shared.inner("a witness", each).take("Region")
                blocks.append(Block("global_table_witness", {"region_name": region}))
        return blocks

    def _encryption(self) -> list[Block]:
        properties = self._parts.properties
        if not properties.take(ENCRYPTION, "SSEEnabled"):
            return []
        # KMS is the only type there is.
        properties.take(ENCRYPTION, "SSEType")
        key = properties.take(ENCRYPTION, "KMSMasterKeyId") or self._home.take(ENCRYPTION, "KMSMasterKeyId")
        arn = self._key_arn(key, self._region)
        return [Block("server_side_encryption", {"enabled": True, "kms_key_arn": arn})]

    def _key_arn(self, key: Any, region: Any) -> Any:
        """CloudFormation takes a key's id or alias too. Terraform needs the ARN, so it looks that up."""
        text = gap_text(key) or str(key)
        if key is None or _DEFAULT_KEY.fullmatch(text):
            return None
        if _KEY_ARN.fullmatch(text):
            return key
        label = self._name(region, "key")
        self._further.append(Block(f'data "aws_kms_key" "{label}"', {"region": region, "key_id": key}))
        return Code(f"data.aws_kms_key.{label}.arn")

    def _companions(self, owner: Part, indexes: dict[str, Part], replica: Any) -> None:
        """Of the replica in that Region, or else of the table itself."""
        table = Code(f"{self._address}.name")
        if stream := owner.take(_KINESIS, "StreamArn"):
            precision = owner.take(_KINESIS, "ApproximateCreationDateTimePrecision")
            arguments = {"stream_arn": stream, "approximate_creation_date_time_precision": precision}
            self._add("kinesis_streaming_destination", replica, {"table_name": table, **arguments})
        self._policy(owner, (), replica)
        for name, each in {TABLE: owner, **indexes}.items():
            if flag(each.peek(_INSIGHTS, "Enabled")) is False:
                each.take(_INSIGHTS)
            elif flag(each.peek(_INSIGHTS, "Enabled")) and each.take(_INSIGHTS, "Enabled"):
                arguments = {"index_name": name or None, "mode": each.take(_INSIGHTS, "Mode")}
                self._add("contributor_insights", replica, {"table_name": table, **arguments})

    def _policy(self, owner: Part, stream: tuple[str, ...], replica: Any) -> None:
        """The table's, or else that of the stream at this path."""
        if policy := owner.take(*stream, "ResourcePolicy", "PolicyDocument"):
            is_text = isinstance(policy, str) or gap_text(policy) is not None
            arn = self._attribute("stream_arn" if stream else "arn", replica)
            arguments = {"resource_arn": arn, "policy": policy if is_text else Encoded(policy)}
            self._add("resource_policy", replica, arguments)

    def _replica_tags(self, own: Part, region: Any) -> None:
        if as_list(own.peek("Tags")):
            for tag in (own.inner(f"a tag of {own.label}", each) for each in own.take("Tags")):
                if key := tag.take("Key"):
                    value = tag.take("Value")
                    arguments = {"key": key, "value": "" if value is None else value}
                    self._add("tag", region, {"resource_arn": self._attribute("arn", region), **arguments})

    def _attribute(self, name: str, replica: Any) -> Any:
        if replica is None:
            return Code(f"{self._address}.{name}")
        return Filled(f"one([for r in {self._address}.replica : r.{name} if r.region_name == ", replica, "])")

    def _add(self, kind: str, replica: Any, arguments: Document) -> None:
        header = f'resource "aws_dynamodb_{kind}" "{self._name(replica, kind)}"'
        self._further.append(Block(header, {"region": replica or self._region, **arguments}))

    def _name(self, region: Any, kind: str) -> str:
        return self._names.snake(f"{self._label} {gap_text(region) or region or ''} {kind}", "table")


def _lifecycle(parts: TableParts) -> list[Block]:
    ignored = [f"{side.lower()}_capacity" for owner, side in parts.scaling if owner == TABLE]
    if any(owner != TABLE for owner, _ in parts.scaling):
        ignored.append("global_secondary_index")
        parts.others.remark(
            "Terraform cannot ignore an index's auto-scaled capacity alone, so it ignores every change "
            "to the global indexes. Take global_secondary_index out of ignore_changes while you change them."
        )
    policies = {name: parts.attributes.peek(name) for name in ("DeletionPolicy", "UpdateReplacePolicy")}
    retaining = [f"{name} {each}" for name, each in policies.items() if each and each.startswith("Retain")]
    for name, each in policies.items():
        if each == "Delete" or f"{name} {each}" in retaining:
            parts.attributes.take(name)
    if retaining:
        parts.others.remark(
            f"In place of {' and '.join(retaining)} there is prevent_destroy, which refuses any plan "
            "that would delete or replace the table."
        )
    arguments = {
        "ignore_changes": list(map(Code, ignored)) or None,
        "prevent_destroy": bool(retaining) or None,
    }
    return [Block("lifecycle", arguments)] if ignored or retaining else []


def _units(owner: Part) -> Document:
    return {
        "read_capacity": owner.take("ProvisionedThroughput", "ReadCapacityUnits"),
        "write_capacity": owner.take("ProvisionedThroughput", "WriteCapacityUnits"),
    }


def _keys(schema: list[Document]) -> Document:
    return {f"{key['KeyType'].lower()}_key": key["AttributeName"] for key in schema}


def _projection(index: Part) -> Document:
    return {
        "projection_type": index.take("Projection", "ProjectionType"),
        "non_key_attributes": index.take("Projection", "NonKeyAttributes"),
    }


def _local_index(index: Part) -> Block:
    arguments = {"name": index.take("IndexName"), "range_key": _keys(index.take("KeySchema"))["range_key"]}
    return Block("local_secondary_index", arguments | _projection(index))


def _global_index(index: Part) -> Block:
    """Only `key_schema` takes several attributes a key, but older providers know only the short form."""
    schema = index.take("KeySchema")
    keys, blocks = _keys(schema), []
    if len(keys) < len(schema):
        keys = {}
        blocks = [
            Block("key_schema", {"attribute_name": key["AttributeName"], "key_type": key["KeyType"]})
            for key in schema
        ]
    arguments = {"name": index.take("IndexName"), **keys, **_projection(index), **_units(index)}
    return Block("global_secondary_index", arguments, blocks + _settings(index, _SETTINGS))


def _settings(owner: Part, settings: dict[str, tuple[str, dict[str, str]]]) -> list[Block]:
    blocks = [
        Block(header, {name: owner.take(source, each) for name, each in arguments.items()})
        for source, (header, arguments) in settings.items()
    ]
    return [each for each in blocks if any(value is not None for value in each.arguments.values())]
