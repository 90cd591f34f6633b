"""A design laid out for an export, which takes from it what it writes.

Everything in the design is in one of the parts, also members that no code here knows of. What an export has
not taken is what its file lacks. So nothing has to be thought of to be named.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, fields
from typing import Any

from console.designer.formats.kept import TABLE, Side, gap_text, kept_of
from console.designer.formats.members import as_list, as_map, member, present
from console.designer.formats.portable import portable_request
from console.designer.formats.scaling import scaling_members
from console.designer.formats.tally import Tally
from console.designer.model.blueprints import Blueprint
from console.designer.model.design import Design, TableDesign
from console.designer.model.samples import Row, Samples
from console.designer.model.tables import INDEX_LISTS
from storeengine.items.types import Document, Item

HEADING = "What this file does not carry from the design"
ENCRYPTION, STREAM, GLOBAL_INDEXES = "SSESpecification", "StreamSpecification", INDEX_LISTS["global"]

_WORDS = {
    "samples": "sample items",
    "patterns": "access patterns",
    "workbench": "the settings of NoSQL Workbench",
    "aliases": "the key aliases of facets",
    "unused_attributes": "the attributes that no entity has",
}
# The fields that `portable_request` words, and those that are laid out on their own.
_OF_TABLE = (
    *("name", "partition_key", "sort_key", "indexes", "capacity", "table_class", "stream", "ttl_attribute"),
    *("settings", "kept"),
)
_OF_INDEX = ("name", "kind", "partition_keys", "sort_keys", "projection", "included", "capacity", "settings")
_OF_KEPT = (
    *("logical_id", "attributes", "properties", "index_properties", "replicas", "global_properties"),
    *("scaling", "left_out"),
)


class Part(Tally):
    def __init__(self, subject: str, label: str, document: Any) -> None:
        super().__init__(document)
        self.subject, self.label = subject, label
        self.remarks: list[str] = []
        self._inner: list[Part] = []

    def inner(self, label: str, document: Any) -> "Part":
        """A further part of the same subject. Without a label, its members count as the subject's own."""
        self._inner.append(Part(self.subject, label, document))
        return self._inner[-1]

    def remark(self, sentence: str) -> None:
        """Of something that is written, but does not mean quite the same there."""
        self.remarks.append(sentence)

    def omissions(self) -> list[str]:
        left: defaultdict[str, list[str]] = defaultdict(list, {"": []})
        remarks = []
        for part in self._family():
            names = [_WORDS.get(name, name) for name in part.left()]
            if names and part.label and part.is_untouched:
                left[""].append(part.label)
            else:
                left[part.label] += names
            remarks += [f"{self.subject}: {sentence}" for sentence in part.remarks]
        lines = [
            f"{self.subject}{label and f', {label}'}: {', '.join(dict.fromkeys(names))}."
            for label, names in left.items()
            if names
        ]
        return [_one_line(each) for each in (*lines, *remarks)]

    def _family(self) -> list["Part"]:
        return [self, *(each for part in self._inner for each in part._family())]


@dataclass(frozen=True, slots=True)
class Replica:
    own: Part
    indexes: dict[str, Part]


