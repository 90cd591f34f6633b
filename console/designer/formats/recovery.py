"""Point-in-time recovery as a table or a replica of a design keeps it."""

from typing import Any

from console.designer.formats.conforming import flag, whole_number
from console.designer.formats.kept import RECOVERY
from console.designer.formats.members import member
from storeengine.items.schema import MAX_RECOVERY_DAYS
from storeengine.items.types import Document


def recovery_days(properties: Any) -> int | None:
    """None if it is off. What only a deployment knows counts as on, and as the longest period."""
    switch = member(properties, RECOVERY, "PointInTimeRecoveryEnabled")
    if switch is None or flag(switch) is False:
        return None
    days = whole_number(member(properties, RECOVERY, "RecoveryPeriodInDays"))
    return MAX_RECOVERY_DAYS if days is None else days


def specification(days: int) -> Document:
    return {"PointInTimeRecoveryEnabled": True, "RecoveryPeriodInDays": days}
