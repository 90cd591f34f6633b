"""Patterns, writes and values in a few words."""

import json
import re
from decimal import Decimal
from typing import Any

from msgspec.structs import replace

from console.traffic.model.patterns import WRITES, Part, Pattern
from console.traffic.model.steps import Change
from console.traffic.recordings.files.names import steady_name
from console.traffic.recordings.files.wording import entry_in_words, printable
from storeengine.items.types import Item, Value

_MAX_VALUE_CHARACTERS = 120


def pattern_in_words(pattern: Pattern, *, is_exact: bool = True) -> str:
    parts = (part if is_exact else Part(part.action, part.table, index=part.index) for part in pattern.parts)
    named = {replace(one, table=steady_name(one.table), queue=steady_name(one.queue)) for one in parts}
    return entry_in_words(Pattern(pattern.operation, tuple(sorted(named))))


def subject_of(pattern: Pattern) -> str:
    """Such as "Query on Orders/ByCustomer"."""
    places = {
        "/".join(filter(None, (steady_name(part.table or part.queue), part.index))) for part in pattern.parts
    }
    named = " and ".join(sorted(places - {""}))
    return printable(f"{pattern.operation} on {named}" if named else pattern.operation)


def deed_of(pattern: Pattern, change: Change) -> str:
    """Such as "`ADD points` on Members", for the part of a request that made the change."""
    old, new = change.old or {}, change.new or {}
    changed = change.added_to or [name for name in {*old, *new} if old.get(name) != new.get(name)]
    parts = [part for part in pattern.parts if part.table == change.table and part.action in WRITES]
    updates = [
        part.update for part in parts if not set(re.findall(r"[^\s,.()\[]+", part.update)).isdisjoint(changed)
    ]
    table = steady_name(change.table)
    if updates and change.new is not None:
        update = _actions_on(change.added_to, updates[0]) or updates[0]
        return printable(f"`{re.sub(r'(?<=[^=+,-]) [{][}]', '', update)}` on {table}")
    if change.new is not None and parts and all(part.action == "update" for part in parts):
        return printable(f"the update of {table}")
    return printable(f"the delete from {table}" if change.new is None else f"the put to {table}")


def _actions_on(names: list[str], update: str) -> str:
    """A mapper sets attributes of its own in every update. Those would bury the ones that add up."""
    _, *pieces = re.split(r"(?:^| )(SET|ADD|REMOVE|DELETE) ", update)
    clauses = []
    for verb, actions in zip(pieces[::2], pieces[1::2], strict=True):
        each = re.split(r", (?![^()]*\))", actions)
        if kept := [one for one in each if re.split(r"[ .\[]", one)[0] in names or "list_append(" in one]:
            clauses.append(f"{verb} {', '.join(kept)}")
    return " ".join(clauses)


def plain(value: Value) -> Any:
    """Without DynamoDB's types. Numbers are exact, and sets are sets."""
    ((kind, content),) = value.items()
    match kind:
        case "M":
            return {name: plain(member) for name, member in content.items()}
        case "L":
            return [plain(member) for member in content]
        case "N":
            return Decimal(content)
        case "NS":
            return frozenset(map(Decimal, content))
        case "SS" | "BS":
            return frozenset(content)
        case "NULL":
            return None
    return content


def value_in_words(value: Any) -> str:
    words = _as_json(value)
    return printable(
        words if len(words) <= _MAX_VALUE_CHARACTERS else words[: _MAX_VALUE_CHARACTERS - 1] + "…"
    )


def key_in_words(key: Item) -> str:
    return printable(", ".join(f"{name} = {value_in_words(plain(value))}" for name, value in key.items()))


def _as_json(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{name}: {_as_json(member)}" for name, member in value.items()) + "}"
    if isinstance(value, list | tuple | frozenset):
        return "[" + ", ".join(map(_as_json, sorted(value) if isinstance(value, frozenset) else value)) + "]"
    return f"{value:f}" if isinstance(value, Decimal) else json.dumps(value, ensure_ascii=False)
