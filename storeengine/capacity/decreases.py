"""DynamoDB's quota on lowering provisioned capacity: four each UTC day, then one an hour after the last."""

from collections.abc import Iterable

FREE_DECREASES = 4

_HOUR_S = 3600
_DAY_S = 24 * _HOUR_S


def of_the_day(decreases: Iterable[float], now: float) -> tuple[float, ...]:
    return tuple(moment for moment in decreases if moment // _DAY_S == now // _DAY_S)


def may_decrease(earlier: Iterable[float], now: float) -> bool:
    """`earlier` are the times of other decreases, oldest first."""
    return next_decrease_at(earlier, now) <= now


def next_decrease_at(earlier: Iterable[float], now: float) -> float:
    today = of_the_day(earlier, now)
    if len(today) < FREE_DECREASES:
        return now
    return min(today[-1] + _HOUR_S, (now // _DAY_S + 1) * _DAY_S)
