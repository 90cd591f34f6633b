"""Optimistic locking reads again and writes again when a write fails the condition on its version.

After a lost reply that was its own write, so the version ends up one higher. That harms nobody, as long as
the second write changed nothing else.
"""

import re
from decimal import Decimal

from console.traffic.model.patterns import Pattern
from console.traffic.model.steps import Change
from storeengine.items.types import Value

_NAME_OF_A_VERSION = re.compile(r"version|revision|^_*(v|ver|rev)$", re.IGNORECASE)
_DATE = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:")
_DAY_S = 24 * 3600


def idle_version(pattern: Pattern, change: Change, now_s: float) -> str | None:
    """The name of the version, if the write checked it, raised it by one, and changed only times besides."""
    old, new = change.old or {}, change.new or {}
    changed = [name for name in {*old, *new} if old.get(name) != new.get(name)]
    match [name for name in changed if not _is_time(new.get(name, {}), now_s)]:
        case [name] if _NAME_OF_A_VERSION.search(name) and all(
            "N" in one.get(name, {}) for one in (old, new)
        ):
            conditions = (part.condition for part in pattern.parts if part.table == change.table)
            is_checked = any(f"{name} = " in condition for condition in conditions)
            if is_checked and Decimal(new[name]["N"]) - Decimal(old[name]["N"]) == 1:
                return name
    return None


def _is_time(value: Value, now_s: float) -> bool:
    if "N" in value:
        return any(abs(float(value["N"]) / unit - now_s) < _DAY_S for unit in (1, 1000))
    return bool(_DATE.match(value.get("S", "")))
