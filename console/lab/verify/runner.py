"""Runs a design's patterns for real, and sets what they consumed beside what was estimated."""

import json
from collections import Counter
from dataclasses import replace

from console.designer.model.blueprints import Blueprint
from console.designer.model.design import PAGED_READS, Design, TableDesign
from console.designer.model.documents import from_document
from console.designer.model.plans import plan_of
from console.designer.model.trials import trial
from console.designer.model.work import Work
from console.designer.model.workloads import evaluated, work_of, workload_of
from console.designer.pricing.estimates import steps_of
from console.designer.pricing.loads import name_of
from console.lab.runs.runner import Runner
from console.lab.verify.copies import TableCopies
from console.lab.verify.models import Verification
from storeengine.errors import ValidationError
from storeengine.items.types import Document

TOLERANCE = 0.02
CALLS = 3
"""For each pattern by key, each with other items."""
STORED_PER_ENTITY = 50
MAX_READ_ITEMS = 2000
MAX_READ_BYTES = 8 << 20


class VerifyRunner(Runner[Verification]):
    model = Verification

    def work(self) -> Document:
        design = from_document(json.loads(self.run.design))
        return {"outcome": json.dumps(_verify(design, TableCopies(self), self.run))}

    def progress(self) -> Document:
        return {"progress": self.run.progress}


def _verify(design: Design, copies: TableCopies, run: Verification) -> Document:
    # Made-up items are all alike.
    design = replace(design, patterns=tuple(pattern.typical for pattern in design.patterns))
    workload = workload_of(design)
    works = {work.position: work for work in workload.works}
    parts = len(design.patterns) + len(design.tables)
    patterns, storage = [], []
    for position, pattern in enumerate(design.patterns):
        row: Document = {"name": name_of(pattern, position), "unit": "RCU" if pattern.is_read else "WCU"}
        try:
            if position not in works:
                raise ValidationError("It is too unfinished to run.")
            row |= _run(design, works[position], copies)
        except ValidationError as error:
            row |= {"error": error.message, "agrees": False}
        patterns.append(row)
        run.progress = len(patterns) / parts
    for table in (table for table in design.tables if table.entities):
        try:
            storage += _store(design, table, copies)
        except ValidationError as error:
            storage.append({"table": table.name, "index": None, "error": error.message, "agrees": False})
    return {
        "patterns": patterns,
        "storage": storage,
        "agrees": all(row["agrees"] for row in patterns + storage),
    }


def _run(design: Design, work: Work, copies: TableCopies) -> Document:
    """On a copy of its own, so that a Query or Scan meets only the items that it is said to."""
    work, note = _affordable(design, work)
    is_paged = work.pattern.operation in PAGED_READS
    calls = 1 if is_paged else CALLS
    measured: Counter[str | None] = Counter()
    with copies.copy(work.table) as copy:
        pattern = replace(work.pattern, table=copy.name)
        for serial in range(calls):
            attempt = trial(replace(design, tables=(copy,), patterns=(pattern,)), pattern, serial)
            copies.put(copy, attempt.items)
            if is_paged:
                copies.wait_for_indexes(copy, attempt.items)
            measured.update(copies.consumed(attempt.operation, attempt.request))
    estimated: Counter[str | None] = Counter()
    for step in steps_of(work):
        estimated.update({step.index: step.units})
    sources = [
        {"index": index, **_compared(estimated[index], measured[index] / calls)}
        for index in {**estimated, **measured}
        if estimated[index] or measured[index]
    ]
    total = _compared(estimated.total(), measured.total() / calls)
    return {
        **total,
        "calls": calls,
        "note": note,
        "sources": sources,
        "agrees": all(one["agrees"] for one in sources),
    }


def _affordable(design: Design, work: Work) -> tuple[Work, str | None]:
    """A Query or Scan of very many items is tried, and estimated, with fewer in the same mix."""
    if work.pattern.operation not in PAGED_READS:
        return work, None
    counts = evaluated(plan_of(design, work.pattern))
    total = sum(count for _, count in counts)
    size_bytes = sum(count * specimen.size_in(None) for specimen, count in counts)
    if total <= MAX_READ_ITEMS and size_bytes <= MAX_READ_BYTES:
        return work, None
    limit = min(MAX_READ_ITEMS, total * MAX_READ_BYTES // size_bytes)
    smaller = work_of(plan_of(design, replace(work.pattern, limit=limit)), work.position)
    return smaller, f"Run and estimated with {limit:,} of its {total:,} items."


def _store(design: Design, table: TableDesign, copies: TableCopies) -> list[Document]:
    """The bytes of some items of each entity, in the table and in each index."""
    entities = tuple(replace(one, count=min(one.count, STORED_PER_ENTITY)) for one in table.entities)
    with copies.copy(replace(table, entities=entities)) as copy:
        specimens = Blueprint.of(copy).specimens.values()
        # Each item has a number of its own, and so a key of its own, whatever the templates share.
        kinds = [specimen for specimen in specimens for _ in range(specimen.entity.count)]
        items = [specimen.item(number) for number, specimen in enumerate(kinds)]
        copies.put(copy, items)
        copies.wait_for_indexes(copy, items)
        description = copies.describe(copy)
    indexes = description.get("GlobalSecondaryIndexes", []) + description.get("LocalSecondaryIndexes", [])
    measured = {None: description["TableSizeBytes"]} | {
        one["IndexName"]: one["IndexSizeBytes"] for one in indexes
    }
    holdings = workload_of(replace(design, tables=(copy,), patterns=())).holdings
    return [
        {"table": table.name, "index": index}
        | _compared(sum(one.count * one.size_bytes for one in holdings if one.index == index), size_bytes)
        for index, size_bytes in measured.items()
    ]


def _compared(estimated: float, measured: float) -> Document:
    difference = (estimated - measured) / measured if measured else float(bool(estimated))
    return {
        "estimated": estimated,
        "measured": measured,
        "difference": difference,
        "agrees": abs(difference) <= TOLERANCE,
    }
