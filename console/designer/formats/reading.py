"""A design from a file in any of the formats, which is told by what the file holds."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from console.common.files.decoding import whole_text
from console.common.files.errors import FileError
from console.designer.formats.documents import read_documents
from console.designer.formats.members import as_map, member
from console.designer.formats.notes import Notes
from console.designer.formats.requests import find_requests, read_request, unread_members
from console.designer.formats.templates import TYPES, is_template, read_template
from console.designer.formats.terraform.reading import (
    SUFFIXES,
    is_hcl,
    is_terraform,
    read_configuration,
    read_json,
)
from console.designer.formats.workbench import read_model
from console.designer.model.design import FORMAT, MAX_TABLES, Design, TableDesign
from console.designer.model.documents import from_document, to_document

# Room for the largest design, indented as an export has it.
MAX_FILE_BYTES = 16 << 20

_MAX_NAME, _MAX_DESCRIPTION = 255, 4096
_UNKNOWN = (
    "The file is not a design. Ringside reads its own JSON, NoSQL Workbench models, CloudFormation and SAM "
    "templates, serverless.yml, Terraform, and CreateTable or DescribeTable JSON. Items are imported on a "
    "table's page."
)


def read_design(
    data: bytes, filename: str, encoding: str | None = None, notes: Notes | None = None
) -> tuple[Design, list[str]]:
    """With its warnings. Raises ValidationError, whose message names the cause."""
    text = whole_text(data, MAX_FILE_BYTES, encoding)
    notes = notes or Notes()
    stem = PurePosixPath(filename.replace("\\", "/")).name.split(".")[0] or "Imported"
    if is_hcl(text):
        return _whole([Design(tables=read_configuration([("", text)], notes))], stem, notes)
    documents = [each for each in read_documents(text) if each is not None]
    if len(documents) > MAX_TABLES:
        raise FileError(
            f"The file holds more than {MAX_TABLES} documents. Items are imported on a table's page."
        )
    if len(documents) == 1 and member(documents[0], "format") == FORMAT:
        return from_document(_own(text, documents[0])), notes.warnings()
    parts = [_foreign(each, stem, notes) for each in documents]
    if not any(part.tables for part in parts):
        causes = notes.warnings()[:5] if (refusal := _no_tables(documents)) != _UNKNOWN else []
        raise FileError(" ".join([refusal, *causes]))
    return _whole(parts, stem, notes)


def read_files(
    files: Sequence[tuple[str, bytes]], encoding: str | None = None, notes: Notes | None = None
) -> tuple[Design, list[str]]:
    """One file of any format, or those of a Terraform folder. Each comes with its name."""
    if len(files) == 1:
        return read_design(files[0][1], files[0][0], encoding, notes)
    notes = notes or Notes()
    room = MAX_FILE_BYTES
    contents: list[tuple[str, Any]] = []
    for name, data in files:
        if not name.endswith(SUFFIXES):
            raise FileError(f"Only .tf and .tfvars files make one design together, and {name} is neither.")
        try:
            text = whole_text(data, room, encoding)
            room -= len(text)
            contents.append((name, as_map(read_documents(text)[0]) if text.lstrip()[:1] == "{" else text))
        except FileError as error:
            raise FileError(f"{name}: {error.message}") from None
    tables = read_configuration(contents, notes)
    return _whole([Design(tables=tables)], tables[0].name if len(tables) == 1 else "Terraform", notes)


def _whole(parts: list[Design], stem: str, notes: Notes) -> tuple[Design, list[str]]:
    tables = [table for part in parts for table in part.tables]
    if len(parts[0].description) > _MAX_DESCRIPTION:
        notes.add(f"The description is cut to {_MAX_DESCRIPTION:,} characters.")
    design = replace(
        parts[0],
        name=(parts[0].name or stem)[:_MAX_NAME],
        description=parts[0].description[:_MAX_DESCRIPTION],
        tables=_named_apart(tables, notes),
    )
    return from_document(to_document(design)), notes.warnings()


def _own(text: str, document: Any) -> Any:
    """Its rates are fractions, which `read_documents` leaves as text."""
    return json.loads(text.strip(), strict=False, parse_constant=str) if text.lstrip()[0] == "{" else document


def _foreign(document: Any, stem: str, notes: Notes) -> Design:
    if member(document, "DataModel") is not None:
        return read_model(document, notes)
    if is_terraform(document) and not member(document, "service"):
        return Design(tables=read_json(document, notes))
    # `aws cloudformation get-template` wraps a template, and gives one in YAML as text.
    if body := member(document, "TemplateBody"):
        document = next(iter(read_documents(body)), None) if isinstance(body, str) else body
    if is_template(document):
        service = member(document, "service", "name") or member(document, "service")
        description = member(document, "Description")
        return Design(
            name=str(service) if isinstance(service, str) else "",
            description=str(description) if isinstance(description, str) else "",
            tables=tuple(read_template(document, notes)),
        )
    requests = find_requests(document)
    if len(requests) > MAX_TABLES:
        raise FileError(f"The file has {len(requests)} tables, and a design holds up to {MAX_TABLES}.")
    if unread := list(dict.fromkeys(unread_members(document))):
        notes.add(f"What is outside a table's definition is not read: {', '.join(unread)}.")
    tables = tuple(read_request(each, stem, notes) for each in requests)
    return Design(name=tables[0].name if len(tables) == 1 else "", tables=tables)


def _no_tables(documents: list[Any]) -> str:
    if any(member(each, "DataModel") is not None for each in documents):
        return "The NoSQL Workbench model has no tables."
    if any(map(is_template, documents)):
        return f"The template has no table: no resource is of type {', '.join(TYPES[:-1])} or {TYPES[-1]}."
    return _UNKNOWN


def _named_apart(tables: list[TableDesign], notes: Notes) -> tuple[TableDesign, ...]:
    named: dict[str, TableDesign] = {}
    for table in tables:
        name, serial = table.name, 1
        while name in named:
            serial += 1
            name = f"{table.name[: _MAX_NAME - 5]}-{serial}"
        if serial > 1:
            notes.about(table.name).add(f"Another table has this name, so {name!r} stands in.")
        named[name] = replace(table, name=name)
    return tuple(named.values())
