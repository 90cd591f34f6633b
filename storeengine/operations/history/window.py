"""The moments at which a table can be read."""

import time
from datetime import UTC, datetime

from storeengine.errors import InvalidRestoreTimeError, RecoveryUnavailableError
from storeengine.items.schema import Table
from storeengine.operations.storage.history_rows import recovery_of


def window_of(table: Table, now: float) -> tuple[float, float]:
    """The earliest and the latest, in Unix seconds."""
    recovery = table.definition.recovery
    if recovery is None or (earliest := recovery.earliest(now)) is None:
        raise RecoveryUnavailableError(f"Point in time recovery is not enabled for table '{table.name}'")
    return earliest, max(earliest, now)


def checked_us(table: Table, at: float) -> int:
    """A moment in microseconds. Many clients send whole seconds, so all of the first one is allowed."""
    earliest, latest = window_of(table, time.time())
    if not int(earliest) <= at <= latest:
        raise InvalidRestoreTimeError(
            f"The time must be between {_shown(earliest)} and {_shown(latest)}, the history of {table.name}."
        )
    # Not `earliest`, which moves on: the same time must give the same moment in each range and page.
    return round(max(at, recovery_of(table).since or 0) * 1e6)


def _shown(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds")
