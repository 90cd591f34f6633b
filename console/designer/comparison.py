"""Two designs side by side. Their parts are matched by name."""

from collections.abc import Iterator
from dataclasses import fields
from typing import Any, TypeAlias

import msgspec

from console.designer.advice import advise
from console.designer.model.design import Attribute, Capacity, Design, Key, Mix, Part
from console.designer.pricing.copies import copies_of
from console.designer.pricing.estimates import estimate
from storeengine.capacity.prices import Prices
from storeengine.items.types import Document

_Facts: TypeAlias = dict[str, dict[str, str | None]]
"""By subject, then by field."""

_NOT_FIELDS = {"name", "indexes", "entities", "samples", "kept", "keys"}
_PATTERN_FIGURES = ("read_units", "write_units", "monthly_usd")


def compare(left: Design, right: Design, prices: Prices | None = None) -> Document:
    sides = [_side(design, prices) for design in (left, right)]
    ours, theirs = (
        {row["name"]: {name: row[name] for name in _PATTERN_FIGURES} for row in side["estimate"]["patterns"]}
        for side in sides
    )
    return {
        "left": sides[0],
        "right": sides[1],
        "differences": list(_differences(_facts(left), _facts(right))),
        "patterns": [
            {"name": name, "left": ours.get(name), "right": theirs.get(name)} for name in ours | theirs
        ],
    }


def _side(design: Design, prices: Prices | None) -> Document:
    priced = estimate(design, prices)
    return {"monthly_usd": priced["monthly_usd"], "estimate": priced, "advice": len(advise(design, prices))}


def _differences(left: _Facts, right: _Facts) -> Iterator[Document]:
    for subject in left | right:
        ours, theirs = left.get(subject), right.get(subject)
        if ours is None or theirs is None:
            yield {
                "subject": subject,
                "field": "definition",
                "left": _summary(ours),
                "right": _summary(theirs),
            }
            continue
        for field in ours | theirs:
            if ours.get(field) != theirs.get(field):
                yield {
                    "subject": subject,
                    "field": field,
                    "left": ours.get(field),
                    "right": theirs.get(field),
                }


def _summary(facts: dict[str, str | None] | None) -> str | None:
    if facts is None:
        return None
    return "; ".join(f"{field}: {text}" for field, text in facts.items() if text not in (None, "no", "0"))


def _facts(design: Design) -> _Facts:
    facts = {"Billing": _fields(design.assumptions)}
    for table in design.tables:
        subject = f"Table {table.name}"
        facts[subject] = _fields(table) | {"samples": f"{len(table.samples):,}"}
        facts[subject]["capacity"] = _text(table.capacity) or "on demand"
        copies = copies_of(table, None)
        facts[subject]["Regions"] = _text(len(copies)) if copies[1:] else None
        facts[subject]["Regions with recovery"] = _text(sum(copy.has_recovery for copy in copies) or None)
        facts |= {f"{subject}, index {index.name}": _fields(index) for index in table.indexes}
        for entity in table.entities:
            own = _fields(entity) | {
                f"key {name}": template or None for name, template in entity.keys.items()
            }
            del own["attributes"]
            own |= {f"attribute {each.name}": _text(each) for each in entity.attributes}
            facts[f"{subject}, entity {entity.name}"] = own
    for position, pattern in enumerate(design.patterns):
        subject = f"Pattern {pattern.name or position + 1}"
        facts[f"{subject} ({position + 1})" if subject in facts else subject] = _fields(pattern)
    return facts


def _fields(holder: Any) -> dict[str, str | None]:
    names = (field.name for field in fields(holder) if field.name not in _NOT_FIELDS)
    return {name.replace("_", " "): _text(getattr(holder, name)) for name in names}


def _text(value: object) -> str | None:
    match value:
        case None | "" | ():
            return None
        case bool():
            return "yes" if value else "no"
        case int() | float():
            return f"{value:,.15g}"
        case Key(name, kind):
            return f"{name} ({kind})"
        case Capacity(read_units, write_units):
            return f"{read_units:,} RCU, {write_units:,} WCU"
        case Attribute(_, kind, size, distinct, only_in_keys):
            values = f", {distinct:,} values" if distinct else ""
            return f"{kind}, {size:,} bytes{values}{', only in keys' * only_in_keys}"
        case Mix(missing, failed, sizes, indexes):
            shares = (
                missing and f"{missing:g}% missing",
                failed and f"{failed:g}% failed",
                *(f"{each.percent:g}% at {each.size_percent:g}% of the size" for each in sizes),
                *(f"{each.percent:g}% of the writes to {each.index}" for each in indexes),
            )
            return _text(tuple(filter(None, shares)))
        case Part(entity, _, action):
            return f"{_text(value.mean)} {entity or 'of the first entity'}" + (
                "" if action == "put" else f" ({action})"
            )
        case tuple():
            return ", ".join(filter(None, map(_text, value)))
        case dict():
            return msgspec.json.encode(value, order="sorted").decode() if value else None
    return str(value)
