"""The parts of a request, read from the plans that served it.

So PartiQL and the legacy parameters give the same parts as the expressions that they mean.
"""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from console.traffic.model.patterns import Action, Part, Pattern, Term, tallied
from console.traffic.model.templates import BLANK, template_of
from console.traffic.model.wording import in_words, paths_in_words, update_in_words
from storeengine.errors import RequestError
from storeengine.expressions import Condition, KeyTerm, tree
from storeengine.expressions.partiql import Check
from storeengine.expressions.partiql.key_choices import key_choices, split_key
from storeengine.items.schema import Table
from storeengine.items.types import Item, Value
from storeengine.operations.partiql.items import ItemRead, ItemWrite
from storeengine.operations.partiql.selects import SelectPlan, SelectSpec
from storeengine.operations.plans.reads import GetSpec
from storeengine.operations.plans.writes import Revision, WritePlan
from storeengine.operations.queries.pages import Paging, QuerySpec, ScanSpec
from storeengine.operations.transactions.parts import CheckSpec
from storeengine.traces import Trace
from storeengine.wire.needs import CLASSIFIED, needs

_MAX_QUEUE_CHARACTERS = 80
_ONE = [1]


def pattern_of(trace: Trace) -> tuple[Pattern, list[int]]:
    """With how many the request has of each of its parts."""
    planned = trace.planned.values()
    if len(planned) == 1:
        ((spec, plan),) = planned
        return Pattern(trace.operation, (part_of(spec, plan),)), _ONE
    if planned:
        return tallied(trace.operation, ((part_of(spec, plan), 1) for spec, plan in planned))
    return Pattern(trace.operation, (unplanned_part(trace),)), _ONE


def part_of(spec: Any, plan: Any) -> Part:
    table: Table = plan.table
    if isinstance(spec, GetSpec):
        view = spec.view
        shown = paths_in_words(view.projection.paths) if view.projection else ()
        return Part("get", table.name, _whole_key(table, spec.key), view.consistent, shown)
    if isinstance(plan, WritePlan):
        return _write(spec, plan)
    if isinstance(spec, QuerySpec):
        terms = _terms(plan.reader.source.keys.attributes, spec.terms)
        return _page("query", table, terms, spec.paging, descending=not spec.forward)
    if isinstance(spec, ScanSpec):
        return _page("scan", table, (), spec.paging)
    if isinstance(spec, ItemRead):
        shown = paths_in_words((spec.statement.columns or {}).values())
        return Part("get", table.name, _whole_key(table, key_of(spec, plan)), spec.consistent, shown)
    return _select(spec, plan)


def key_of(spec: Any, plan: Any) -> Item:
    """The key attributes that the part gives exactly: a Query's are those of what it reads."""
    names = [attribute.name for attribute in plan.table.definition.keys.attributes]
    if isinstance(spec, GetSpec):
        return spec.key
    if isinstance(plan, WritePlan):
        return {name: plan.named[name] for name in names}
    if isinstance(spec, QuerySpec):
        return {term.attribute: term.values[0] for term in spec.terms if term.operator == "="}
    if isinstance(spec, SelectSpec):
        names = [attribute.name for attribute in plan.reader.source.keys.attributes]
    return {} if isinstance(spec, ScanSpec) else split_key(spec.statement.where, names)[0]


def unplanned_part(trace: Trace) -> Part:
    """Of a request that is not for items, or was refused before it met a table. Nothing in it is checked."""
    request = trace.request if isinstance(trace.request, dict) else {}
    if trace.is_sqs:
        named = request.get("QueueUrl") or request.get("QueueName")
        name = named.rstrip("/").rpartition("/")[2] if isinstance(named, str) else ""
        return Part("call", queue=name[:_MAX_QUEUE_CHARACTERS])
    if trace.operation in CLASSIFIED:
        with suppress(RequestError):
            for need in needs(trace.operation, request):
                return Part("call", need.table)
    return Part("call")


