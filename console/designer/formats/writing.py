"""The formats that a design can be exported in."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import msgspec

from console.designer.formats import to_cloudformation
from console.designer.formats.parts import DesignParts
from console.designer.formats.portable import check_finished
from console.designer.formats.to_boto3 import to_boto3
from console.designer.formats.to_terraform import to_terraform
from console.designer.formats.to_workbench import to_workbench
from console.designer.model.design import Design
from console.designer.model.documents import to_json
from storeengine.errors import ResourceNotFoundError, ValidationError
from storeengine.items.types import Document


@dataclass(frozen=True, slots=True)
class Format:
    name: str
    title: str
    description: str
    suffix: str
    write: Callable[[DesignParts], str] | None = None
    """None: the design as it is."""


OWN = Format("ringside", "Ringside", "The whole design, to share or keep in Git.", ".ringside.json")
FORMATS = (
    OWN,
    Format("workbench", "NoSQL Workbench", "Tables, facets and samples.", ".workbench.json", to_workbench),
    Format(
        "cloudformation",
        "CloudFormation",
        "The tables, in YAML.",
        ".template.yaml",
        to_cloudformation.to_yaml,
    ),
    Format(
        "cloudformation-json",
        "CloudFormation JSON",
        "The tables, in JSON.",
        ".template.json",
        to_cloudformation.to_json,
    ),
    Format("terraform", "Terraform", "The tables, for the AWS provider.", ".tf", to_terraform),
    Format(
        "boto3", "Python", "Creates the tables and runs each pattern with boto3.", "_patterns.py", to_boto3
    ),
)


def write_design(design: Design, format_name: str) -> tuple[str, str]:
    """The file's name and its text. Only Ringside's own format can hold an unfinished design."""
    chosen = next((each for each in FORMATS if each.name == format_name), None)
    if chosen is None:
        names = ", ".join(each.name for each in FORMATS)
        raise ResourceNotFoundError(f"There is no format {format_name!r:.60}. There are: {names}.")
    stem = "_".join(re.findall(r"[a-z0-9]+", design.name.lower()))[:80] or "design"
    return stem + chosen.suffix, _written(design, chosen)[0]


def offers(design: Design) -> list[Document]:
    """Each format, with what its file would not carry, or why there can be none."""
    found = []
    for each in FORMATS:
        offer: Document = {"name": each.name, "title": each.title, "description": each.description}
        try:
            offer |= {"omissions": _written(design, each)[1], "refusal": None}
        except ValidationError as error:
            offer |= {"omissions": [], "refusal": error.message}
        found.append(offer)
    return found


def _written(design: Design, chosen: Format) -> tuple[str, list[str]]:
    if chosen.write is None:
        return msgspec.json.format(to_json(design), indent=2).decode() + "\n", []
    check_finished(design)
    parts = DesignParts(design)
    return chosen.write(parts), parts.omissions()
