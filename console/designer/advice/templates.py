"""Advice on key templates that let entities meet, or that put numbers out of order."""

import re
from collections.abc import Iterator
from dataclasses import replace

from console.designer.advice.findings import Finding, Subject, Use, listed
from console.designer.model import key_templates
from console.designer.model.conditions import attributes_in, clauses, written_terms
from console.designer.model.design import MAX_ENTITIES, Part
from console.designer.model.edits import Edit
from console.designer.model.key_choices import sort_condition
from console.designer.model.number_order import TextNumber, numbers_sorted_as_text
from console.designer.model.overlaps import reads_one_item, rivals_of, strays_of
from console.designer.model.specimens import Specimen
from storeengine.operations.queries.sources import Source


def collisions(subject: Subject) -> Iterator[Finding]:
    for specimen in subject.blueprint.specimens.values():
        if not (rivals := list(rivals_of(subject.blueprint, specimen))):
            continue
        first, path = rivals[0], subject.entity_path(specimen)
        finding = Finding(
            "key_collision",
            "warning",
            path,
            f"{specimen.name} can have the same key as {listed(each.name for each in rivals)}",
            f"Its key is {_table_key(specimen)}, and that of {first.name} is {_table_key(first)}. A put of "
            "one then replaces the other, and a read of one gets the other. Start a template with a label "
            "of its own or, if they are one item in two states, make one a variant of the other.",
        )
        # As with Order and Open order.
        if _table_key(specimen) == _table_key(first) and specimen.name.lower().endswith(first.name.lower()):
            edit = Edit((*path, "variant_of"), first.entity.family)
            finding = replace(finding, label=f"Make it a variant of {first.entity.family}", edits=(edit,))
        yield finding


def repeated_keys(subject: Subject) -> Iterator[Finding]:
    for specimen in subject.blueprint.specimens.values():
        if (keys := specimen.value_count(subject.definition.keys.attributes)) < specimen.entity.count:
            yield Finding(
                "too_few_keys",
                "warning",
                subject.entity_path(specimen),
                f"Items of {specimen.name} would replace each other",
                f"There are {specimen.entity.count:,} of them, but {_table_key(specimen)} can tell only "
                f"{keys:,} apart. Add an attribute that differs between them to a template.",
            )


def stray_entities(subject: Subject) -> Iterator[Finding]:
    for use in subject.uses:
        if not (strays := strays_of(use.plan)):
            continue
        names = listed(each.name for each in strays)
        source = use.plan.source
        keys = " and ".join(strays[0].template_of(key.name) for key in source.keys.attributes)
        reason = f"Its key condition also fits {strays[0].name}, whose key there is {keys}."
        if not reads_one_item(use.plan):
            reason += " Those items are paid for even if a filter drops them, so the price counts them."
        title = f"{use.name} can also read {names}"
        yield Finding("other_entity", "warning", use.path, title, reason, *_without_strays(use, strays))


def text_numbers(subject: Subject) -> Iterator[Finding]:
    sources = [Source(subject.blueprint.engine_table, each) for each in (None, *subject.definition.indexes)]
    for specimen in subject.blueprint.specimens.values():
        numbers = (
            number
            for source in sources
            if specimen.is_in(source.index)
            for number in numbers_sorted_as_text(subject.blueprint, specimen, source.keys)
        )
        for number in dict.fromkeys(numbers):
            if number.wanted_width is None:
                effect = "a sample that is negative or has a fraction is out of order, however it is padded"
            else:
                smallest = 10 ** max(number.width, 1)
                effect = f"{smallest} comes before {smallest - 1}"
            yield Finding(
                "number_as_text",
                "warning",
                subject.entity_path(specimen),
                f"{specimen.templates[number.key]} sorts {number.name} as text",
                f"In {number.key} of {specimen.name}, {effect}. Zeros in front keep whole numbers in order, "
                "from 0 up. Any other number needs a sort key of type N.",
                *_padded(subject, specimen, number),
            )


def _table_key(specimen: Specimen) -> str:
    return " and ".join(specimen.template_of(key.name) for key in specimen.definition.keys.attributes)


def _without_strays(use: Use, strays: list[Specimen]) -> tuple[str | None, tuple[Edit, ...]]:
    """A narrower condition if there is one, or else the pattern owning up to what it reads."""
    plan, pattern = use.plan, use.work.pattern
    for key in plan.source.keys.sort[:1] if len(plan.parts) == 1 else ():
        specimen, term = plan.parts[0][1], written_terms(pattern.key_condition).get(key.name)
        own = sort_condition(specimen, key)
        is_wider = term is None or (
            term.operator == "begins_with"
            and not key_templates.names_in(term.templates[0])
            and specimen.template_of(key.name).startswith(term.templates[0])
        )
        kept = [clause for clause in clauses(pattern.key_condition) if key.name not in attributes_in(clause)]
        if own and is_wider and kept:
            condition = " AND ".join([*kept, own])
            if not strays_of(replace(plan, pattern=replace(pattern, key_condition=condition))):
                return f"Ask for {own}", (use.edit("key_condition", condition),)
    parts = (
        *(part for part, _ in plan.parts),
        *(Part(each.name, each.per_partition(plan.source.index)) for each in strays),
    )
    if reads_one_item(plan) or len(parts) > MAX_ENTITIES:
        return None, ()
    return f"It is meant to read {listed(each.name for each in strays)}", (use.edit("items", parts),)


def _padded(subject: Subject, specimen: Specimen, number: TextNumber) -> tuple[str | None, tuple[Edit, ...]]:
    """Conditions on the key must pad their values alike, so there is no fix if one cannot be made to."""
    template = specimen.templates[number.key]
    before = next(text for text, name, _ in key_templates.parts_of(template) if name == number.name)
    is_partition_key = any(
        key.name == number.key for index in subject.definition.indexes for key in index.keys.partition
    )
    if number.wanted_width is None or not before or is_partition_key:
        return None, ()

    def pad(text: str) -> str:
        field = re.escape(before) + r"\{([^{}:]+)(?::[0-9]+)?\}"
        return re.sub(field, lambda found: f"{before}{{{found[1]}:{number.wanted_width}}}", text)

    if sum(text.endswith(before) for text, name, _ in key_templates.parts_of(template) if name) > 1:
        return None, ()
    alike = [
        each for each in subject.blueprint.specimens.values() if each.templates.get(number.key) == template
    ]
    edits = [
        Edit((*subject.entity_path(each), "keys"), each.entity.keys | {number.key: pad(template)})
        for each in alike
    ]
    for use in subject.uses:
        condition = use.work.pattern.key_condition
        if number.key in attributes_in(condition) and any(each in alike for _, each in use.plan.parts):
            if re.search(re.escape(before) + "[0-9]", condition):
                return None, ()
            padded = (pad(each) if number.key in attributes_in(each) else each for each in clauses(condition))
            edits.append(use.edit("key_condition", " AND ".join(padded)))
    return f"Pad {number.name} to {number.wanted_width} digits", tuple(edits)
