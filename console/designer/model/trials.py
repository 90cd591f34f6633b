"""A pattern as a request on made-up items of the declared sizes, whose real units can then be measured."""

from dataclasses import dataclass

from console.designer.model.blueprints import Blueprint
from console.designer.model.calls import Target, keyed_request, paged_call
from console.designer.model.conditions import Expressions
from console.designer.model.design import PAGED_READS, Design, Entity, Part, Pattern, TableDesign
from console.designer.model.plans import Plan, plan_of
from console.designer.model.workloads import evaluated, work_of
from storeengine.errors import ValidationError
from storeengine.expressions import KeyTerm
from storeengine.items.keys import key_bytes, key_value
from storeengine.items.types import Document, Item
from storeengine.operations.queries.key_conditions import select_keys
from storeengine.operations.requests.keys import key_of_item

MAX_TRIAL_ITEMS = 20_000
MAX_TRIAL_BYTES = 64 * 1024 * 1024
_FIRST_TRIAL_NUMBER = 1_000_003


@dataclass(frozen=True, slots=True)
class Trial:
    """Put `items`, then send `request`. Follow its pages, unless it has a Limit."""

    items: list[Item]
    operation: str
    request: Document


def filler(table: TableDesign, entity: Entity | str, serial: int) -> Item:
    """An item whose attributes vary as declared. Many are made faster by `Specimen.item`."""
    part = Part(entity if isinstance(entity, str) else entity.name)
    return Blueprint.of(table).specimen_of(part).item(serial, repeats=True)


def trial(design: Design, pattern: Pattern, serial: int) -> Trial:
    """Each serial has keys of its own, as far as the keys have room to vary."""
    plan = plan_of(design, pattern)
    plan.check_sendable()
    first = _FIRST_TRIAL_NUMBER + serial * (MAX_TRIAL_ITEMS + 11)
    if pattern.operation in PAGED_READS:
        return _paged(plan, first)
    targets: list[Target] = []
    for part, specimen in plan.parts:
        for _ in range(part.count):
            number = first + len(targets)
            changes = {name: value for name, value in specimen.item(number + 1).items() if name in plan.named}
            targets.append(Target(specimen, pattern.action_of(part), specimen.item(number), changes))
    _check_distinct(plan, [target.item for target in targets])
    present = [target.item for target in targets if pattern.is_read or target.action != "put"]
    return Trial(present, pattern.operation, keyed_request(plan, targets))


def _paged(plan: Plan, first: int) -> Trial:
    counts = evaluated(plan)
    total = sum(count for _, count in counts)
    if total > MAX_TRIAL_ITEMS or sum(count * each.size_in(None) for each, count in counts) > MAX_TRIAL_BYTES:
        raise ValidationError(
            f"It reads {total:,} items a call. A trial has up to {MAX_TRIAL_ITEMS:,}, "
            f"of {MAX_TRIAL_BYTES >> 20} MB in all."
        )
    specimens = [specimen for specimen, count in counts for _ in range(count)]
    items = [specimen.item(first + place) for place, specimen in enumerate(specimens)]
    example = items[0] if items else plan.parts[0][1].item(first)
    expressions, condition = Expressions(plan.types, {}, example), None
    if plan.pattern.operation == "Query":
        asked = Expressions(plan.types, {}, example)
        terms = asked.terms(asked.condition(plan.pattern.key_condition))
        select_keys(plan.source, terms)
        condition = " AND ".join(_make_hold(term, items, expressions) for term in terms)
    _check_distinct(plan, items)
    request = paged_call(plan, expressions, condition).request
    request.pop("Limit", None)
    # Other items may share the partition, as they do if its key is a constant.
    pages = [read for read in work_of(plan).reads if read.index == plan.pattern.index_name]
    if total and sum(read.times for read in pages) == 1:
        request["Limit"] = total
    return Trial(items, plan.pattern.operation, request)


def _make_hold(term: KeyTerm, items: list[Item], expressions: Expressions) -> str:
    """Changes the items to meet an equality or a prefix. A range is changed to span the items instead."""
    attribute, value = term.attribute, term.values[0]
    name = expressions.name(attribute)
    if term.operator == "=":
        for item in items:
            item[attribute] = value
        return f"{name} = {expressions.value(attribute, value)}"
    if term.operator == "begins_with":
        prefix = key_bytes(value)
        for item in items:
            if not (own := key_bytes(item[attribute])).startswith(prefix):
                # The end is what tells made-up values apart.
                rest = own[len(prefix) :] or own
                item[attribute] = key_value(next(iter(value)), prefix + rest.decode(errors="ignore").encode())
        return f"begins_with({name}, {expressions.value(attribute, value)})"
    values = [item[attribute] for item in items] or [value]
    low, high = (expressions.value(attribute, pick(values, key=key_bytes)) for pick in (min, max))
    return f"{name} BETWEEN {low} AND {high}"


def _check_distinct(plan: Plan, items: list[Item]) -> None:
    if len({key_of_item(plan.source.table.definition.keys, item) for item in items}) < len(items):
        raise ValidationError(f"Its keys do not leave room for {len(items):,} different items in one call.")
