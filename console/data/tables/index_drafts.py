"""An index as the pages' index builder holds it, and as DynamoDB's requests want it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import msgspec
from django import forms

from storeengine.items.schema import KeyAttribute, ProjectionType
from storeengine.items.types import Document


@dataclass(frozen=True, slots=True)
class IndexDraft:
    """A local index has no `partition` of its own. The units count only on a provisioned table."""

    name: str
    is_global: bool
    partition: tuple[KeyAttribute, ...]
    sort: tuple[KeyAttribute, ...]
    projection: ProjectionType
    included: tuple[str, ...]
    read_units: int | None
    write_units: int | None

    @property
    def attributes(self) -> tuple[KeyAttribute, ...]:
        return self.partition + self.sort if self.is_global else self.sort

    def to_request(self, table_partition: KeyAttribute, *, is_provisioned: bool) -> Document:
        projection: Document = {"ProjectionType": self.projection}
        if self.projection == "INCLUDE":
            projection["NonKeyAttributes"] = list(self.included)
        request = {
            "IndexName": self.name,
            "KeySchema": key_schema(self.partition if self.is_global else [table_partition], self.sort),
            "Projection": projection,
        }
        if self.is_global and is_provisioned:
            request["ProvisionedThroughput"] = throughput(self.read_units, self.write_units)
        return request


class IndexDraftsField(forms.CharField):
    """Holds the JSON that js/tables/index_builder.js writes."""

    widget = forms.HiddenInput({"data-draft": True})

    def clean(self, value: Any) -> list[IndexDraft]:
        try:
            return msgspec.json.decode(super().clean(value) or "[]", type=list[IndexDraft])
        except (msgspec.DecodeError, RecursionError) as error:
            raise forms.ValidationError(f"The indexes cannot be read: {error}") from None


def key_schema(partition: Iterable[KeyAttribute], sort: Iterable[KeyAttribute]) -> list[Document]:
    parts = (("HASH", partition), ("RANGE", sort))
    return [{"AttributeName": key.name, "KeyType": role} for role, keys in parts for key in keys]


def throughput(read_units: int | None, write_units: int | None) -> Document:
    return {"ReadCapacityUnits": read_units, "WriteCapacityUnits": write_units}


def attribute_definitions(keys: Iterable[KeyAttribute]) -> list[Document]:
    return [{"AttributeName": key.name, "AttributeType": key.type} for key in dict.fromkeys(keys)]


def check_types(keys: Iterable[KeyAttribute]) -> None:
    types: dict[str, str] = {}
    for key in keys:
        if types.setdefault(key.name, key.type) != key.type:
            raise forms.ValidationError(f"The attribute {key.name} must have the same type in every key.")
