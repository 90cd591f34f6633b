"""Terraform's `aws_dynamodb_table`, in the words of AWS::DynamoDB::Table."""

from dataclasses import replace
from typing import Any

from console.common.files.errors import FileError
from console.designer.formats.building import build_table
from console.designer.formats.conforming import whole_number
from console.designer.formats.kept import HOME_REGION, RECOVERY, Kept, with_gaps
from console.designer.formats.members import as_map, present
from console.designer.formats.notes import Notes
from console.designer.formats.stand_ins import StandIn, text_of
from console.designer.formats.terraform.companions import Companions, region_of, replica_settings
from console.designer.formats.terraform.instances import MAPPING_TYPE, TABLE_TYPE, Arguments, Instance
from console.designer.formats.terraform.mappings import offer_mapping
from console.designer.formats.workbench_items import read_samples
from console.designer.model.design import MAX_TABLES, TableDesign
from console.designer.model.inference import with_entities
from storeengine.items.types import Document

_OF_NO_EFFECT = ("id", "arn", "stream_arn", "stream_label", "region", "timeouts", "create_before_destroy")
_CHECKS = ("precondition", "postcondition")


class _UnknownKeyError(Exception):
    """A table or an index with a made-up key would be of no use."""

    def __init__(self, argument: str, value: StandIn) -> None:
        self.cause = f"its {argument} depends on {value.cause}"


def read_tables(instances: list[Instance], notes: Notes) -> list[TableDesign]:
    tables = [each for each in instances if each.type == TABLE_TYPE]
    if len(tables) > MAX_TABLES:
        raise FileError(f"The file has {len(tables)} tables, and a design holds up to {MAX_TABLES}.")
    companions = Companions([each for each in instances if each.type not in (TABLE_TYPE, MAPPING_TYPE)])
    designs = []
    for each in tables:
        try:
            designs.append(_table(each, companions, notes.about(each.address)))
        except _UnknownKeyError as error:
            notes.about(each.address).add(f"The table is left out, as {error.cause}.", guesses_capacity=True)
    companions.warn_of_the_rest(notes)
    for each in instances:
        if each.type == MAPPING_TYPE:
            offer_mapping(each, notes)
    return designs


def _table(instance: Instance, companions: Companions, notes: Notes) -> TableDesign:
    given, kept = Arguments(instance.values, notes), Kept()
    keys = _keys(given)
    if not keys:
        raise FileError(f"{notes.subject}: the table has no hash_key, so its keys are not known.")
    if (name := given.take("name")) is None:
        name = instance.address.rpartition(".")[2]
        notes.add(f"There is no name, so {name!r} stands in.")
    mode = given.take("billing_mode") or "PROVISIONED"
    request = {"TableName": name, "KeySchema": keys, "BillingMode": mode, **_capacity(given, mode)}
    request |= present(
        AttributeDefinitions=[
            each.renamed(AttributeName="name", AttributeType="type") for each in given.blocks("attribute")
        ],
        LocalSecondaryIndexes=_indexes(given.blocks("local_secondary_index"), keys[:1], mode, notes),
        GlobalSecondaryIndexes=_indexes(given.blocks("global_secondary_index"), [], mode, notes),
        TableClass=given.take("table_class"),
        DeletionProtectionEnabled=given.is_on("deletion_protection_enabled") or None,
        Tags=_tags(given, notes),
        **_features(given),
    )
    if given.block("lifecycle").is_on("prevent_destroy"):
        kept.attributes = dict.fromkeys(("DeletionPolicy", "UpdateReplacePolicy"), "Retain")
    region = region_of(instance)
    replicas = [_replica(each, request, kept) for each in given.blocks("replica")]
    if witnesses := [each.renamed(Region="region_name") for each in given.blocks("global_table_witness")]:
        kept.global_properties["GlobalTableWitnesses"] = with_gaps(witnesses)
    given.warn_of_the_rest((*_OF_NO_EFFECT, *_CHECKS))
    items = companions.read(text_of(name), region, request, replicas, kept, notes)
    for each in replicas:
        if "Region" not in each:
            notes.left_out("a replica", "it has no region_name")
        elif isinstance(each["Region"], StandIn):
            notes.add(f"A replica's Region depends on {each['Region'].cause}, so it is not deployed.")
    if replicas := [each for each in replicas if "Region" in each]:
        kept.replicas = with_gaps([{"Region": region or HOME_REGION}, *replicas])
    table = build_table(request, kept, notes)
    return (
        with_entities(replace(table, samples=read_samples(table, [("", items)], notes, "its items")))
        if items
        else table
    )


