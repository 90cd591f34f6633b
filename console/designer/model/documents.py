"""A design as JSON, and back. What is not a design at all, or is past a limit, is refused here."""

from typing import Any

import msgspec

from console.designer.model.design import VERSION, Design
from console.designer.model.upgrades import upgraded
from storeengine.errors import ValidationError
from storeengine.items.types import Document

MAX_DESIGN_BYTES = 8 * 1024 * 1024


def to_json(design: Design) -> bytes:
    try:
        encoded = msgspec.json.encode(design)
    except (TypeError, UnicodeError) as error:
        raise ValidationError(f"The design holds a value that JSON cannot: {error}") from None
    if len(encoded) > MAX_DESIGN_BYTES:
        raise ValidationError(f"A design may take up to {MAX_DESIGN_BYTES >> 20} MB. Keep fewer samples.")
    return encoded


def to_document(design: Design) -> Document:
    document: Document = msgspec.json.decode(to_json(design))
    return document


def from_json(text: str) -> Design:
    """Of a design that was checked when it was stored."""
    return msgspec.convert(upgraded(msgspec.json.decode(text)), Design)


def from_document(document: object) -> Design:
    version = document.get("version") if isinstance(document, dict) else None
    if isinstance(version, int) and not 1 <= version <= VERSION:
        raise ValidationError(f"The design has version {version}, and this Ringside reads up to {VERSION}.")
    document = upgraded(document)
    try:
        design = msgspec.convert(document, Design)
    except msgspec.ValidationError as error:
        raise ValidationError(f"The design is not valid: {error}") from None
    _refuse_unknown(document, to_document(design), "$")
    return design


def _refuse_unknown(given: Any, understood: Any, path: str) -> None:
    if given == understood:
        return
    if isinstance(given, dict) and isinstance(understood, dict):
        for name, member in given.items():
            if name not in understood:
                raise ValidationError(f"The design is not valid: `{path}` has no member `{str(name)[:100]}`")
            _refuse_unknown(member, understood[name], f"{path}.{name}")
    elif isinstance(given, list) and isinstance(understood, list):
        for position, (member, kept) in enumerate(zip(given, understood, strict=True)):
            _refuse_unknown(member, kept, f"{path}[{position}]")
