"""The resources that Terraform has beside a table, and that bear on it. Each is read, or gets a warning."""

import re
from collections import defaultdict
from contextlib import suppress
from typing import Any

from console.common.files.errors import FileError
from console.designer.formats.documents import read_documents
from console.designer.formats.kept import RECOVERY, SIDES, TABLE, Kept, with_gaps
from console.designer.formats.members import as_list, as_map, present
from console.designer.formats.notes import Notes
from console.designer.formats.scaling import read_scaling
from console.designer.formats.stand_ins import StandIn, text_of
from console.designer.formats.terraform.instances import Arguments, Instance
from console.designer.formats.terraform_scaling import ACTION, BOUNDS, SUSPENDED, TIMES, TRACKING
from storeengine.items.types import Document

_TABLE_IN = re.compile(r"(?:^|:)table/([^/]+)(?:/index/(.+)|(/stream/.*))?$")
_NAMING = ("table_name", "resource_id", "resource_arn", "global_table_arn")
_REPLICA = "aws_dynamodb_table_replica"
_SCALED = re.compile(r"dynamodb:(?:table|index):(Read|Write)CapacityUnits")
_ARN_REGION = re.compile(r"arn:[\w-]+:dynamodb:([\w-]+):")


def region_of(instance: Instance) -> Any:
    """Before version 6 of the provider, state has it only in the ARN."""
    arn = instance.values.get("arn")
    found = None if isinstance(arn, StandIn) else _ARN_REGION.match(text_of(arn))
    return text_of(instance.values.get("region")) or (found and found[1])


def replica_settings(given: Arguments, tags: Any) -> Document:
    return present(
        SSESpecification=given.renamed(KMSMasterKeyId="kms_key_arn"),
        DeletionProtectionEnabled=given.is_on("deletion_protection_enabled") or None,
        Tags=tags,
        **{RECOVERY: {"PointInTimeRecoveryEnabled": True} if given.is_on("point_in_time_recovery") else None},
    )


class Companions:
    def __init__(self, instances: list[Instance]) -> None:
        self._by_table: defaultdict[str, list[Instance]] = defaultdict(list)
        # Replicas come first, as the others may be of one.
        for each in sorted(instances, key=lambda each: each.type != _REPLICA):
            namespace = each.values.get("service_namespace")
            if namespace in (None, "dynamodb") or isinstance(namespace, StandIn):
                self._by_table[_place(each)[0]].append(each)

    def read(
        self, name: str, region: Any, table: Document, replicas: list[Document], kept: Kept, notes: Notes
    ) -> list[Document]:
        """Adds to `table`, `replicas` and `kept`. Gives the items that the file puts into the table."""
        items: list[Document] = []
        scaling: defaultdict[tuple[str, str], list[Instance]] = defaultdict(list)
        elsewhere = []
        for each in self._by_table.pop(name, ()):
            given, where, (_, index, is_stream) = Arguments(each.values, notes), region_of(each), _place(each)
            replica = next((one for one in replicas if where and one.get("Region") == where), None)
            scaled = _SCALED.fullmatch(text_of(each.values.get("scalable_dimension")))
            if each.type == _REPLICA and where and where != region:
                tags = [{"Key": key, "Value": value} for key, value in as_map(given.take("tags")).items()]
                own = replica_settings(given, tags) | given.renamed(TableClass="table_class_override")
                replicas.append({"Region": where} | own)
            elif replica is None and region and where and where != region:
                elsewhere.append(each)
            elif scaled and replica is None:
                scaling[index, scaled[1]].append(each)
            elif each.type == "aws_dynamodb_table_item":
                items += _item(each, notes)
            elif not _add_setting(each.type, given, table, replica, is_stream):
                notes.left_out(f"the resource {each.address}", "Ringside does not read it")
        # They may be of another table with this name.
        self._by_table[name] = elsewhere
        for (index, side), found in scaling.items():
            _scale(found, index, side, kept, notes)
        return items

    def warn_of_the_rest(self, notes: Notes) -> None:
        for each in (each for found in self._by_table.values() for each in found):
            notes.about(each.address).add(
                f"This {each.type} names no imported table. The design and its price leave it out."
            )


