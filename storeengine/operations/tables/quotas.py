"""DynamoDB's default quotas on how often capacity may change."""

from datetime import UTC, datetime

from storeengine.capacity.decreases import FREE_DECREASES, next_decrease_at, of_the_day
from storeengine.errors import LimitExceededError
from storeengine.items.schema import TableDefinition, ThroughputHistory

MAX_ON_DEMAND_SWITCHES = 4

_HOUR_S = 3600
_DAY_S = 24 * _HOUR_S


def decreases_today(history: ThroughputHistory, now: float) -> tuple[float, ...]:
    return of_the_day(history.decreases, now)


def check_rate_of_change(old: TableDefinition, new: TableDefinition) -> None:
    """Refuse a decrease, or a switch to on-demand, that comes too soon after others."""
    if new.on_demand_switches != old.on_demand_switches:
        _check_switches(new.on_demand_switches)
    # An index keeps its place, and a new one, at the end, has no history yet.
    for before, after in zip(_decreases(old), _decreases(new), strict=False):
        if after != before:
            _check_decreases(after)


def _decreases(table: TableDefinition) -> list[tuple[float, ...]]:
    return [table.history.decreases, *(index.history.decreases for index in table.indexes)]


def _check_switches(switches: tuple[float, ...]) -> None:
    if sum(switches[-1] - moment < _DAY_S for moment in switches) > MAX_ON_DEMAND_SWITCHES:
        raise LimitExceededError(
            "Subscriber limit exceeded: Update to PayPerRequest mode are limited to "
            f"{MAX_ON_DEMAND_SWITCHES} times in 1 day(s)."
        )


def _check_decreases(decreases: tuple[float, ...]) -> None:
    *earlier, now = decreases
    if (allowed_at := next_decrease_at(earlier, now)) > now:
        raise LimitExceededError(
            "Subscriber limit exceeded: Provisioned throughput decreases are limited within a given UTC "
            f"day. After the first {FREE_DECREASES} decreases, each subsequent decrease in the "
            f"same UTC day can be performed at most once every {_HOUR_S} seconds. "
            f"Number of decreases today: {len(earlier)}. Last decrease at {_in_words(earlier[-1])}. "
            f"Next decrease can be made at {_in_words(allowed_at)}."
        )


def _in_words(unix_s: float) -> str:
    moment = datetime.fromtimestamp(unix_s, UTC)
    return f"{moment:%A, %B %-d, %Y at %-I:%M:%S %p} Coordinated Universal Time"
