"""Where a table's entities meet: under one key, or within the reach of one key condition."""

from collections.abc import Iterator, Sequence

from console.designer.model import key_templates
from console.designer.model.blueprints import Blueprint
from console.designer.model.conditions import WrittenTerm, written_terms
from console.designer.model.key_shapes import KeyShape, shape_of, starting_with
from console.designer.model.plans import Plan
from console.designer.model.specimens import Specimen


def rivals_of(blueprint: Blueprint, specimen: Specimen) -> Iterator[Specimen]:
    """The earlier entities whose items can have the same key. Variants are meant to."""
    keys = [key.name for key in specimen.definition.keys.attributes]
    for other in blueprint.specimens.values():
        if other is specimen:
            return
        if other.entity.family != specimen.entity.family and all(
            blueprint.shape(specimen, key).meets(blueprint.shape(other, key)) for key in keys
        ):
            yield other


def strays_of(plan: Plan) -> list[Specimen]:
    """The entities that a Query can read although it names neither them nor what they are variants of."""
    if plan.pattern.operation != "Query":
        return []
    blueprint, keys = plan.blueprint, plan.source.keys
    named = [specimen for _, specimen in plan.parts]
    names = {specimen.name for specimen in named}
    others = [
        each
        for each in blueprint.specimens.values()
        if not names & {each.name, each.entity.family} and each.is_in(plan.source.index)
    ]
    terms = written_terms(plan.pattern.key_condition) if others else {}
    if any(key.name not in terms or terms[key.name].operator != "=" for key in keys.partition):
        return []
    for key in keys.attributes:
        # The order of text says nothing of numbers and bytes.
        if (term := terms.get(key.name)) and (key.type == "S" or (key.type, term.operator) == ("N", "=")):
            meant = dict.fromkeys(_operands(plan, term, blueprint.shape(each, key.name)) for each in named)
            fitting = {
                each.name: each
                for operands in meant
                for each in others
                if _can_hold(term.operator, operands, blueprint.shape(each, key.name))
            }
            others = list(fitting.values())
    return others


def reads_one_item(plan: Plan) -> bool:
    terms = written_terms(plan.pattern.key_condition)
    return plan.source.index is None and all(
        key.name in terms and terms[key.name].operator == "=" for key in plan.source.keys.attributes
    )


def _operands(plan: Plan, term: WrittenTerm, own: KeyShape) -> tuple[KeyShape, ...]:
    """A parameter that stands alone is a key of the pattern's own entity, or the start of one."""

    def shape(template: str) -> KeyShape:
        name = key_templates.sole_name(template)
        if term.operator != "begins_with":
            return own if name else shape_of(template)
        if name is None:
            return shape_of(template).opened()
        return starting_with(plan.pattern.parameters.get(name) or own.lead)

    return tuple(map(shape, term.templates))


def _can_hold(operator: str, operands: Sequence[KeyShape], key: KeyShape) -> bool:
    first, last = operands[0], operands[-1]
    match operator:
        case "=" | "begins_with":
            return key.meets(first)
        case "<":
            return key.lead < first.highest
        case "<=":
            return key.lead <= first.highest
        case ">":
            return key.highest > first.lead
        case ">=":
            return key.highest >= first.lead
    return key.highest >= first.lead and key.lead <= last.highest
