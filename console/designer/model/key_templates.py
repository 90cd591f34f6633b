"""Key templates, such as `USER#{id}`. `{line:3}` pads with zeros, so that numbers sort as text."""

import re
from base64 import b64encode
from collections.abc import Mapping

from storeengine.errors import ValidationError
from storeengine.items.keys import MAX_PARTITION_KEY_BYTES
from storeengine.items.types import Item, Value
from storeengine.items.values import parse_value

_FIELD = re.compile(r"\{([^{}:]+)(?::([0-9]{1,2}))?\}")


def names_in(template: str) -> list[str]:
    return [field[1] for field in _FIELD.finditer(template)]


def sole_name(template: str) -> str | None:
    """The attribute that is all there is to it, if one is."""
    field = _FIELD.fullmatch(template)
    return field[1] if field else None


def parts_of(template: str) -> list[tuple[str, str | None, int]]:
    """Each stretch of text, with the name and padded width of the field after it. The last has no field."""
    split = [*_FIELD.split(template), None, None]
    return [(text, name, int(width or 0)) for text, name, width in zip(*[iter(split)] * 3, strict=True)]


def is_well_formed(template: str) -> bool:
    return not {"{", "}"} & set(_FIELD.sub("", template))


def fill(template: str, texts: Mapping[str, str]) -> str:
    if sum(len(texts[name]) for name in names_in(template)) > 2 * MAX_PARTITION_KEY_BYTES:
        raise ValidationError(f"{template} gives more than the {MAX_PARTITION_KEY_BYTES} bytes of a key.")
    return _FIELD.sub(lambda field: texts[field[1]].zfill(int(field[2] or 0)), template)


def key_from(template: str, kind: str, item: Item) -> Value | None:
    """None if the item lacks something that the template names, which is how an index becomes sparse."""
    names = names_in(template)
    texts = {name: text for name in names if name in item and (text := text_of(item[name])) is not None}
    if texts.keys() != set(names):
        return None
    if names and template == f"{{{names[0]}}}" and kind in item[names[0]]:
        return item[names[0]]
    text = fill(template, texts)
    return value_of(kind, b64encode(text.encode()).decode() if kind == "B" else text)


def read_back(template: str, text: str) -> dict[str, str]:
    """What the fields held, if `text` begins as the template does."""
    head, *pieces = _FIELD.split(template)
    if not text.startswith(head):
        return {}
    rest, found = text[len(head) :], {}
    for name, separator in zip(pieces[::3], pieces[2::3], strict=True):
        found[name], _, rest = rest.partition(separator) if separator else (rest, "", "")
    return {name: part for name, part in found.items() if part}


def text_of(value: Value) -> str | None:
    """None for a value that cannot stand in a key."""
    [(kind, content)] = value.items()
    if kind == "BOOL":
        return "true" if content else "false"
    return str(content) if kind in ("S", "N", "B") else None


def value_of(kind: str, text: str) -> Value:
    """What was typed, as a value of this type. Types that cannot be typed in one line give a string."""
    if kind == "BOOL":
        return {"BOOL": text.strip().lower() == "true"}
    return parse_value({kind if kind in ("N", "B") else "S": text})
