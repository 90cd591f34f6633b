"""Everything that follows from a design, in one reply. No Django and no I/O."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict

from console.designer.advice import advise
from console.designer.model.blueprints import Blueprint
from console.designer.model.calls import call_on
from console.designer.model.conditions import attributes_in
from console.designer.model.design import PAGED_READS, Design, Pattern
from console.designer.model.plans import Plan, blueprint_for
from console.designer.model.problems import Problem, repeated_names
from console.designer.model.rehearsal import rehearse
from console.designer.model.samples import Samples, views_of
from console.designer.model.work import Work
from console.designer.model.workloads import work_of
from console.designer.pricing.estimates import estimate
from storeengine.capacity.prices import Prices
from storeengine.errors import RequestError
from storeengine.items.types import Document

MAX_PROBLEMS = 200


def analyze(design: Design, prices: Prices | None = None) -> Document:
    blueprints = [Blueprint.of(table) for table in design.tables]
    samples = [Samples.of(blueprint) for blueprint in blueprints]
    problems = list(repeated_names("tables", "a table", [table.name for table in design.tables]))
    for position, (blueprint, own) in enumerate(zip(blueprints, samples, strict=True)):
        problems += [each.under("tables", position) for each in (*blueprint.problems(), *own.problems)]

    async def run_patterns() -> list[Document]:
        rows = []
        for position, pattern in enumerate(design.patterns):
            row, found = await _pattern(pattern, blueprints, samples)
            rows.append(row)
            problems.extend(problem.under("patterns", position) for problem in found)
        return rows

    patterns = asyncio.run(run_patterns())
    problems.sort(key=lambda problem: problem.severity != "error")
    return {
        "problems": [asdict(problem) for problem in problems[:MAX_PROBLEMS]],
        "tables": [_table(blueprint, own) for blueprint, own in zip(blueprints, samples, strict=True)],
        "patterns": patterns,
        "advice": advise(design, prices),
        "estimate": estimate(design, prices),
    }


def _table(blueprint: Blueprint, samples: Samples) -> Document:
    entities = []
    for entity in blueprint.design.entities:
        specimen = blueprint.specimens.get(entity.name)
        indexes = (
            [each.name for each in specimen.definition.indexes if specimen.size_in(each)] if specimen else []
        )
        size_bytes = specimen.size_in(None) if specimen else None
        entities.append({"name": entity.name, "size_bytes": size_bytes, "indexes": indexes})
    return {"name": blueprint.design.name, "entities": entities, "views": views_of(blueprint, samples)}


async def _pattern(
    pattern: Pattern, blueprints: list[Blueprint], samples: list[Samples]
) -> tuple[Document, list[Problem]]:
    """Its row has as much as could be found out before the first refusal."""
    row: Document = {"name": pattern.name, "operation": pattern.operation, "parameters": {}, "by_source": []}
    row |= dict.fromkeys(("request", "result", "error", "read_units", "write_units"))
    problems: list[Problem] = []
    try:
        plan = Plan.of(pattern, blueprint_for(pattern, blueprints))
        problems.extend(_doubts(plan))
        row |= _units(work_of(plan))
        own = next(
            each for blueprint, each in zip(blueprints, samples, strict=True) if blueprint is plan.blueprint
        )
        call = call_on(plan, own)
        row |= {"request": call.request, "parameters": call.parameters}
        row["result"] = await rehearse(plan.source.table, own, call)
    except RequestError as error:
        row["error"] = error.message
        problems.append(Problem((), error.message))
    return row, problems


def _units(work: Work) -> Document:
    reads: defaultdict[str | None, float] = defaultdict(float)
    writes: defaultdict[str | None, float] = defaultdict(float)
    for read in work.reads:
        reads[read.index] += read.units
    for write in work.writes:
        writes[write.index] += write.units
    by_source = [
        {"index": name, "read_units": reads[name], "write_units": writes[name]}
        for name in {**reads, **writes}
    ]
    return {"read_units": work.read_units, "write_units": work.write_units, "by_source": by_source}


def _doubts(plan: Plan) -> Iterator[Problem]:
    pattern, index = plan.pattern, plan.source.index
    is_update = not pattern.is_read and any(pattern.action_of(part) == "update" for part, _ in plan.parts)
    specimens = (
        plan.blueprint.specimens.values() if pattern.operation == "Scan" else [each for _, each in plan.parts]
    )
    known = {name for specimen in specimens for name in specimen.sizes}
    named = {
        "attributes": plan.named if pattern.is_read or is_update else (),
        "removes": filter(None, pattern.removes) if is_update else (),
        "filter": attributes_in(pattern.filter) if pattern.operation in PAGED_READS else (),
    }
    for member, names in named.items():
        if unknown := sorted(set(names) - known):
            yield Problem((member,), f"None of its entities has {', '.join(unknown)}.", "warning")
    if is_update and not (plan.named or pattern.removes):
        yield Problem(("attributes",), "Say what the update sets, or no index is charged for it.", "warning")
    for position, (_, specimen) in enumerate(plan.parts):
        if index and not specimen.size_in(index):
            message = f"{specimen.name} lacks the keys of {index.name}, so it is never found there."
            yield Problem(("items", position), message, "warning")
