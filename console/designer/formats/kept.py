"""What a table keeps only for export. It is stored with designs, so it may only gain optional fields."""

import re
from typing import Any, Literal, TypeAlias

import msgspec

from console.designer.formats.members import Fraction
from console.designer.formats.stand_ins import StandIn, escaped
from console.designer.model.design import TableDesign
from storeengine.errors import ValidationError
from storeengine.items.types import Document

Side: TypeAlias = Literal["Read", "Write"]
SIDES: tuple[Side, ...] = ("Read", "Write")
TABLE = ""
"""Stands for the table itself where an index's name would be."""
HOME_REGION = {"Fn::Sub": "${AWS::Region}"}
RECOVERY = "PointInTimeRecoverySpecification"
GAP = re.compile(r"\$\{([A-Za-z0-9:]+)\}")


class Scaling(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    least: int
    most: int
    target_percent: float | None
    """None: there is no policy, as when only scheduled actions change the capacity."""
    target: Document = {}
    """Further members of the scalable target, such as ScheduledActions."""
    policy: Document = {}
    """Further members of the policy's configuration, such as ScaleInCooldown."""


class Kept(msgspec.Struct, omit_defaults=True):
    logical_id: str = ""
    attributes: dict[str, str] = {}
    """Of the CloudFormation resource, such as DeletionPolicy."""
    properties: Document = {}
    """As AWS::DynamoDB::Table names them. Text with gaps is an Fn::Sub of parameters."""
    index_properties: dict[str, Document] = {}
    replicas: list[Document] = []
    """As AWS::DynamoDB::GlobalTable has them. The first is the table itself, with its `properties`.

    The others have a capacity or a class only where it is not the first's.
    """
    global_properties: Document = {}
    scaling: dict[str, dict[Side, Scaling]] = {}
    workbench: Document = {}
    """Members of the table in a NoSQL Workbench model."""
    unused_attributes: dict[str, str] = {}
    """The types of those that the model declares, and no entity has."""
    aliases: dict[str, dict[str, str]] = {}
    """KeyAttributeAlias by facet."""
    left_out: list[str] = []
    """The names of what the file had and the design lacks."""

    def to_document(self) -> Document:
        document: Document = msgspec.to_builtins(self, enc_hook=str)
        return document


def kept_of(table: TableDesign) -> Kept:
    try:
        return msgspec.convert(table.kept, Kept)
    except msgspec.ValidationError as error:
        raise ValidationError(f"What {table.name} keeps for export is not valid: {error}") from None


def with_gaps(value: Any) -> Any:
    """A guess at an ARN would deploy nothing useful, so an export asks for what the import could not know."""
    if isinstance(value, dict):
        return {str(name): with_gaps(each) for name, each in value.items()}
    if isinstance(value, list):
        return [with_gaps(each) for each in value]
    if isinstance(value, Fraction):
        return float(value)
    if isinstance(value, StandIn):
        return str(value) if value.template == escaped(value) else {"Fn::Sub": value.template}
    return value


def gap_text(value: Any) -> str | None:
    """The text of an Fn::Sub that `with_gaps` made."""
    text = value.get("Fn::Sub") if isinstance(value, dict) else None
    return text if isinstance(text, str) else None
