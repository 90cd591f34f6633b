"""Bends what a file says into the engine's shape for it: "5" for 5, other letter case, values left open."""

import re
from typing import Any

from console.designer.formats.notes import Notes
from console.designer.formats.stand_ins import StandIn, text_of
from storeengine.items.types import Document
from storeengine.operations.requests.shapes import Boolean, Choice, Integer, ListOf, Shape, Structure, Text

DEFAULT_UNITS = 5

_GUESSES = {
    "AttributeType": "S",
    "BillingMode": "PAY_PER_REQUEST",
    "ProjectionType": "ALL",
    "ReadCapacityUnits": DEFAULT_UNITS,
    "StreamViewType": "NEW_AND_OLD_IMAGES",
    "WriteCapacityUnits": DEFAULT_UNITS,
}
_CAPACITY = {"BillingMode", "ProvisionedThroughput", "OnDemandThroughput", "WarmThroughput"}
_SYNONYMS = {"STRING": "S", "NUMBER": "N", "BINARY": "B", "ON_DEMAND": "PAY_PER_REQUEST"}
_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_WHOLE = re.compile(r"(-?[0-9]{1,18})(\.0*)?")


def conform(shape: Shape, value: Any, path: str, notes: Notes) -> Any:
    """What cannot be bent stays as it is, for the engine's validation to name."""
    if isinstance(value, StandIn):
        guess = None if isinstance(shape, Structure | ListOf) else _scalar(shape, value)
        if guess is None or (not isinstance(shape, Text) and _is_misfit(shape, guess)):
            guess = _GUESSES.get(path.rpartition(".")[2])
        notes.stood_in(path, value, guess, is_capacity=not _CAPACITY.isdisjoint(path.split(".")))
        return guess
    if isinstance(shape, Structure) and isinstance(value, dict):
        known, others = split(value, shape.members)
        for name in others:
            notes.unknown(f"{path}.{name}".removeprefix("."))
        members = {
            name: conform(shape.members[name], each, f"{path}.{name}".removeprefix("."), notes)
            for name, each in known.items()
        }
        return {name: each for name, each in members.items() if each is not None}
    if isinstance(shape, ListOf) and isinstance(value, list | dict):
        listed = value if isinstance(value, list) else [value]
        return [each for raw in listed if (each := conform(shape.member, raw, path, notes)) is not None]
    return value if value is None or isinstance(value, list | dict) else _scalar(shape, value)


def split(document: Document, names: Any) -> tuple[Document, Document]:
    """The members that have one of the names, spelled so; and the others."""
    spellings = {name.lower(): name for name in names}
    known, others = {}, {}
    for name, value in document.items():
        if spelled := spellings.get(name.strip().lower()):
            known[spelled] = value
        else:
            others[name] = value
    return known, others


def whole_number(value: Any) -> int | None:
    found = _WHOLE.fullmatch(text_of(value).strip())
    return int(found[1]) if found else None


def flag(value: Any) -> bool | None:
    return _FLAGS.get(text_of(value).strip().lower())


def _scalar(shape: Shape, value: Any) -> Any:
    text = str(text_of(value))
    if isinstance(shape, Choice):
        word = text.strip().upper()
        return next((each for each in (word, _SYNONYMS.get(word)) if each in shape.options), text)
    found = (
        whole_number(text)
        if isinstance(shape, Integer)
        else flag(text)
        if isinstance(shape, Boolean)
        else None
    )
    return text if found is None else found


def _is_misfit(shape: Shape, value: Any) -> bool:
    return type(value) is not shape.json_type or bool(shape.check("", value))
