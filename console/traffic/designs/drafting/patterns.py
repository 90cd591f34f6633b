"""A use of a table as one of a design's patterns, with every call alike."""

from collections import Counter
from dataclasses import replace
from math import ceil
from typing import cast

from console.designer.model import design, key_templates
from console.designer.model.conditions import attributes_in
from console.designer.model.design import MAX_ATTRIBUTES, Pattern
from console.designer.model.plans import MAX_ITEMS
from console.traffic.designs.drafting import conditions, names
from console.traffic.designs.drafting.entities import Entities
from console.traffic.designs.drafting.uses import Use
from console.traffic.model.patterns import Part
from console.traffic.model.templates import BLANK

_VERBS = {"get": "Get", "put": "Put", "update": "Update", "delete": "Delete", "check": "Check"}


def pattern_of(use: Use, entities: Entities, seconds: float) -> Pattern:
    pattern = Pattern("", entities.table.name, use.operation, float(f"{use.calls / seconds:.5g}"))
    pattern = replace(pattern, consistent=use.first.consistent and not pattern.is_transaction)
    return (_paged if use.first.action in ("query", "scan") else _keyed)(pattern, use, entities)


def told_apart(pairs: list[tuple[Use, Pattern]]) -> list[tuple[Use, Pattern]]:
    """Patterns of one name each gain the first trait that their namesakes do not all share."""

    def named(use: Use, pattern: Pattern) -> Pattern:
        others = [_traits(*pair) for pair in pairs if pair[1].name == pattern.name]
        own = (each for each in _traits(use, pattern) if not all(each in other for other in others))
        return replace(pattern, name=pattern.name + next(own, ""))

    return [(use, named(use, pattern)) for use, pattern in pairs]


def _traits(use: Use, pattern: Pattern) -> list[str]:
    part = use.first
    traits = (
        part.descending and ", descending",
        part.consistent and ", consistently",
        part.projection and f", only {names.some(part.projection)}",
        part.condition and f", if {part.condition.replace(BLANK, '…')}",
        part.index and f", in {part.index}",
        part.has_limit and ", with a limit",
        len(part.key) > 1 and pattern.operation == "Query" and f", and by {part.key[-1][0]}",
        "Execute" in use.seen.pattern.operation and ", in PartiQL",
    )
    return [str(each) for each in traits if each]


def parts_of(
    means: dict[tuple[str, design.Action], float], most: int | None = None
) -> tuple[design.Part, ...]:
    """Each has an item at least, to be shown with, as far as a call has room for `most`."""
    counts = {place: max(1, round(mean)) for place, mean in means.items()}
    while most and sum(counts.values()) > most:
        counts[max(counts, key=lambda place: counts[place] - means[place])] -= 1
    return tuple(
        design.Part(name, count, action, max(-1, min(1, round(means[name, action] - count, 4))))
        for (name, action), count in counts.items()
    )


def _keyed(pattern: Pattern, use: Use, entities: Entities) -> Pattern:
    means, changed, removed = Counter[tuple[str, design.Action]](), set[str](), set[str]()
    touched = {part: _written(part, use, entities) for part in use.parts}
    for index in use.units.keys() - {""}:
        keys = set(entities.keys_of(index))
        if not any(entities.held(name) >= keys for name in touched.values()):
            part = max(touched, key=lambda part: (part.action != "check", use.parts[part]))
            touched[part] = entities.holding(touched[part], keys)
    for part, count in use.parts.items():
        sets, removes = conditions.updated_by(part)
        name = entities.holding(touched[part], sets | removes)
        # Some libraries set what the table's key is made of in every update.
        templates = entities.by_name[name].keys
        fixed = {
            field for key in entities.keys_of() for field in key_templates.names_in(templates.get(key, ""))
        }
        changed, removed = changed | (sets - fixed), removed | removes
        if part.action == "update" and not (sets - fixed) | removes:
            name = entities.holding(name, {"other"})
            changed.add("other")
        means[name, cast("design.Action", "put" if use.is_read else part.action)] += count  # type: ignore[assignment]
    items = parts_of(dict(means), MAX_ITEMS[use.operation])
    shown = _shown(use, entities, [part.entity for part in items])
    pattern = replace(
        pattern, items=items, attributes=shown or _names(changed), removes=_names(removed - changed)
    )
    return replace(pattern, name=_keyed_name(pattern))


