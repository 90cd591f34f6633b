"""The resources that a template has beside a table, and that bear on it. Each is read, or gets a warning."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from console.designer.formats.conforming import flag
from console.designer.formats.intrinsics import is_true
from console.designer.formats.kept import HOME_REGION, SIDES, TABLE, Kept, with_gaps
from console.designer.formats.members import as_map, member
from console.designer.formats.notes import Notes
from console.designer.formats.resources import Resource
from console.designer.formats.scaling import POLICY, SCALABLE_TARGET, SCALING_POLICY, read_scaling
from console.designer.formats.stand_ins import StandIn, gap, text_of
from console.designer.formats.tally import Tally

CDK_REPLICA = "Custom::DynamoDBReplica"

_RESOURCE_ID = re.compile(r"table/([^/]+)(?:/index/(.+))?")
_SCALED = re.compile(r"dynamodb:(?:table|index):(Read|Write)CapacityUnits")
_NAME = re.compile(r"[\w-]+")
_NAME_WITH_DOTS = re.compile(r"[\w.-]+")
# These use a table, and change neither it nor its price.
_USERS = ("AWS::IAM::", "AWS::Lambda::", "AWS::Serverless::Function", "AWS::CloudWatch::", "AWS::CDK::")
# These can pick tables without naming them, as by a tag.
_ABOUT_TABLES = re.compile(r"dynamo|::DAX::Cluster|::BackupSelection", re.IGNORECASE)


class Companions:
    def __init__(self, resources: list[Resource]) -> None:
        """`resources` are all but the tables."""
        self._unread = {each.name: each for each in resources if not each.type.startswith(_USERS)}
        self._properties = {
            each.name: as_map(each.get("Properties"))
            for each in resources
            if each.type in (CDK_REPLICA, SCALABLE_TARGET, SCALING_POLICY)
        }
        self._named: set[str] = set()
        self._naming: defaultdict[str, list[Resource]] = defaultdict(list)
        self._policies: defaultdict[tuple[str, ...], list[Resource]] = defaultdict(list)
        for each in self._unread.values():
            properties = self._properties.get(each.name)
            for word in set(_words(member(each.body, "Properties") if properties is None else properties)):
                self._naming[word].append(each)
            if each.type == SCALING_POLICY:
                target = member(properties, "ScalingTargetId")
                self._policies[(text_of(target),) if target else _address(properties)].append(each)

    def read(self, logical_id: str, table_name: str, kept: Kept, notes: Notes) -> None:
        names = list(filter(None, dict.fromkeys((logical_id, _reference(logical_id), table_name))))
        found = {each.name: each for name in names for each in self._naming.get(name, ())}
        for each in found.values():
            properties = self._properties.get(each.name)
            if each.type == CDK_REPLICA and text_of(member(properties, "TableName")) in names:
                self._replica(each, kept, notes)
            elif each.type == SCALABLE_TARGET:
                self._scaling(each, names, kept, notes)
        for each in found.values():
            if each.name in self._unread:
                self._named.add(each.name)
                notes.left_out(f"the resource {each.name} ({each.type})", "Ringside does not read it")

    def warn_of_the_rest(self, notes: Notes) -> None:
        for each in self._unread.values():
            dimension = text_of(member(self._properties.get(each.name), "ScalableDimension"))
            if _ABOUT_TABLES.search(each.type + dimension) and each.name not in self._named:
                notes.about(each.name).add(
                    f"This {each.type} names no imported table. The design and its price leave it out."
                )

    def _is_deployed(self, resource: Resource, notes: Notes) -> bool:
        """CDK's replicas depend on the stack's Region, which is unknown. A guess must not lose one."""
        self._unread.pop(resource.name, None)
        condition = member(resource.body, "Condition")
        verdict = resource.template.condition(condition) if condition else True
        if is_true(verdict):
            return True
        if isinstance(verdict, StandIn):
            notes.add(
                f"The condition {condition} depends on {verdict.cause}, so {resource.name} is imported."
            )
            return True
        notes.left_out(
            f"the resource {resource.name}", f"its condition {condition} is false with the defaults"
        )
        return False

    def _replica(self, resource: Resource, kept: Kept, notes: Notes) -> None:
        properties = Tally(self._properties[resource.name])
        if not properties.peek("Region") or not self._is_deployed(resource, notes):
            return
        replica = {"Region": with_gaps(text_of(properties.take("Region")))}
        kept.replicas = kept.replicas or [{"Region": HOME_REGION}]
        if replica not in kept.replicas:
            kept.replicas.append(replica)
        for name in ("TableName", "ServiceToken", "ServiceTimeout"):
            properties.take(name)
        is_retained = flag(properties.take("SkipReplicaDeletion")) or _retains(resource.get("DeletionPolicy"))
        if is_retained and not _retains(kept.attributes.get("DeletionPolicy")):
            notes.left_out(f"the retention of {resource.name}", "a replica is exported as part of its table")
        for name in properties.left():
            notes.unknown(f"{resource.name}.{name}")

    def _scaling(self, target: Resource, names: list[str], kept: Kept, notes: Notes) -> None:
        properties = self._properties[target.name]
        address = _address(properties)
        place, scaled = _RESOURCE_ID.fullmatch(address[0]), _SCALED.fullmatch(address[1])
        if not place or not scaled or place[1] not in names or not self._is_deployed(target, notes):
            return
        owner, side = place[2] or TABLE, SIDES[scaled[1] == "Write"]
        tracking = None
        for policy in (*self._policies.get((_reference(target.name),), ()), *self._policies.get(address, ())):
            given = member(self._properties[policy.name], POLICY)
            if given is None or tracking is not None:
                self._unread.pop(policy.name, None)
                notes.left_out(f"the policy {policy.name}", "only one that tracks a target is read")
            elif self._is_deployed(policy, notes):
                tracking = given
        if side in kept.scaling.get(owner, {}):
            notes.left_out(f"the resource {target.name}", "that capacity is already auto-scaled")
        elif scaling := read_scaling(properties, tracking, owner, side, notes):
            kept.scaling.setdefault(owner, {})[side] = scaling


def _reference(logical_id: str) -> str:
    """What a Ref to the resource is worked out as."""
    return str(gap(logical_id, ""))


def _address(properties: Any) -> tuple[str, ...]:
    return tuple(text_of(member(properties, name)) for name in ("ResourceId", "ScalableDimension"))


def _retains(policy: Any) -> bool:
    return text_of(policy).startswith("Retain")


def _words(value: Any) -> Iterator[str]:
    """Whatever may be the name of a table or of its resource."""
    if isinstance(value, str):
        yield from _NAME.findall(value)
        yield from _NAME_WITH_DOTS.findall(value)
    elif isinstance(value, list | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _words(each)