def _keys(owner: Arguments) -> list[Document]:
    """State has an index's keys in both ways."""
    short = [(f"{role}_key", owner.take(f"{role}_key"), role.upper()) for role in ("hash", "range")]
    listed = [
        ("key_schema", each.take("attribute_name"), each.take("key_type"))
        for each in owner.blocks("key_schema")
    ]
    for argument, name, _ in listed or short:
        if isinstance(name, StandIn):
            raise _UnknownKeyError(argument, name)
    return [{"AttributeName": name, "KeyType": role} for _, name, role in listed or short if name]


def _indexes(blocks: list[Arguments], inherited: list[Document], mode: Any, notes: Notes) -> list[Document]:
    indexes = []
    for each in blocks:
        index = each.renamed(IndexName="name") | _capacity(each, mode)
        index["Projection"] = each.renamed(
            ProjectionType="projection_type", NonKeyAttributes="non_key_attributes"
        )
        try:
            indexes.append(index | {"KeySchema": inherited + _keys(each)})
        except _UnknownKeyError as error:
            notes.left_out(f"the index {index.get('IndexName')}", error.cause)
    return indexes


def _capacity(owner: Arguments, mode: Any) -> Document:
    units = owner.renamed(ReadCapacityUnits="read_capacity", WriteCapacityUnits="write_capacity")
    if mode == "PAY_PER_REQUEST":
        units = {name: each for name, each in units.items() if not isinstance(each, StandIn)}
    found = {
        "ProvisionedThroughput": units,
        "OnDemandThroughput": owner.block("on_demand_throughput").renamed(
            MaxReadRequestUnits="max_read_request_units", MaxWriteRequestUnits="max_write_request_units"
        ),
        "WarmThroughput": owner.block("warm_throughput").renamed(
            ReadUnitsPerSecond="read_units_per_second", WriteUnitsPerSecond="write_units_per_second"
        ),
    }
    # 0 and -1 stand for none.
    return present(
        **{
            setting: {name: each for name, each in members.items() if whole_number(each) not in (0, -1)}
            for setting, members in found.items()
        }
    )


def _features(table: Arguments) -> Document:
    """Each is off unless it is switched on."""
    found: Document = {}
    view = table.renamed(StreamViewType="stream_view_type")
    if table.is_on("stream_enabled"):
        found["StreamSpecification"] = {"StreamEnabled": True, **view}
    ttl = table.block("ttl")
    attribute = ttl.renamed(AttributeName="attribute_name")
    if ttl.is_on("enabled"):
        found["TimeToLiveSpecification"] = attribute
    recovery = table.block("point_in_time_recovery")
    days = recovery.take("recovery_period_in_days") or None
    if recovery.is_on("enabled"):
        found[RECOVERY] = present(PointInTimeRecoveryEnabled=True, RecoveryPeriodInDays=days)
    encryption = table.block("server_side_encryption")
    key = encryption.renamed(KMSMasterKeyId="kms_key_arn")
    if encryption.is_on("enabled"):
        found["SSESpecification"] = {"SSEEnabled": True, **key}
    return found


def _tags(table: Arguments, notes: Notes) -> list[Document]:
    tags: Document = {}
    for name in ("default_tags", "tags_all", "tags"):
        if isinstance(given := table.take(name), StandIn):
            notes.stood_in(name, given, None)
        tags |= as_map(given)
    return [{"Key": key, "Value": text_of(value)} for key, value in tags.items() if value is not None]


def _replica(given: Arguments, table: Document, kept: Kept) -> Document:
    if (mode := given.take("consistency_mode")) not in (None, "EVENTUAL"):
        kept.global_properties["MultiRegionConsistency"] = with_gaps(mode)
    return present(Region=text_of(given.take("region_name")) or None) | replica_settings(
        given, table.get("Tags") if given.is_on("propagate_tags") else None
    )
