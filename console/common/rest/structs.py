"""A serializer's fields from a msgspec struct, so that a format is declared once."""

from functools import cache
from typing import Any, TypeAlias

from msgspec import Struct, inspect
from rest_framework import serializers

from console.common.rest.serializers import Shape

AnyField: TypeAlias = "serializers.Field[Any, Any, Any, Any]"

_PLAIN: dict[type, type[AnyField]] = {
    inspect.BoolType: serializers.BooleanField,
    inspect.FloatType: serializers.FloatField,
    inspect.IntType: serializers.IntegerField,
    inspect.StrType: serializers.CharField,
}


def fields_of(struct: type[Struct], prefix: str) -> dict[str, AnyField]:
    """For replies only. In OpenAPI, the names of the structs inside it begin with `prefix`."""
    described = inspect.type_info(struct)
    assert isinstance(described, inspect.StructType)
    return {field.name: _field(field.type, prefix) for field in described.fields}


@cache
def _shape(struct: type[Struct], prefix: str) -> type[Shape]:
    return type(f"{prefix}{struct.__name__}Serializer", (Shape,), fields_of(struct, prefix))


def _field(kind: inspect.Type, prefix: str) -> AnyField:
    match kind:
        case inspect.StructType():
            return _shape(kind.cls, prefix)()
        case inspect.ListType():
            return serializers.ListField(child=_field(kind.item_type, prefix))
        case inspect.TupleType(item_types=[first, *others]) if all(other == first for other in others):
            size = len(kind.item_types)
            return serializers.ListField(child=_field(first, prefix), min_length=size, max_length=size)
        case inspect.DictType():
            return serializers.DictField(child=_field(kind.value_type, prefix))
        case inspect.LiteralType():
            # OpenAPI names an enum after its field, and many fields share a name such as `state`.
            return serializers.CharField(help_text=f"One of `{'`, `'.join(map(str, kind.values))}`.")
    return _PLAIN[type(kind)]()