class TableParts:
    """In the words of AWS::DynamoDB::Table, or where that has none, of AWS::DynamoDB::GlobalTable."""

    def __init__(self, table: TableDesign) -> None:
        self.table, self.kept = table, kept_of(table)
        request = portable_request(table)
        indexes = {each["IndexName"]: each for name in INDEX_LISTS.values() for each in request.pop(name, ())}
        others = chosen([table], _OF_TABLE) | {
            name: each for name, each in table.kept.items() if name not in _OF_KEPT
        }
        self.others = Part(table.name, "", others)
        """What is no property of a table on AWS, such as its samples."""
        self.properties = self.others.inner("", self._properties(request))
        """Without the indexes."""
        self.attributes = self.others.inner("", self.kept.attributes)
        self.shared = self.others.inner("", self.kept.global_properties)
        self.indexes = self._indexes(indexes)
        self.replicas = [self._replica(each) for each in self.kept.replicas]
        self.scaling = self._scaling()
        """What still applies: the table may have gone on demand since, or lost an index."""
        if self.kept.left_out:
            self.others.remark(f"The import left out {', '.join(self.kept.left_out)}.")

    def of_kind(self, kind: str) -> dict[str, Part]:
        return {each.name: self.indexes[each.name] for each in self.table.indexes if each.kind == kind}

    def take_samples(self) -> list[tuple[Row, Item]]:
        """Those that the table can hold."""
        given = self.others.take("samples") or ()
        valid = list(Samples.of(Blueprint.of(self.table)).items.values())
        if lost := len(given) - len(valid):
            self.others.remark(
                f"Sample items that DynamoDB would refuse or overwrite are left out: {lost:,}."
            )
        return valid

    def _properties(self, request: Document) -> Document:
        table, properties = self.table, dict(request)
        if table.stream:
            properties[STREAM] = {"StreamViewType": table.stream}
        encryption = dict(properties.pop(ENCRYPTION, {}))
        if encryption.pop("Enabled", None):
            properties[ENCRYPTION] = {"SSEEnabled": True, **present(**encryption)}
        if table.ttl_attribute:
            properties["TimeToLiveSpecification"] = {"AttributeName": table.ttl_attribute, "Enabled": True}
        unused = _unused(table.settings, [*request, "Replication"])
        for name, value in self.kept.properties.items():
            if name in (STREAM, ENCRYPTION) and name in properties:
                properties[name] = as_map(value) | properties[name]
            elif name in (STREAM, ENCRYPTION) or name in properties:
                unused[name] = value
            else:
                properties[name] = value
        self.others.inner("", unused)
        return properties

    def _indexes(self, requests: Document) -> dict[str, Part]:
        parts, kept = {}, dict(self.kept.index_properties)
        for index in self.table.indexes:
            label, request = f"the index {index.name}", requests[index.name]
            own = kept.pop(index.name, {}) if index.kind == "global" else {}
            parts[index.name] = self.others.inner(label, request | _unused(own, request))
            unused = chosen([index], _OF_INDEX) | _unused(index.settings, request)
            self.others.inner("", {f"{name} of {label}": each for name, each in unused.items()})
        for index_name, own in kept.items():
            self.others.inner("", {f"{name} of the former index {index_name}": own[name] for name in own})
        return parts

    def _replica(self, replica: Document) -> Replica:
        label = f"the replica in {gap_text(replica.get('Region')) or replica.get('Region')}"
        listed = as_list(replica.get(GLOBAL_INDEXES))
        own = self.others.inner(label, _unused(replica, [GLOBAL_INDEXES]))
        named = [(str(member(each, "IndexName")), _unused(as_map(each), ["IndexName"])) for each in listed]
        parts = {name: own.inner(f"the settings of {name} in {label}", each) for name, each in named}
        return Replica(own, parts)

    def _scaling(self) -> dict[tuple[str, Side], Part]:
        owners = [TABLE, *self.of_kind("global")] if self.table.capacity else []
        parts = {
            (owner, side): self.others.inner(
                f"the auto scaling of {side.lower()}s{owner and f' of {owner}'}", scaling_members(scaling)
            )
            for owner, sides in self.kept.scaling.items()
            for side, scaling in sides.items()
        }
        return {key: part for key, part in parts.items() if key[0] in owners}


class DesignParts:
    def __init__(self, design: Design) -> None:
        self.design = design
        own = chosen([design], ("format", "version", "name", "tables", "assumptions", "kept")) | design.kept
        assumed = {f"the estimate's {name}": True for name in chosen([design.assumptions])}
        self.own = Part("The design", "", own | assumed)
        self.tables = [TableParts(table) for table in design.tables]

    def omissions(self) -> list[str]:
        """Of the export so far, as lines that are safe in a comment."""
        return [
            line for part in (self.own, *(each.others for each in self.tables)) for line in part.omissions()
        ]

    def comment(self) -> str:
        """The description and the omissions, for the languages whose comments start with #."""
        lines = [_one_line(each) for each in (self.own.take("description") or "").splitlines()]
        if omissions := self.omissions():
            lines += [*([""] if lines else []), f"{HEADING}:", *(f"- {each}" for each in omissions)]
        return "".join(f"# {each}".rstrip() + "\n" for each in lines) + ("\n" if lines else "")


def chosen(holders: Iterable[Any], but: Collection[str] = ()) -> Document:
    """The fields that any of these dataclasses has at another value than its default."""
    return {
        field.name: value
        for holder in holders
        for default in [type(holder)()]
        for field in fields(holder)
        if field.name not in but and (value := getattr(holder, field.name)) != getattr(default, field.name)
    }


def _unused(members: Document, used: Collection[str]) -> Document:
    return {name: each for name, each in members.items() if name not in used}


def _one_line(text: str) -> str:
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
