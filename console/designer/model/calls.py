"""A pattern as a request that can be sent."""

from dataclasses import dataclass, field

from console.designer.model import key_templates
from console.designer.model.conditions import Expressions
from console.designer.model.design import KEYED_READS, PAGED_READS, Action, Design, Pattern
from console.designer.model.made_up import made_up
from console.designer.model.plans import Plan, plan_of
from console.designer.model.samples import Samples
from console.designer.model.specimens import Specimen
from storeengine.items.sizes import value_size
from storeengine.items.types import Document, Item, Value
from storeengine.operations.requests.keys import key_attributes

_EXAMPLE_VALUE_BYTES = 32
_TRANSACTION_MEMBERS = {"put": "Put", "update": "Update", "delete": "Delete", "check": "ConditionCheck"}


@dataclass(frozen=True, slots=True)
class Target:
    """An item that a call names by its key. `changes` has the values that an update sets."""

    specimen: Specimen
    action: Action
    item: Item
    changes: Item

    @property
    def key(self) -> Item:
        return key_attributes(self.specimen.definition.keys, self.item)


@dataclass(frozen=True, slots=True)
class Call:
    operation: str
    request: Document
    parameters: dict[str, str] = field(default_factory=dict)
    targets: tuple[Target, ...] = ()


def example_call(design: Design, pattern: Pattern) -> Call:
    """The request on the samples. Raises ValidationError if the pattern is too unfinished to have one."""
    plan = plan_of(design, pattern)
    return call_on(plan, Samples.of(plan.blueprint))


def call_on(plan: Plan, samples: Samples) -> Call:
    plan.check_sendable()
    pattern = plan.pattern
    if pattern.operation in PAGED_READS:
        specimen = plan.parts[0][1]
        keys = {key.name for key in plan.source.keys.attributes}
        held = [specimen.opened(item) for item in samples.of_entity(specimen.name) if keys <= item.keys()]
        example = next((item for item in held if _fits(item, pattern.parameters)), held[0] if held else {})
        return paged_call(plan, Expressions(plan.types, pattern.parameters, example))
    targets: list[Target] = []
    parameters: dict[str, str] = {}
    for part, specimen in plan.parts:
        action = pattern.action_of(part)
        updated = pattern.attributes if action == "update" and not pattern.is_read else ()
        given = {name: text for name, text in pattern.parameters.items() if text and name not in updated}
        taken = [target.key for target in targets]
        fitting = [item for item in samples.of_entity(specimen.name) if _fits(specimen.opened(item), given)]
        free = [item for item in fitting if key_attributes(specimen.definition.keys, item) not in taken]
        for item in (free or [_stand_in(specimen, given, taken)])[: part.count]:
            changes = {
                name: _changed(specimen, name, item, pattern)
                for name in updated
                if name in specimen.attributes
            }
            targets.append(Target(specimen, action, item, changes))
            parameters = _parameters(targets[-1]) | parameters
    return Call(pattern.operation, keyed_request(plan, targets), parameters, tuple(targets))


def paged_call(plan: Plan, expressions: Expressions, key_condition: str | None = None) -> Call:
    """`key_condition`, whose placeholders are in `expressions`, takes the place of the pattern's own."""
    pattern, index = plan.pattern, plan.source.index
    request: Document = {"TableName": plan.source.table.name}
    if index is not None:
        request["IndexName"] = index.name
    if pattern.operation == "Query":
        request["KeyConditionExpression"] = key_condition or expressions.condition(pattern.key_condition)
        if pattern.descending:
            request["ScanIndexForward"] = False
    if pattern.filter.strip():
        request["FilterExpression"] = expressions.condition(pattern.filter)
    if limits := [limit for limit in (pattern.limit, pattern.page_limit) if limit]:
        request["Limit"] = min(limits)
    if plan.fetches and not plan.named:
        request["Select"] = "ALL_ATTRIBUTES"
    return Call(pattern.operation, request | _view(plan, expressions), expressions.parameters)


