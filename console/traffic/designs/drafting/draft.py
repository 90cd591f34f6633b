"""A design of traffic and of the tables that it used, with notes on all that was guessed or left out."""

import asyncio
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from console.designer.model.blueprints import Blueprint
from console.designer.model.calls import call_on
from console.designer.model.design import (
    MAX_ENTITIES,
    MAX_PATTERNS,
    MAX_TABLES,
    Design,
    Pattern,
    TableDesign,
)
from console.designer.model.inference import with_entities
from console.designer.model.overlaps import reads_one_item, strays_of
from console.designer.model.plans import MAX_ITEMS, Plan
from console.designer.model.rehearsal import rehearse
from console.designer.model.samples import Samples
from console.designer.model.workloads import evaluated, work_of
from console.traffic.designs.drafting import lost_tables, names
from console.traffic.designs.drafting.entities import Entities
from console.traffic.designs.drafting.mixes import with_mix
from console.traffic.designs.drafting.patterns import parts_of, pattern_of, told_apart
from console.traffic.designs.drafting.sampled import with_sampled_entities
from console.traffic.designs.drafting.skews import BusyKey, with_skews
from console.traffic.designs.drafting.uses import Use, uses_of
from console.traffic.model.seen import Seen
from storeengine.capacity.assumptions import Assumptions
from storeengine.errors import RequestError
from storeengine.items.types import Item

_MAX_DESCRIPTION_CHARACTERS = 4000
_MAX_STREAM_READS_PER_S = 1e6
_CLOSE_ENOUGH = 0.02


@dataclass(frozen=True, slots=True)
class KnownTable:
    design: TableDesign
    items: Sequence[Item] = ()
    item_count: int = 0
    busy_keys: Sequence[BusyKey] | None = None
    """None if the keys were not counted."""


@dataclass(slots=True)
class Draft:
    design: Design
    notes: list[str] = field(default_factory=list)


def tables_used(patterns: Sequence[Seen]) -> list[str]:
    """Those that a design has room for, the busiest first."""
    return list(_by_units([use for seen in patterns for use in uses_of(seen)]))[:MAX_TABLES]


def draft(
    name: str,
    origin: str,
    patterns: Sequence[Seen],
    seconds: float,
    tables: Mapping[str, KnownTable | None],
) -> Draft:
    """It has the `tables`, of which None is one that is gone. `origin` opens its description."""
    everything = sorted((use for seen in patterns for use in uses_of(seen)), key=_units, reverse=True)
    uses = [use for use in everything if use.table in tables]
    notes = [
        f"The units of {table} are left out, as the design does not have that table."
        for table in _by_units(everything)
        if table not in tables
    ]
    if surplus := uses[MAX_PATTERNS:]:
        kinds = ", ".join(dict.fromkeys(f"{use.operation} on {use.table}" for use in surplus))
        notes.append(
            f"A design has up to {MAX_PATTERNS} patterns, so the {len(surplus):,} smallest are left out, "
            f"with {sum(map(_units, surplus)) / sum(map(_units, uses)):.1%} of the units: {kinds}."
        )
    designs, made = [], list[Pattern]()
    for table_name, known in tables.items():
        own = [use for use in uses[:MAX_PATTERNS] if use.table == table_name]
        table, its = _table(table_name, known, own, seconds, notes)
        designs.append(table)
        for pattern in its:
            made.append(replace(pattern, name=names.free(pattern.name, [each.name for each in made])))
    notes += _unmodelled(patterns, {id(use.seen) for use in everything})
    stream_reads = sum(seen.counts.calls for seen in patterns if seen.pattern.operation == "GetRecords")
    assumptions = Assumptions(
        stream_reads_per_s=min(round(stream_reads / seconds, 4), _MAX_STREAM_READS_PER_S)
    )
    design = Design(name=name, tables=tuple(designs), patterns=tuple(made), assumptions=assumptions)
    return Draft(replace(design, description=_description(origin, notes)), notes)


def _units(use: Use) -> float:
    return use.calls * sum(use.units.values())


def _by_units(uses: Sequence[Use]) -> dict[str, float]:
    totals = Counter[str]()
    for use in uses:
        totals.update({use.table: _units(use)})
    return dict(totals.most_common())


def _table(
    name: str, known: KnownTable | None, uses: list[Use], seconds: float, notes: list[str]
) -> tuple[TableDesign, list[Pattern]]:
    if known is None:
        known = KnownTable(lost_tables.table_shown_by(name, uses))
        notes.append(
            f"{name} is gone, so its keys are taken from the requests and to be strings, its indexes to hold "
            "whole items, and its billing to be on demand."
        )
    table = lost_tables.with_indexes_shown_by(known.design, uses)
    for index in table.indexes[len(known.design.indexes) :]:
        notes.append(f"The index {index.name} of {name} is gone, so its keys and projection are guessed.")
    parts = [part for use in uses for part in use.parts]
    table, surplus = with_sampled_entities(table, known.items, known.item_count, parts)
    if surplus:
        notes.append(f"The {surplus:,} rarest kinds of item in {name} are counted with the others.")
    entities = Entities(table)
    # Writes show whole keys and the indexes that hold an entity, and a Scan shows the least.
    order = sorted(
        range(len(uses)),
        key=lambda at: (
            uses[at].is_read,
            uses[at].operation in ("Query", "Scan"),
            uses[at].operation == "Scan",
        ),
    )
    drafted = {at: pattern_of(uses[at], entities, seconds) for at in order}
    pairs = told_apart([(use, drafted[at]) for at, use in enumerate(uses)])
    _measure_guessed(entities, pairs, known, notes)
    blueprint = Blueprint.of(with_entities(entities.finished(), known.item_count))
    samples = Samples.of(blueprint)
    plans = [plan for use, pattern in pairs if (plan := _fitted(use, pattern, blueprint, samples, notes))]
    if plans and known.busy_keys is None:
        notes.append(f"The busiest keys of {name} were not measured, so calls are taken to be spread evenly.")
    return blueprint.design, list(with_skews(plans, known.busy_keys or ()))


