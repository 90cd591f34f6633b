"""Readable names for entities, for the fields of their keys, and for patterns."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import count

from console.designer.model import key_templates
from console.traffic.model.templates import BLANK

_MAX_CHARACTERS = 120
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SEPARATORS = re.compile(r"[#:|/]")


def free(stem: str, taken: Collection[str], gap: str = " ") -> str:
    stem = stem[:_MAX_CHARACTERS]
    return next(name for n in count(1) if (name := f"{stem}{gap}{n}" if n > 1 else stem) not in taken)


def words(text: str) -> str:
    """`ORDER_LINE` and `orderLine` are both "order line"."""
    return " ".join(_WORD.findall(text)).lower()


def entity_name(templates: Sequence[str]) -> str:
    """From the templates of the table's keys: the last label says what an item is."""
    for template in templates[::-1]:
        if template.startswith("$"):
            return words(template.partition("#")[0]).capitalize()
    pieces = [piece for template in templates for piece in _SEPARATORS.split(template)]
    labels = list(dict.fromkeys(filter(None, map(words, pieces))))
    # A label with no value after it, such as PROFILE, says little alone.
    chosen = labels[-1:] if BLANK in pieces[-1] else labels[-2:]
    return " ".join(chosen).capitalize() or "Item"


def field_stems(template: str) -> list[str]:
    """For each blank, the label before it: `orderLine` for `ORDER_LINE#{}`."""
    stems = [""]
    for text in template.split(BLANK)[:-1]:
        label = next(filter(None, map(words, _SEPARATORS.split(text)[::-1])), "")
        stems.append(label[0] + label.title().replace(" ", "")[1:] if label else stems[-1])
    return stems[1:]


def field_name(stem: str, taken: Collection[str], suffix: str = "Id") -> str:
    name = stem if stem.lower().endswith(suffix.lower()) else f"{stem}{suffix}" if stem else suffix.lower()
    return free(name, taken, "")


def with_fields(template: str, names: Iterable[str]) -> str:
    head, *rest = template.split(BLANK)
    return head + "".join(f"{{{name}}}{text}" for name, text in zip(names, rest, strict=False))


def blanked(template: str) -> str:
    return "".join(text + (BLANK if name else "") for text, name, _ in key_templates.parts_of(template))


def plural(noun: str) -> str:
    if re.search(r"[^aeiou]y$", noun):
        return noun[:-1] + "ies"
    if re.search(r"(ss|x|ch|sh)$", noun):
        return noun + "es"
    return noun if noun.endswith(("s", "data")) or not noun[-1:].isalpha() else noun + "s"


def some(names: Iterable[str]) -> str:
    *others, last = list(dict.fromkeys(names)) or [""]
    if len(others) > 2:
        others, last = others[:2], f"{len(others) - 1} more"
    return f"{', '.join(others)} and {last}" if others else last
