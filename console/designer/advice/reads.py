"""Advice on how patterns read."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import cast

from console.designer.advice.findings import Finding, Severity, Subject, Use, listed
from console.designer.advice.projections import smallest_projection
from console.designer.model.conditions import Expressions, attributes_in, clauses
from console.designer.model.design import PAGED_READS, IndexDesign, Key, Mix, Pattern
from console.designer.model.edits import Edit
from console.designer.model.workloads import evaluated
from storeengine.errors import RequestError
from storeengine.expressions import KeyTerm
from storeengine.items.schema import KeyType
from storeengine.operations.queries.key_conditions import select_keys
from storeengine.operations.queries.sources import Source
from storeengine.operations.tables.indexes import MAX_GLOBAL_INDEXES


def consistent_global_reads(subject: Subject) -> Iterator[Finding]:
    for index in subject.definition.global_indexes:
        for use in subject.readers_of(index):
            if use.work.pattern.consistent:
                yield Finding(
                    "consistent_gsi_read",
                    "error",
                    use.path,
                    f"{use.name} cannot read {index.name} consistently",
                    "A global index lags behind its table, so DynamoDB refuses a consistent read of one. "
                    "If it must see the latest write, read the table or a local index instead.",
                    "Read with eventual consistency",
                    (use.edit("consistent", False),),
                )


def scans(subject: Subject) -> Iterator[Finding]:
    for use in subject.uses:
        pattern = use.work.pattern
        if pattern.operation not in PAGED_READS:
            continue
        where = pattern.index_name or subject.table.name
        really: tuple[Edit, ...] = ()
        if pattern.operation == "Scan":
            total = sum(number for _, number in evaluated(use.plan))
            conditions = clauses(pattern.filter)
            reason = (
                f"Each call reads {total:,} items of {where} and pays for all, whatever its filter keeps."
            )
            named = {specimen.name for _, specimen in use.plan.parts}
            if others := {each.name for each in subject.held_by(use.plan.source.index)} - named:
                reason += f" That includes {listed(others)}."
        elif _misses_partition(use):
            conditions = clauses(pattern.key_condition) + clauses(pattern.filter)
            really = (use.edit("operation", "Scan"), use.edit("limit", None))
            reason = (
                f"A Query must give the partition key of {where} exactly. Without it, only a Scan will do."
            )
        else:
            continue
        label, edits = _as_query(subject, use, conditions)
        if label is None:
            reason += " To become a Query, it needs an attribute that it compares with =, as a partition key."
        severity: Severity = "error" if really else "warning"
        yield Finding("scan", severity, use.path, f"{use.name} needs a Scan", reason, label, edits, really)


def _term(use: Use, clause: str) -> KeyTerm | None:
    """None unless the clause could be part of a key condition, on an attribute that could be a key."""
    expressions = Expressions(use.plan.types, use.work.pattern.parameters)
    with suppress(RequestError):
        term, *others = expressions.terms(expressions.condition(clause))
        kind = use.plan.types.get(term.attribute)
        is_held = all(term.attribute in specimen.sizes for _, specimen in use.plan.parts)
        if not others and is_held and kind in ("S", "N", "B") and kind in term.values[0]:
            return term
    return None


def _misses_partition(use: Use) -> bool:
    """A condition that does not parse is a problem, and no reason for advice."""
    expressions = Expressions(use.plan.types, use.work.pattern.parameters)
    try:
        terms = expressions.terms(expressions.condition(use.work.pattern.key_condition))
    except RequestError:
        return False
    given = {term.attribute for term in terms if term.operator == "="}
    return any(key.name not in given for key in use.plan.source.keys.partition)


def _as_query(subject: Subject, use: Use, conditions: list[str]) -> tuple[str | None, tuple[Edit, ...]]:
    """On the table or an index that has the right keys, or else on a new index."""
    terms = {term.attribute: (clause, term) for clause in conditions if (term := _term(use, clause))}

    def query(index_name: str | None, keys: list[str], *, is_global: bool) -> Pattern | None:
        used = [terms[name][0] for name in keys if name in terms]
        rest = " AND ".join(clause for clause in conditions if clause not in used)
        if attributes_in(rest) & set(keys):
            return None
        pattern = replace(use.work.pattern, operation="Query", index=index_name, filter=rest, mix=Mix())
        return replace(
            pattern, key_condition=" AND ".join(used), consistent=pattern.consistent and not is_global
        )

    for index in (None, *subject.definition.indexes):
        source = Source(subject.blueprint.engine_table, index)
        keys = [key.name for key in source.keys.attributes]
        if source.lacks(use.plan.needed) or not all(each.size_in(index) for _, each in use.plan.parts):
            continue
        with suppress(RequestError):
            select_keys(source, [terms[name][1] for name in keys if name in terms])
            if pattern := query(
                index.name if index else None, keys, is_global=bool(index and index.is_global)
            ):
                return f"Query {index.name if index else 'the table'} instead", (Edit(use.path, pattern),)
    equal = [name for name, (_, term) in terms.items() if term.operator == "="]
    if not equal or len(subject.definition.global_indexes) >= MAX_GLOBAL_INDEXES:
        return None, ()
    # The attribute with the most values spreads the index's load best.
    declared = use.plan.parts[0][1].attributes
    partition = max(equal, key=lambda name: (name in declared and declared[name].distinct) or float("inf"))
    keys = [partition, *[name for name in terms if name != partition][:1]]
    added = _new_index(subject, use, keys)
    if (pattern := query(added.name, keys, is_global=True)) is None:
        return None, ()
    edits = Edit((*subject.path, "indexes"), (*subject.table.indexes, added)), Edit(use.path, pattern)
    return f"Add the global index {added.name} and query it", edits


def _new_index(subject: Subject, use: Use, names: list[str]) -> IndexDesign:
    stem = "by-" + re.sub(r"[^A-Za-z0-9_.-]", "-", "-".join(names))[:200]
    taken = {index.name for index in subject.table.indexes}
    name = next(
        each for number in count(1) if (each := stem if number == 1 else f"{stem}-{number}") not in taken
    )
    partition, *sort = (Key(each, cast("KeyType", use.plan.types[each])) for each in names)
    projection, included = smallest_projection(subject, names, [use])
    return IndexDesign(name, "global", (partition,), tuple(sort), projection, included)