def _written(part: Part, use: Use, entities: Entities) -> str:
    """Of entities with the same keys, the one that best explains what was written."""
    wanted = set().union(*conditions.updated_by(part), *map(entities.keys_of, use.units))
    return max(entities.touched_by(part), key=lambda name: len(wanted & entities.held(name)))


def _paged(pattern: Pattern, use: Use, entities: Entities) -> Pattern:
    part, counts = use.first, use.counts
    if part.action == "query" and not part.key:
        part = _with_any_key(part, entities)
    touched = entities.touched_by(part)
    text, examples = conditions.filter_of(part.filter)
    filtered = attributes_in(text)
    if part.action == "scan":
        touched = [name for name in touched if filtered <= entities.held(name)] or touched
    lacking = filtered - {name for each in touched for name in entities.held(each)}
    touched[0] = entities.holding(touched[0], lacking)
    # A Query names the items that it reads, and a Scan those that it wants.
    total = (counts.scanned if part.action == "query" else counts.returned) / use.calls
    weights = {name: entities.by_name[name].count or 1 for name in touched}
    limit, page_limit = _limits(use)
    pattern = replace(
        pattern,
        items=parts_of(
            {(name, "put"): total * each / sum(weights.values()) for name, each in weights.items()}
        ),
        index=part.index or None,
        key_condition=conditions.key_condition(part, entities.by_name[touched[0]]),
        filter=text,
        limit=limit,
        page_limit=page_limit,
        descending=part.descending,
        attributes=_shown(use, entities, touched),
        parameters=examples,
    )
    return replace(pattern, name=_paged_name(pattern, part, entities))


def _with_any_key(part: Part, entities: Entities) -> Part:
    """For the Queries that came after their table had too many patterns."""
    return Part("query", part.table, ((entities.keys_of(part.index)[0], "=", BLANK),), index=part.index)


def _limits(use: Use) -> tuple[int | None, int | None]:
    """Of a whole call, and of each of its pages."""
    counts, requests = use.counts, use.calls + use.counts.pages_resumed
    # A recording's file has no limits, and full pages are the best sign of one.
    each = ceil((counts.limits or counts.scanned * use.first.has_limit) / requests) or None
    if not counts.pages_resumed and each:
        return each, None
    stops_early = (counts.pages_offered - counts.pages_resumed) * 2 > use.calls
    return ceil(counts.scanned / use.calls) or None if stops_early else None, each


def _shown(use: Use, entities: Entities, touched: list[str]) -> tuple[str, ...]:
    """What a read needs. With no projection of its own, it gets what its index holds."""
    held, part = {name for each in touched for name in entities.held(each)}, use.first
    keys = {*entities.keys_of(), *entities.keys_of(part.index)}
    if part.only_counts:
        return _names(keys)
    if all(each.projection for each in use.parts):
        return _names(
            {conditions.top_of(path) for each in use.parts for path in each.projection} & held or keys
        )
    index = entities.index(part.index)
    if index and index.projection != "ALL" and "" not in use.units:
        return _names({*keys, *index.included} & held)
    return ()


def _names(attributes: set[str]) -> tuple[str, ...]:
    return tuple(sorted(attributes))[:MAX_ATTRIBUTES]


def _keyed_name(pattern: Pattern) -> str:
    nouns: dict[str, list[str]] = {}
    for part in pattern.items:
        verb = "Get" if pattern.is_read else _VERBS[pattern.action_of(part)]
        nouns.setdefault(verb, []).append(names.plural(part.entity) if part.count > 1 else part.entity)
    if pattern.operation == "UpdateItem":
        verb = "Update" if pattern.attributes else "Remove"
        changed = names.some((*pattern.attributes, *pattern.removes))
        return f"{verb} {changed} of {pattern.items[0].entity.lower()}"
    name = ", ".join(f"{verb} {names.some(each)}" for verb, each in nouns.items()).capitalize()
    return name + (
        " in a transaction" if pattern.is_transaction else " in a batch" * ("Batch" in pattern.operation)
    )


def _paged_name(pattern: Pattern, part: Part, entities: Entities) -> str:
    families = (entities.by_name[each.entity].family.lower() for each in pattern.items)
    verb = "Count" if part.only_counts else "List" if part.action == "query" else "Scan for"
    name = f"{verb} {names.some(map(names.plural, families))}"
    if part.key:
        key, _, template = part.key[0]
        name += f" by {names.words(next(reversed(names.field_stems(template)), '')) or key}" * (
            BLANK in template
        )
    filtered = sorted(attributes_in(pattern.filter))
    return name + (f", filtered on {names.some(filtered)}" if filtered else "")
