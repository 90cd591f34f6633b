"""Reading the members of a document that may have any shape."""

from typing import Any

from console.common.files.errors import FileError
from storeengine.items.types import Document


class Fraction(str):
    """A JSON number with a point or an exponent, as it was written. A float would round an item's digits."""


def as_map(value: Any) -> Document:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def member(document: Any, *path: str) -> Any:
    """What lies at `path`, in any letter case; or None."""
    for name in path:
        key = spelling(document, name)
        document = None if key is None else document[key]
    return document


def spelling(document: Any, name: str) -> str | None:
    """The member's name as the document has it."""
    members = as_map(document)
    others = (key for key in members if key.strip().lower() == name.lower())
    return name if name in members else next(others, None)


def text_in(value: Any) -> str:
    """A scalar as text. Anything else is no text."""
    return str(value) if isinstance(value, str | int) else ""


def objects(document: Any, name: str, owner: str) -> list[Document]:
    """A member that is a list of objects if it is there."""
    found = member(document, name)
    if found is None:
        return []
    if not isinstance(found, list) or not all(isinstance(each, dict) for each in found):
        raise FileError(f"{owner}: {name} must be a list of objects.")
    return found


def present(**members: Any) -> Document:
    """Without the members that say nothing."""
    return {name: value for name, value in members.items() if value not in (None, [], {})}
