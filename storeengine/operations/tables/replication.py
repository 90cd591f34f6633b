"""A table's kind, and a leaderless table's settings.

They come as the member `Replication`, or as tags from clients that cannot send it. A table keeps the tags
that it was given, and they follow later changes, so the two never disagree.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, get_args

from storeengine.items.schema import MergeRule, Replication, TableDefinition
from storeengine.items.types import Document
from storeengine.operations.requests.parameters import invalid
from storeengine.operations.requests.shapes import Attributes, quote
from storeengine.operations.tables.risks import risks

MODES = ("leader", "leaderless")
MERGE_RULES: tuple[MergeRule, ...] = get_args(MergeRule)

REPLICATION = Attributes()
MEMBERS = ("Mode", "N", "R", "W", "Merge", "Sloppy", "Buffered")
"""In lower case, all but the mode are the fields of `Replication`."""
MEMBER_OF_TAG = {f"ringside:{member.lower()}": member for member in MEMBERS}

_CHOICES = {"Mode": MODES, "Merge": MERGE_RULES}
_COUNTS = ("N", "R", "W")
_FLAGS = {"true": True, "false": False}
_MAX_COUNT_DIGITS = 9


def settings_of(replication: Replication | None) -> Document:
    if replication is None:
        return {"Mode": "leader"}
    return {"Mode": "leaderless"} | {member: getattr(replication, member.lower()) for member in MEMBERS[1:]}


def describe_replication(replication: Replication) -> Document:
    return settings_of(replication) | {"Risks": risks(replication)}


def requested_settings(member: Document | None, tags: Mapping[str, str]) -> Document:
    """What a request's `Replication` member and its tags ask for together."""
    settings = {}
    for name, value in (member or {}).items():
        if name not in MEMBERS:
            raise invalid(f"Replication has no member {quote(name)}. Its members are {', '.join(MEMBERS)}")
        if value is not None:
            settings[name] = _checked(name, value, f"Replication.{name}")
    for key, text in tags.items():
        if name := MEMBER_OF_TAG.get(key, ""):
            value = _from_tag(key, text)
            if settings.setdefault(name, value) != value:
                raise invalid(f"The tag {key} and Replication.{name} disagree")
    return settings


def defaults_of(tag_keys: Iterable[str]) -> Document:
    """The settings that hold once these tags are removed."""
    defaults = settings_of(Replication()) | {"Mode": "leader"}
    return {MEMBER_OF_TAG[key]: defaults[MEMBER_OF_TAG[key]] for key in tag_keys if key in MEMBER_OF_TAG}


def chosen_replication(
    current: Replication | None, settings: Document, *, is_new: bool
) -> Replication | None:
    """`settings` are from `requested_settings`. What they leave out stays as it is."""
    current_mode = settings_of(current)["Mode"]
    mode = settings.get("Mode", current_mode)
    if mode != current_mode and not is_new:
        raise invalid(
            f"This is a {current_mode} table, and a table's mode cannot be changed. "
            "Create another table and copy the items"
        )
    changes = {name.lower(): value for name, value in settings.items() if name != "Mode"}
    if mode == "leader":
        if name := next((name for name in settings if name != "Mode"), None):
            raise invalid(
                f"Replication.{name} (the tag ringside:{name.lower()}) applies only to a table "
                "whose mode is leaderless"
            )
        return None
    chosen = replace(current or Replication(), **changes)
    for name, verb, count in (("R", "read", chosen.r), ("W", "write", chosen.w)):
        if count > chosen.n:
            raise invalid(
                f"{name} is {count} and N is {chosen.n}, but a {verb} cannot wait for more replicas than "
                "an item has"
            )
    return chosen


def with_replication(table: TableDefinition, settings: Document, *, is_new: bool = False) -> TableDefinition:
    replication = chosen_replication(table.replication, settings, is_new=is_new)
    now = settings_of(replication)
    tags = {key: str(now[MEMBER_OF_TAG[key]]).lower() for key in table.tags if key in MEMBER_OF_TAG}
    return replace(table, replication=replication, tags=table.tags | tags)


def check_fits(replication: Replication | None, node_count: int, before: Replication | None = None) -> None:
    """A table whose cluster has shrunk may keep its N."""
    if replication is not None and replication.n > max(node_count, before.n if before else 0):
        raise invalid(
            f"N is {replication.n}, but each replica needs a node of its own and the cluster has {node_count}"
        )


def risks_of(member: Document, node_count: int) -> list[Document]:
    """What a new table with this `Replication` would risk. Its mode is leaderless by default."""
    chosen = chosen_replication(None, {"Mode": "leaderless"} | requested_settings(member, {}), is_new=True)
    check_fits(chosen, node_count)
    return [] if chosen is None else risks(chosen)


def _from_tag(key: str, text: str) -> Any:
    name = MEMBER_OF_TAG[key]
    value: Any = text
    if name in _COUNTS and text.isascii() and text.isdigit() and len(text) <= _MAX_COUNT_DIGITS:
        value = int(text)
    elif name not in _COUNTS and name not in _CHOICES:
        value = _FLAGS.get(text, text)
    return _checked(name, value, f"The tag {key}")


def _checked(name: str, value: Any, subject: str) -> Any:
    if name in _CHOICES:
        is_valid, wanted = value in _CHOICES[name], f"one of [{', '.join(_CHOICES[name])}]"
    elif name in _COUNTS:
        is_valid, wanted = type(value) is int and value >= 1, "a whole number of at least 1"
    else:
        is_valid, wanted = type(value) is bool, "true or false"
    if not is_valid:
        raise invalid(f"{subject} must be {wanted}, not {quote(value)}")
    return value
