"""A designed table in words that AWS knows, for the exports that are deployed there."""

import re
from collections.abc import Iterable

from console.designer.model.blueprints import Blueprint
from console.designer.model.design import Design, TableDesign
from console.designer.model.tables import create_request
from storeengine.errors import ValidationError
from storeengine.items.types import Document


def check_finished(design: Design) -> None:
    names = [table.name for table in design.tables]
    if not names:
        raise ValidationError("The design has no tables to export.")
    for table in design.tables:
        for fault in Blueprint.of(table).faults:
            raise ValidationError(f"The table {table.name!r} cannot be exported yet. {fault.message}")
        if names.count(table.name) > 1:
            raise ValidationError(f"Two tables are named {table.name}.")


def portable_request(table: TableDesign) -> Document:
    """No SDK can send `Replication`, so it goes as the tags that mean the same to Ringside."""
    request = {name: value for name, value in create_request(table).items() if value not in (None, [], {})}
    tags = {tag["Key"]: tag["Value"] for tag in request.get("Tags", ())}
    for name, value in request.pop("Replication", {}).items():
        if value is not None:
            tags[f"ringside:{name.lower()}"] = str(value).lower() if isinstance(value, bool) else str(value)
    return request | ({"Tags": [{"Key": key, "Value": tags[key]} for key in tags]} if tags else {})


class Identifiers:
    """Names for a generated file, each made from a user's text and different from the others."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self._taken = set(reserved)

    def snake(self, text: str, kind: str) -> str:
        words = _words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text), kind)
        return self._unique("_".join(words).lower(), "_")

    def camel(self, text: str, kind: str) -> str:
        return self._unique("".join(word[0].upper() + word[1:] for word in _words(text, kind)), "")

    def _unique(self, wanted: str, separator: str) -> str:
        name, serial = wanted[:200], 1
        while name in self._taken:
            serial += 1
            name = f"{wanted[:200]}{separator}{serial}"
        self._taken.add(name)
        return name


def _words(text: str, kind: str) -> list[str]:
    words = re.findall(r"[A-Za-z0-9]+", text)
    return words if words and words[0][0].isalpha() else [kind, *words]
