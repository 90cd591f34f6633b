"""The sample items of a NoSQL Workbench model, which checks them less than DynamoDB does."""

from collections.abc import Iterable
from typing import Any, get_args

import msgspec

from console.common.files.errors import FileError
from console.common.files.nesting import is_too_deep
from console.designer.formats.conforming import flag
from console.designer.formats.members import Fraction
from console.designer.formats.notes import Notes
from console.designer.formats.stand_ins import text_of
from console.designer.model.design import MAX_SAMPLES, Sample, TableDesign, ValueType
from console.designer.model.tables import definition_of, key_attributes
from storeengine.errors import RequestError
from storeengine.items.sizes import MAX_ITEM_BYTES, item_size
from storeengine.items.types import Document, Item
from storeengine.items.values import parse_item
from storeengine.operations.plans.index_checks import check_index_keys
from storeengine.operations.requests.keys import key_of_item

_NESTED = ("M", "L", "SS", "NS", "BS")
_NULL = {"NULL": True}


def read_samples(
    table: TableDesign, groups: Iterable[tuple[str, list[Document]]], notes: Notes, own: str = "TableData"
) -> tuple[Sample, ...]:
    """`groups` has the items of the table, under "", and of each facet. Those with one key are one item."""
    definition = definition_of(table)
    key_types = {key.name: key.type for key in key_attributes(table)}
    samples: dict[object, Sample] = {}
    for facet, items in groups:
        if len(items) > MAX_SAMPLES or len(samples) > MAX_SAMPLES:
            raise FileError(f"{notes.subject}: a table of a design holds up to {MAX_SAMPLES:,} sample items.")
        for number, raw in enumerate(items, 1):
            label = f"Item {number} of {f'the facet {facet}' if facet else own}"
            try:
                item = _item(raw, key_types, label, notes)
                key = key_of_item(definition.keys, item)
                check_index_keys(definition, item)
                if item_size(item) > MAX_ITEM_BYTES:
                    raise FileError("It is larger than 400 KB.")
            except RequestError as error:
                notes.add(f"{label} is left out, as DynamoDB would refuse it. {error.message}")
                continue
            earlier = samples.get(key, Sample())
            if any(earlier.item.get(name, value) != value for name, value in item.items()):
                notes.add(f"{label} has the key of an earlier item, and overwrites it where they differ.")
            samples[key] = Sample(facet or earlier.entity, earlier.item | item)
    return tuple(samples.values())


def _item(raw: Document, key_types: dict[str, Any], label: str, notes: Notes) -> Item:
    item = {}
    for name, given in raw.items():
        value = _value(given)
        kind = key_types.get(name)
        # A cell that was left empty is saved as "" or NULL, which no key can be.
        if value is None or (kind and value in ({"S": ""}, {"B": ""}, _NULL)):
            notes.add(f"{label} has no value for {name}, so it goes without.")
            continue
        if value != given:
            notes.add(
                f"Some values of {name} are not quite DynamoDB's JSON, and are read as they seem meant."
            )
        if kind and value.keys() in ({"S"}, {"N"}) and kind not in value and kind != "B":
            notes.add(f"{label} has {name} as another type than the key's, so it is read as {kind}.")
            value = {kind: next(iter(value.values()))}
        item[name] = value
    return parse_item(item)


def _value(given: Any) -> Document | None:
    """In DynamoDB's JSON. None is an empty cell.

    People type maps and lists into Workbench by hand, and it saves what they typed: plain JSON too.
    """
    if not _is_typed(given):
        return _from_plain(given)
    [(kind, content)] = given.items()
    if kind in _NESTED and isinstance(content, str):
        content = _unquoted(content)
    match kind, content:
        case "NULL", _:
            return _NULL
        case _, None:
            return None
        case _, "" if kind not in ("S", "B"):
            return None
        case "S" | "N", int() | str():
            content = text_of(content) if kind == "S" else text_of(content).strip()
        case "BOOL", str() if flag(content) is not None:
            content = flag(content)
        case "M" | "L", dict() if _is_wrapped_twice(kind, content):
            return _value(content)
        case ("M", dict()) | ("L", list()):
            return _from_plain(content)
        case "SS" | "NS", list():
            content = [text_of(each) if isinstance(each, int | str) else each for each in content]
    return {kind: content}


def _is_typed(value: Any) -> bool:
    return isinstance(value, dict) and len(value) == 1 and next(iter(value)) in get_args(ValueType)


def _is_wrapped_twice(kind: str, content: Document) -> bool:
    """Unless it is a map whose one attribute is named M."""
    inner = content.get(kind)
    if content.keys() != {kind} or not isinstance(inner, dict | list):
        return False
    return kind == "L" or not _is_typed(inner)


def _from_plain(value: Any) -> Document:
    match value:
        case dict():
            return {"M": {name: _value(each) or _NULL for name, each in value.items()}}
        case list():
            return {"L": [_value(each) or _NULL for each in value]}
        case bool():
            return {"BOOL": value}
        case int() | Fraction():
            return {"N": str(value)}
    return _NULL if value is None else {"S": value}


def _unquoted(text: str) -> Any:
    try:
        return text if is_too_deep(text) else msgspec.json.Decoder(float_hook=Fraction).decode(text)
    except msgspec.DecodeError:
        return text
