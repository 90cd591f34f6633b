"""Gives patterns the share of their calls that went to the busiest partition key."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from console.designer.model import key_templates
from console.designer.model.design import IndexShare, Pattern
from console.designer.model.plans import Plan
from console.designer.model.workloads import work_of
from console.traffic.designs.drafting import names
from console.traffic.designs.drafting.entities import matches
from console.traffic.model.templates import BLANK
from storeengine.items.types import Item

_Place: TypeAlias = tuple[str, bool, tuple[str, ...]]
"""A global index or the table, whether it is read, and the templates of the partition key there."""


class BusyKey(NamedTuple):
    index_name: str
    """Empty for the table."""
    is_read: bool
    key: Item
    share: float
    """Of all the units that were read, or written, there."""


def with_skews(plans: Sequence[Plan], busy: Sequence[BusyKey]) -> Iterator[Pattern]:
    """Keys are not counted by pattern, so patterns that use the same template get the same share."""
    loads, totals = [dict(_loads(plan)) for plan in plans], Counter[_Place]()
    for load in loads:
        totals.update(load)

    def percent(place: _Place) -> float:
        whole = sum(units for other, units in totals.items() if other[:2] == place[:2])
        shares = (each.share for each in busy if each[:2] == place[:2] and _fits(each.key, place[2]))
        return min(100, 100 * max(shares, default=0) * whole / totals[place])

    for plan, load in zip(plans, loads, strict=True):
        pattern = plan.pattern
        for index_name in dict.fromkeys(place[0] for place in load):
            # A batch may have only a few items under the template whose key is busy.
            own = {place: units for place, units in load.items() if place[0] == index_name}
            hottest = max(percent(place) * units if place[2] else 0 for place, units in own.items())
            if hottest := round(hottest / sum(own.values()), 1):
                pattern = _skewed(plan, pattern, "" if pattern.is_read else index_name, hottest)
        yield pattern


def _loads(plan: Plan) -> Iterator[tuple[_Place, float]]:
    work, pattern = work_of(plan), plan.pattern
    definition, loads = plan.source.table.definition, Counter[_Place]()
    indexes = {index.name: index for index in definition.global_indexes}
    steps = [(read.index, plan.parts[0][1].name, read.units) for read in work.reads]
    for index_name, entity, units in steps + [(one.index, one.entity, one.units) for one in work.writes]:
        index, specimen = indexes.get(index_name or ""), plan.blueprint.specimens[entity]
        keys = index.keys.partition if index else (definition.keys.partition,)
        templates = tuple(names.blanked(specimen.template_of(key.name)) for key in keys)
        place = index.name if index else "", pattern.is_read, () if pattern.operation == "Scan" else templates
        loads.update({place: units * pattern.rate})
    return ((place, units) for place, units in loads.items() if units)


def _fits(key: Item, templates: tuple[str, ...]) -> bool:
    texts = (key_templates.text_of(value) or "" for value in key.values())
    return all(one == BLANK or matches(one, text) for one, text in zip(templates, texts, strict=True))


def _skewed(plan: Plan, pattern: Pattern, index_name: str, percent: float) -> Pattern:
    if not index_name:
        return replace(pattern, hottest_percent=percent)
    index = next(each for each in plan.blueprint.design.indexes if each.name == index_name)
    shares = {each.index: each for each in pattern.mix.indexes}
    share = shares.get(index_name, IndexShare(index_name, 100, index.projection, index.included))
    shares[index_name] = replace(share, hottest_percent=percent)
    return replace(pattern, mix=replace(pattern.mix, indexes=tuple(shares.values())))
