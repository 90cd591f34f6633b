"""DynamoDB's own requests and replies, described for OpenAPI from botocore's model of the service.

They only describe. The engine validates these members itself, as DRF's fields would trim strings, coerce
types and refuse U+0000.
"""

from functools import cache
from typing import Any

from rest_framework import fields

from console.common.rest.serializers import Shape
from storeengine.operations.requests import unsupported

_SCALARS = {"boolean": fields.BooleanField, "integer": fields.IntegerField, "long": fields.IntegerField}
_SCALARS |= dict.fromkeys(("double", "timestamp"), fields.FloatField)


class DynamoShape(Shape):
    """The members of the shape `named`, less those in `without`, and then the fields that are declared."""

    named: str
    without: tuple[str, ...] = ()

    def get_fields(self) -> dict[str, Any]:
        shape = _model()[self.named]
        left_out = {*self.without, *unsupported.PARAMETERS.get(self.named.removesuffix("Input"), ())}
        return {
            name: _field(member["shape"], required=name in shape.get("required", ()))
            for name, member in shape["members"].items()
            if name not in left_out
        } | super().get_fields()


@cache
def dynamodb(name: str, *bases: type[Shape], without: tuple[str, ...] = ()) -> type[DynamoShape]:
    """A shape such as `PutItemInput`, with the fields of `bases` added."""
    members = {"named": name, "without": without, "__doc__": f"DynamoDB's {name}."}
    return type(f"{name}Serializer", (DynamoShape, *bases), members)


@cache
def _model() -> Any:
    # Only the schema's route pays for loading it.
    from botocore.loaders import Loader

    return Loader().load_service_model("dynamodb", "service-2")["shapes"]


def _field(name: str, **options: Any) -> Any:
    match shape := _model()[name]:
        case _ if name == "AttributeValue":  # It holds itself, so it is left open.
            return fields.DictField(**options)
        case {"type": "structure"}:
            return dynamodb(name)(**options)
        case {"type": "list"}:
            return fields.ListField(child=_field(shape["member"]["shape"]), **options)
        case {"type": "map"}:
            return fields.DictField(child=_field(shape["value"]["shape"]), **options)
        case {"enum": choices}:
            return fields.CharField(help_text=f"One of {', '.join(choices)}.", **options)
    return _SCALARS.get(shape["type"], fields.CharField)(**options)