def keyed_request(plan: Plan, targets: list[Target]) -> Document:
    name, operation = plan.source.table.name, plan.pattern.operation
    table = {"TableName": name}
    view = _view(plan, Expressions()) if operation in KEYED_READS else {}
    match operation:
        case "GetItem":
            return {**table, "Key": targets[0].key, **view}
        case "BatchGetItem":
            return {"RequestItems": {name: {"Keys": [target.key for target in targets], **view}}}
        case "TransactGetItems":
            return {"TransactItems": [{"Get": {**table, "Key": target.key, **view}} for target in targets]}
        case "BatchWriteItem":
            writes = [{f"{each.action.title()}Request": _write(plan, each)} for each in targets]
            return {"RequestItems": {name: writes}}
        case "TransactWriteItems":
            writes = [{_TRANSACTION_MEMBERS[each.action]: table | _write(plan, each)} for each in targets]
            return {"TransactItems": writes}
    return table | _write(plan, targets[0])


def _view(plan: Plan, expressions: Expressions) -> Document:
    view: Document = {}
    if plan.named:
        view["ProjectionExpression"] = expressions.projection(plan.named)
    if plan.pattern.consistent and not plan.pattern.is_transaction:
        view["ConsistentRead"] = True
    return view | expressions.members()


def _write(plan: Plan, target: Target) -> Document:
    if target.action == "put":
        return {"Item": target.item}
    expressions = Expressions()
    write: Document = {"Key": target.key}
    if target.action == "check":
        write["ConditionExpression"] = f"attribute_exists({expressions.name(next(iter(target.key)))})"
    elif target.action == "update" and (update := _update(plan, target, expressions)):
        write["UpdateExpression"] = update
    return write | expressions.members()


def _update(plan: Plan, target: Target, expressions: Expressions) -> str:
    """Keys that are made from what changes are set or removed with it."""
    specimen = target.specimen
    removed = specimen.affected_by(plan.pattern.removes)
    after = specimen.stored(specimen.opened(target.item) | target.changes)
    assignments = [
        f"{expressions.name(name)} = {expressions.value(name, after[name])}"
        for name in sorted((specimen.affected_by(plan.named) - removed) & after.keys())
    ]
    sections = {"SET": ", ".join(assignments), "REMOVE": expressions.projection(sorted(removed))}
    return " ".join(f"{verb} {content}" for verb, content in sections.items() if content)


def _fits(item: Item, given: dict[str, str]) -> bool:
    return all(key_templates.text_of(item[name]) == given[name] for name in given.keys() & item.keys())


def _stand_in(specimen: Specimen, given: dict[str, str], taken: list[Item]) -> Item:
    """With a key that is not `taken`, if there is room for one."""
    for number in range(len(taken) + 1, 2 * len(taken) + 2):
        item = specimen.opened(specimen.item(number, max_value_bytes=_EXAMPLE_VALUE_BYTES))
        for name in given.keys() & specimen.attributes.keys():
            item[name] = key_templates.value_of(specimen.attributes[name].type, given[name])
        item = specimen.stored(item)
        if key_attributes(specimen.definition.keys, item) not in taken:
            break
    return item


def _changed(specimen: Specimen, name: str, item: Item, pattern: Pattern) -> Value:
    attribute = specimen.attributes[name]
    if text := pattern.parameters.get(name):
        return key_templates.value_of(attribute.type, text)
    size = value_size(item[name]) if name in item else min(attribute.size, _EXAMPLE_VALUE_BYTES)
    first, second = (made_up(attribute.type, size or 1, number) for number in (1, 2))
    return second if first == item.get(name) else first


def _parameters(target: Target) -> dict[str, str]:
    templates = target.specimen.templates
    names = [
        name
        for key in target.key
        for name in (key_templates.names_in(templates[key]) if key in templates else [key])
    ]
    item = target.specimen.opened(target.item)
    values = {name: item[name] for name in names if name in item} | target.changes
    return {
        name: text for name, value in values.items() if (text := key_templates.text_of(value)) is not None
    }