def _measure_guessed(
    entities: Entities, pairs: list[tuple[Use, Pattern]], known: KnownTable, notes: list[str]
) -> None:
    for name in sorted(entities.guessed):
        own = [
            use
            for use, pattern in pairs
            if any(part.entity == name for part in pattern.items)
            or (use.operation == "Scan" and not use.first.index)
        ]
        # The samples' entities already share all the items of a table that has any.
        count = 1 if known.items else lost_tables.item_count(own, len(entities.guessed))
        entities.measure(name, count, lost_tables.item_bytes(own))
    if entities.guessed:
        notes.append(
            f"No item of {', '.join(sorted(entities.guessed))} in {entities.table.name} could be read. "
            "Sizes come from the traffic, and samples are made up. Other attributes, item counts and storage "
            "were not measured."
        )


def _fitted(
    use: Use, pattern: Pattern, blueprint: Blueprint, samples: Samples, notes: list[str]
) -> Plan | None:
    """With the mix that gives the measured units."""
    try:
        plan = _runnable(_with_strays(Plan.of(pattern, blueprint)), samples, notes)
    except RequestError as error:
        notes.append(f"“{pattern.name}” is left out, with {_units(use):,.0f} units. {error.message}")
        return None
    if use.is_done_in_part or use.lacks_entries:
        plan = _with_entries_paid_for(plan, use)
    mean_percent = 100.0
    if pattern.operation == "Scan" and (typical := sum(count for _, count in evaluated(plan))):
        mean_percent = 100 * use.counts.scanned / use.calls / typical or 100
    plan = replace(plan, pattern=with_mix(plan, use, mean_percent))
    work, measured = work_of(plan), sum(use.units.values())
    priced = work.read_units + work.write_units
    if abs(priced - measured) > measured * _CLOSE_ENOUGH:
        notes.append(f"“{pattern.name}” is priced at {priced:,.2f} units a call, but took {measured:,.2f}.")
    return plan


def _with_entries_paid_for(plan: Plan, use: Use) -> Plan:
    """For a batch of which only the units tell how many entries were done. Unprocessed ones are free."""
    work = work_of(plan)
    typical = work.read_units + sum(write.units for write in work.writes if write.index is None)
    most = MAX_ITEMS[use.operation] / len(use.parts) if use.lacks_entries else 1
    share = min(most, use.units.get("", 0) / typical)
    means = {(part.entity, part.action): part.mean * share for part, _ in plan.parts}
    items = parts_of(means, MAX_ITEMS[use.operation])
    return Plan.of(replace(plan.pattern, items=items), plan.blueprint)


def _with_strays(plan: Plan) -> Plan:
    """The items that a Query read were of every entity that its condition fits."""
    strays = [] if reads_one_item(plan) else strays_of(plan)
    if not strays:
        return plan
    total = sum(part.mean for part, _ in plan.parts)
    specimens = [*(each for _, each in plan.parts), *strays][:MAX_ENTITIES]
    whole = sum(each.entity.count or 1 for each in specimens)
    items = parts_of({(each.name, "put"): total * (each.entity.count or 1) / whole for each in specimens})
    return _with_strays(Plan.of(replace(plan.pattern, items=items), plan.blueprint))


def _runnable(plan: Plan, samples: Samples, notes: list[str]) -> Plan:
    """Raises what the endpoint would. A filter changes no units, so the pattern can do without it."""
    try:
        asyncio.run(rehearse(plan.source.table, samples, call_on(plan, samples)))
    except RequestError:
        if not plan.pattern.filter:
            raise
        notes.append(
            f"“{plan.pattern.name}” lacks its filter, which a design cannot hold: {plan.pattern.filter}"
        )
        return _runnable(replace(plan, pattern=replace(plan.pattern, filter="")), samples, notes)
    return plan


def _unmodelled(patterns: Sequence[Seen], modelled: Collection[int]) -> Iterator[str]:
    calls = Counter[tuple[str, str]]()
    for seen in patterns:
        if id(seen) not in modelled:
            calls[seen.pattern.operation, seen.pattern.parts[0].queue or ", ".join(seen.pattern.tables)] += (
                seen.counts.calls
            )
    if stream_reads := sum(calls.pop(kind) for kind in list(calls) if kind[0] == "GetRecords"):
        yield f"GetRecords ({stream_reads:,}) is no pattern. It is priced as stream reads."
    if calls:
        kinds = (
            f"{operation}{f' on {on}' if on else ''} ({count:,})"
            for (operation, on), count in calls.most_common()
        )
        yield f"These calls took no table's units, and are left out: {', '.join(kinds)}."


def _description(origin: str, notes: list[str]) -> str:
    text = "\n".join([origin, *notes])
    return text if len(text) <= _MAX_DESCRIPTION_CHARACTERS else text[:_MAX_DESCRIPTION_CHARACTERS] + "…"