def _place(instance: Instance) -> tuple[str, str, bool]:
    """The table that it names, the index, and whether it is about the stream."""
    text = next((text_of(instance.values[name]) for name in _NAMING if instance.values.get(name)), "")
    found = _TABLE_IN.search(text)
    return (found[1], found[2] or TABLE, bool(found[3])) if found else (text, TABLE, False)


def _json(text: Any) -> Any:
    """Text that is not one JSON object stays as it is."""
    if isinstance(text, str) and not isinstance(text, StandIn) and text.lstrip().startswith("{"):
        with suppress(FileError, ValueError):
            [text] = read_documents(text)
    return text


def _item(instance: Instance, notes: Notes) -> list[Document]:
    if isinstance(item := _json(instance.values.get("item")), dict):
        return [item]
    cause = f"it depends on {item.cause}" if isinstance(item, StandIn) else "it is not a JSON object"
    notes.left_out(f"the item of {instance.address}", cause)
    return []


def _add_setting(
    kind: str, given: Arguments, table: Document, replica: Document | None, is_stream: bool
) -> bool:
    owner = table if replica is None else replica
    match kind.removeprefix("aws_dynamodb_"):
        case "resource_policy":
            if is_stream:
                owner = owner.setdefault(
                    "StreamSpecification" if replica is None else "ReplicaStreamSpecification", {}
                )
            owner["ResourcePolicy"] = {"PolicyDocument": _json(given.take("policy"))}
        case "kinesis_streaming_destination":
            owner["KinesisStreamSpecification"] = given.renamed(
                StreamArn="stream_arn",
                ApproximateCreationDateTimePrecision="approximate_creation_date_time_precision",
            )
        case "contributor_insights":
            if name := given.take("index_name"):
                indexes = as_list(owner.get("GlobalSecondaryIndexes"))
                if not (named := [each for each in indexes if each.get("IndexName") == name]):
                    return False
                owner = named[0]
            owner["ContributorInsightsSpecification"] = {"Enabled": True, **given.renamed(Mode="mode")}
        case "tag":
            tag = given.renamed(Key="key", Value="value")
            owner["Tags"] = [
                *(each for each in owner.get("Tags", ()) if each.get("Key") != tag.get("Key")),
                tag,
            ]
        case _:
            return False
    return True


def _scale(found: list[Instance], index: str, side: str, kept: Kept, notes: Notes) -> None:
    target, policy, actions = None, None, []
    for each in found:
        given = Arguments(each.values, notes)
        tracking = _renamed(given.block("target_tracking_scaling_policy_configuration"), TRACKING)
        if each.type == "aws_appautoscaling_target" and target is None:
            suspended = _renamed(given.block("suspended_state"), SUSPENDED)
            target = _renamed(given, BOUNDS) | present(
                SuspendedState=suspended, RoleARN=given.take("role_arn")
            )
        elif each.type == "aws_appautoscaling_scheduled_action":
            bounds = _renamed(given.block("scalable_target_action"), BOUNDS)
            actions.append(_renamed(given, ACTION | TIMES) | {"ScalableTargetAction": bounds})
        elif tracking and policy is None:
            policy = tracking
        else:
            notes.left_out(
                f"the resource {each.address}", "only one target and one policy that tracks it are read"
            )
    if target is None:
        notes.left_out(
            f"the resource {found[0].address}", "its aws_appautoscaling_target is not in this file"
        )
        return
    which = SIDES[side == "Write"]
    if scaling := read_scaling(
        target | present(ScheduledActions=with_gaps(actions)), policy, index, which, notes
    ):
        kept.scaling.setdefault(index, {})[which] = scaling


def _renamed(given: Arguments, words: dict[str, str]) -> Document:
    """`words` are those of the export. State has false for each switch that is not set."""
    found = given.renamed(**{ours: theirs for theirs, ours in words.items()})
    return {name: each for name, each in found.items() if each is not False}