def _write(spec: Any, plan: WritePlan) -> Part:
    table, outcome, guard = plan.table, plan.outcome, plan.guard
    key, condition = _whole_key(table, plan.named), ""
    if guard is not None and isinstance(guard.predicate, Condition):
        condition = in_words(guard.predicate.predicate)
    elif guard is not None:
        condition = in_words(tree.NotExists(tree.Path(table.definition.keys.partition.name)))
    if isinstance(outcome, Revision):
        update = update_in_words(outcome.update.actions) if outcome.update else ""
        return Part("update", table.name, key, condition=condition, update=update)
    if outcome is not None:
        return Part("put", table.name, key, condition=condition)
    checks = isinstance(spec, CheckSpec) or (
        isinstance(spec, ItemWrite) and isinstance(spec.statement, Check)
    )
    return Part("check" if checks else "delete", table.name, key, condition=condition)


def _page(
    action: Action,
    table: Table,
    key: tuple[Term, ...],
    paging: Paging,
    *,
    descending: bool = False,
    wording: str | None = None,
) -> Part:
    if wording is None:
        wording = in_words(paging.filter.predicate) if paging.filter else ""
    projection = paging.view.projection
    return Part(
        action,
        table.name,
        key,
        paging.view.consistent,
        paths_in_words(projection.paths) if projection else (),
        index=paging.index_name or "",
        filter=wording,
        descending=descending,
        has_limit=paging.limit is not None,
        only_counts=paging.count_only,
    )


def _select(spec: SelectSpec, plan: SelectPlan) -> Part:
    """Its filter is what the WHERE clause asks that no key condition can."""
    keys, where = plan.reader.source.keys, spec.statement.where
    choices = key_choices(where, [key.name for key in keys.partition], [key.name for key in keys.sort])
    if choices is None:
        return _page("scan", plan.table, (), plan.paging)
    names = {key.name for key in keys.attributes}
    _, conjuncts = split_key(where, ())
    others = [
        one
        for one in conjuncts
        if not _can_choose_keys(one) or any(path.attribute not in names for path in tree.paths_in(one))
    ]
    terms = _terms(keys.attributes, choices[0])
    is_get = spec.statement.index is None and sum(term[1] == "=" for term in terms) == len(names)
    return _page(
        "get" if is_get else "query",
        plan.table,
        terms,
        plan.paging,
        descending=any(not ordering.ascending for ordering in spec.statement.order),
        wording=in_words(tree.And(tuple(others))),
    )


def _can_choose_keys(predicate: tree.Predicate) -> bool:
    if isinstance(predicate, tree.Comparison):
        return predicate.operator != "<>"
    return isinstance(predicate, tree.Between | tree.BeginsWith | tree.In | tree.Or)


def _whole_key(table: Table, item: Item) -> tuple[Term, ...]:
    keys = table.definition.keys
    name = keys.partition.name
    partition = name, "=", _template(name, item[name])
    if keys.sort is None:
        return (partition,)
    name = keys.sort.name
    return partition, (name, "=", _template(name, item[name]))


def _terms(attributes: Iterable[Any], terms: Iterable[KeyTerm]) -> tuple[Term, ...]:
    """In the order of the keys. BETWEEN shows its lower bound."""
    by_name: dict[str, Term] = {}
    for term in terms:
        name, operator = term.attribute, term.operator
        before = by_name.get(name)
        # PartiQL may give a range as two comparisons.
        is_range = before is not None and {before[1][0], operator[0]} == {"<", ">"}
        by_name[name] = name, "BETWEEN" if is_range else operator, _template(name, term.values[0])
    return tuple(by_name[attribute.name] for attribute in attributes if attribute.name in by_name)


def _template(attribute: str, value: Value) -> str:
    text = value.get("S")
    return BLANK if text is None else template_of(attribute, text)
