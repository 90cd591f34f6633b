"""A design as a CloudFormation template."""

import json
import re
from typing import Any

import yaml

from console.designer.formats.kept import GAP, TABLE, gap_text
from console.designer.formats.members import present
from console.designer.formats.parts import DesignParts, TableParts
from console.designer.formats.portable import Identifiers
from console.designer.formats.scaling import POLICY, SCALABLE_TARGET, SCALING_POLICY
from console.designer.formats.to_global_table import to_global_table
from console.designer.model.tables import INDEX_LISTS
from storeengine.errors import ValidationError
from storeengine.items.types import Document

_MAX_DESCRIPTION_BYTES = 1024


def to_json(design: DesignParts) -> str:
    return json.dumps(_template(design), indent=2, ensure_ascii=False) + "\n"


def to_yaml(design: DesignParts) -> str:
    return yaml.dump(_template(design), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=10_000)


class _Dumper(yaml.SafeDumper):
    """CloudFormation has no aliases, and reads more words as booleans and numbers than PyYAML does."""

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_str(self, data: str) -> yaml.ScalarNode:
        is_plain = data[:1].isalpha() and data.isprintable() and data.lower() not in ("y", "n")
        return self.represent_scalar("tag:yaml.org,2002:str", data, None if is_plain else '"')


_Dumper.add_representer(str, _Dumper.represent_str)


def _template(design: DesignParts) -> Document:
    names = Identifiers()
    resources: Document = {}
    for parts in design.tables:
        name = names.camel(parts.kept.logical_id or parts.table.name, "Table")
        resources[name] = {
            "Type": "AWS::DynamoDB::GlobalTable" if parts.replicas else "AWS::DynamoDB::Table",
            **_policies(parts.attributes.take_rest()),
            "Properties": to_global_table(parts) if parts.replicas else _table(parts),
        }
        if not parts.replicas:
            resources |= _scaling(parts, name, names)
    parameters: dict[str, str] = {}
    resources = _written(resources, parameters, names)
    description = _description(design)
    # JSON has no comments. The space keeps a user's name from being read as a reference.
    omissions = [re.sub(r"(?<=[${])(?=\{)", " ", each) for each in design.omissions()]
    return present(
        AWSTemplateFormatVersion="2010-09-09",
        Description=description or None,
        Metadata=present(NotCarriedFromTheDesign=omissions),
        Parameters={name: {"Type": "String"} for name in parameters.values()},
        Resources=resources,
    )


def _description(design: DesignParts) -> str:
    whole: str = design.own.take("description") or design.design.name
    cut = whole.encode()[:_MAX_DESCRIPTION_BYTES].decode(errors="ignore")
    if cut != whole:
        design.own.remark(f"The description is cut to {_MAX_DESCRIPTION_BYTES:,} bytes.")
    return cut


def _table(parts: TableParts) -> Document:
    indexes = {
        name: [each.take_rest() for each in parts.of_kind(kind).values()]
        for kind, name in INDEX_LISTS.items()
    }
    return parts.properties.take_rest() | present(**indexes)


def _policies(attributes: Document) -> Document:
    """cfn-lint warns of one without the other."""
    first = next(iter(attributes.values()), None)
    replacing = first and first.removesuffix("ExceptOnCreate")
    return present(DeletionPolicy=first, UpdateReplacePolicy=replacing) | attributes


class _Call(dict[str, Any]):
    """A call that the export makes itself, as opposed to a user's text."""


def _scaling(parts: TableParts, table_id: str, names: Identifiers) -> Document:
    resources = {}
    for (index, side), scaling in parts.scaling.items():
        target = names.camel(f"{table_id} {index} {side} Target", "Table")
        policy = names.camel(f"{table_id} {index} {side} Policy", "Table")
        path = f"table/${{{table_id}}}" + ("" if index == TABLE else f"/index/{index}")
        resources[target] = {
            "Type": SCALABLE_TARGET,
            "Properties": {
                "ServiceNamespace": "dynamodb",
                "ResourceId": _Call({"Fn::Sub": path}),
                "ScalableDimension": f"dynamodb:{'index' if index else 'table'}:{side}CapacityUnits",
                **scaling.take_rest(but=[POLICY, "SeedCapacity"]),
            },
        }
        if not (tracking := scaling.take(POLICY)):
            continue
        metric = {"PredefinedMetricType": f"DynamoDB{side}CapacityUtilization"}
        resources[policy] = {
            "Type": SCALING_POLICY,
            "Properties": {
                "PolicyName": policy,
                "PolicyType": "TargetTrackingScaling",
                "ScalingTargetId": _Call(Ref=target),
                POLICY: {**tracking, "PredefinedMetricSpecification": metric},
            },
        }
    return resources


def _written(value: Any, parameters: dict[str, str], names: Identifiers) -> Any:
    """With a parameter for each gap, and no text that CloudFormation or its linter would take for a call."""
    if isinstance(value, _Call):
        return dict(value)
    if (text := gap_text(value)) is not None:
        for name in GAP.findall(text):
            if not name.startswith("AWS::") and name not in parameters:
                parameters[name] = names.camel(name, "Value")
        text = GAP.sub(lambda gap: f"${{{parameters.get(gap[1], gap[1])}}}", text)
        return {"Ref": text[2:-1]} if GAP.fullmatch(text) else {"Fn::Sub": text}
    if isinstance(value, dict):
        return {name: _written(each, parameters, names) for name, each in value.items()}
    if isinstance(value, list):
        return [_written(each, parameters, names) for each in value]
    if isinstance(value, str) and "{{resolve:" in value:
        raise ValidationError(f"CloudFormation would look up {value[:100]!r}, and has no way to escape it.")
    if isinstance(value, str) and "${" in value:
        return {"Fn::Join": ["", re.split(r"(?<=\$)(?=\{)", value)]}
    return value
