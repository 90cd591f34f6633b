"""Tells Terraform's files from others, and reads their tables."""

import re
from collections.abc import Sequence
from typing import Any

from console.common.files.errors import FileError
from console.designer.formats.members import as_map
from console.designer.formats.notes import Notes
from console.designer.formats.terraform.instances import Instance
from console.designer.formats.terraform.state import instances_in
from console.designer.formats.terraform.tables import read_tables
from console.designer.model.design import TableDesign
from storeengine.items.types import Document

SUFFIXES = (".tf", ".tf.json", ".tofu", ".tfvars", ".tfvars.json")

_HEADING = (
    r'(?:(?:resource|data|module|variable|provider|output)(?:[ \t]+"?[\w-]+"?){1,2}|terraform|locals) *\{'
)
# A template may have a script with such lines in it, but those are indented.
_HCL = re.compile(rf"^{_HEADING}|\A(?:\s|#.*|//.*)*+{_HEADING}", re.MULTILINE)
_PRINTED = re.compile(
    r'^(Terraform|OpenTofu) will perform the|\A\{"@level":.{,200}"@module":"\w+\.ui"', re.MULTILINE
)
_RECORDED = ("terraform_version", "format_version", "encrypted_data")
_DECLARED = ("resource", "module")


def is_hcl(text: str) -> bool:
    """Raises for what `terraform plan` prints, which looks like it."""
    if _PRINTED.search(text):
        raise FileError(
            "The file is a Terraform plan as it is printed. Save the plan with `-out`, and import the output "
            "of `terraform show -json` for it."
        )
    return bool(_HCL.search(text)) and not text.lstrip().startswith(("{", "["))


def is_terraform(document: Any) -> bool:
    members = as_map(document)
    is_declared = any(isinstance(members.get(name), dict | list) for name in _DECLARED)
    return is_declared or any(name in members for name in _RECORDED)


def read_json(document: Document, notes: Notes) -> tuple[TableDesign, ...]:
    if any(name in document for name in _DECLARED):
        return read_configuration([("", document)], notes)
    return _tables(instances_in(document), notes, "")


def read_configuration(files: Sequence[tuple[str, str | Document]], notes: Notes) -> tuple[TableDesign, ...]:
    """Each file is HCL or a JSON document, and has a name if there are several."""
    # The parser takes a while to load.
    from console.designer.formats.terraform.configuration import Configuration
    from console.designer.formats.terraform.syntax import parse_files

    try:
        instances = list(Configuration(parse_files(files, notes), notes).instances())
        advice = "Import the whole folder with its .tfvars, or the output of `terraform show -json`."
        return _tables(instances, notes, advice)
    except RecursionError:
        raise FileError("The Terraform file's blocks or values are nested too deeply.") from None


def _tables(instances: list[Instance], notes: Notes, advice: str) -> tuple[TableDesign, ...]:
    if tables := tuple(read_tables(instances, notes)):
        return tables
    causes = " ".join([*notes.warnings()[:5], advice])
    raise FileError(f"Terraform describes no aws_dynamodb_table here that can be read. {causes}".strip())
