"""Finds how a pattern's calls must have varied to cost what they did.

Only sums were counted. So where a mean lies between two whole numbers of units, the calls are taken to be of
two sizes, one on each side of the boundary, in the shares that give that mean.
"""

from collections.abc import Callable
from dataclasses import replace
from math import isclose

from console.designer.model.design import MAX_RELATIVE_PERCENT, IndexShare, Mix, Pattern, SizeShare
from console.designer.model.plans import Plan
from console.designer.model.workloads import work_of
from console.traffic.designs.drafting.uses import Use

_TOLERANCE = 0.001
_LEAST_PERCENT = 0.001
_HALVINGS = 36
_LEAST_SPREAD = 0.02
_MOST_SPREAD = 0.5


def with_mix(plan: Plan, use: Use, mean_percent: float = 100) -> Pattern:
    """`mean_percent` is how much an average call is known to handle, of the typical one."""
    is_keyed_read = use.is_read and use.first.action == "get"
    mix = Mix(_percent(use.missing_share) if is_keyed_read else 0, _percent(use.failed_share))

    def units(mix: Mix) -> dict[str, float]:
        work, found = work_of(replace(plan, pattern=replace(plan.pattern, mix=mix))), dict[str, float]()
        for step in work.reads or work.writes:
            lane = "" if use.is_read else step.index or ""
            found[lane] = found.get(lane, 0) + step.units
        return found

    def own_units_at(percent: float) -> float:
        return units(replace(mix, sizes=(SizeShare(100, percent),))).get("", 0)

    wanted = sum(use.units.values()) if use.is_read else use.units.get("", 0)
    mix = replace(mix, sizes=_sizes(own_units_at, wanted, mean_percent))
    if use.is_read:
        return replace(plan.pattern, mix=mix)
    # An update that writes an index whose attributes it leaves alone has made a new item.
    if unexplained := use.units.keys() - units(mix).keys():
        if_new = units(replace(mix, missing_percent=100))
        shares = [use.units[index] / if_new[index] for index in unexplained & if_new.keys()]
        mix = replace(mix, missing_percent=_percent(min(1, max(shares, default=0))))
    typical = units(mix)
    indexes = (
        IndexShare(index.name, _percent(share), index.projection, index.included)
        for index in plan.blueprint.design.indexes
        if index.name in typical
        if not isclose(share := use.units.get(index.name, 0) / typical[index.name], 1, rel_tol=_TOLERANCE)
    )
    return replace(plan.pattern, mix=replace(mix, indexes=tuple(indexes)))


def _sizes(units_at: Callable[[float], float], wanted: float, mean: float) -> tuple[SizeShare, ...]:
    for percent in (100, mean):
        if isclose(units_at(percent), wanted, rel_tol=_TOLERANCE):
            return () if percent == 100 else (SizeShare(100, _rounded(percent)),)
    if units_at(_LEAST_PERCENT) > wanted * (1 + _TOLERANCE) or units_at(MAX_RELATIVE_PERCENT) < wanted:
        return ()
    boundary = _first(lambda percent: units_at(percent) > wanted * (1 + 1e-9))
    below, above = units_at(boundary * (1 - 1e-7)), units_at(boundary)
    share = max(0, wanted - below) / (above - below) if above > below else 0
    # The two sizes keep the mean, as far as each stays within its step.
    spread = (mean / boundary - 1) / (2 * share - 1) if share != 0.5 else 0
    spread = min(max(spread, _LEAST_SPREAD), _MOST_SPREAD)
    sizes = []
    for weight, units, side in ((1 - share, below, -1), (share, above, 1)):
        tries = (_rounded(boundary * (1 + side * spread / 2**halved)) for halved in range(20))
        percent = next((each for each in tries if units_at(each) == units), _rounded(boundary))
        sizes.append(SizeShare(_percent(weight), percent))
    return tuple(each for each in sizes if each.percent)


def _first(holds: Callable[[float], bool]) -> float:
    """The least percentage for which it holds."""
    low, high = _LEAST_PERCENT, MAX_RELATIVE_PERCENT / 2
    for _ in range(_HALVINGS):
        middle = (low * high) ** 0.5
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high


def _percent(share: float) -> float:
    return _rounded(100 * share)


def _rounded(number: float) -> float:
    return float(f"{number:.5g}")
