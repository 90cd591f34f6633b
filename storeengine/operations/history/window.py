"""The moments at which a table can be read."""

import math
import time
from datetime import UTC, datetime

from storeengine.errors import InvalidRestoreTimeError, RecoveryUnavailableError
from storeengine.items.schema import Recovery, Table
from storeengine.operations.storage.history_rows import recovery_of

GRACE_S = 300
"""The period's start moves on while a client sends back the earliest time that it was given."""
_CLOCK_SKEW_S = 60
_MILLISECOND_S = 0.0011
"""With room for a float's error."""


def window_of(table: Table, now: float) -> tuple[float, float]:
    """The earliest and the latest, in Unix seconds."""
    earliest = _earliest(table, now)
    return earliest, max(earliest, now)


def described_window(table: Table, now: float) -> tuple[float, float]:
    """In the milliseconds that most clients keep."""
    earliest, latest = window_of(table, math.floor(now * 1000) / 1000)
    return round(earliest, 3), round(latest, 3)


def unreadable_through(recovery: Recovery, now: float) -> float:
    """No process accepts a moment up to this one, now or later."""
    return (recovery.earliest(now - GRACE_S) or 0) - _CLOCK_SKEW_S


def checked_us(table: Table, at: float) -> int:
    """A moment in microseconds. Clients cut the earliest to seconds or milliseconds, which is allowed."""
    now = time.time()
    (earliest, latest), oldest = window_of(table, now), _earliest(table, now - GRACE_S)
    if not (oldest - _MILLISECOND_S <= at <= latest or at == int(oldest)):
        raise InvalidRestoreTimeError(
            f"The time must be between {_shown(earliest)} and {_shown(latest)}, the history of {table.name}."
        )
    # Not `earliest`, which moves on: the same time must give the same moment in each range and page.
    return round(max(at, recovery_of(table).since or 0) * 1e6)


def require_history(table: Table, serial: int) -> Table:
    """For long work, during which recovery may be switched off, and even on again."""
    if table.definition.recovery is None or table.definition.recovery.serial != serial:
        raise RecoveryUnavailableError(f"The history of {table.name} was switched off.")
    return table


def _earliest(table: Table, now: float) -> float:
    recovery = table.definition.recovery
    if recovery is None or (earliest := recovery.earliest(now)) is None:
        raise RecoveryUnavailableError(f"Point in time recovery is not enabled for table '{table.name}'")
    return earliest


def _shown(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds")
