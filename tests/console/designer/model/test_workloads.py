"""The work that is priced is what the engine meters on items of the declared sizes."""

import asyncio
import random
from dataclasses import replace
from typing import get_args

import pytest

from console.designer.examples import NAMES, example
from console.designer.model.blueprints import Blueprint
from console.designer.model.calls import Call
from console.designer.model.design import Attribute, Operation, Part, Pattern, Sample
from console.designer.model.rehearsal import rehearse
from console.designer.model.samples import Samples
from console.designer.model.trials import trial
from console.designer.model.workloads import workload_of
from tests.support.designs import ATTRIBUTES, BY_STARS, BY_TOPIC, NOTE, OF_OWNER, notes


def metered(design, work):
    made = trial(design, work.pattern, 1)
    blueprint = Blueprint.of(replace(work.table, samples=tuple(Sample(item=item) for item in made.items)))
    samples = Samples.of(blueprint)
    assert samples.problems == []
    return asyncio.run(rehearse(blueprint.table, samples, Call(made.operation, made.request)))["units"]


def random_design(chance):
    def projecting(index):
        included = tuple(chance.sample(["title", "body", "owner"], 2))
        return replace(index, projection=chance.choice(["ALL", "INCLUDE", "KEYS_ONLY"]), included=included)

    operation = chance.choice(get_args(Operation))
    actions = ["put", "delete"] + ["update", "check"] * (operation == "TransactWriteItems")
    parts = tuple(Part("Note", chance.randint(1, 9), chance.choice(actions)) for _ in range(2))
    index, condition = chance.choice(
        [
            (None, 'PK = "OWNER#{owner}" AND begins_with(SK, "NOTE#")'),
            ("by-stars", 'PK = "OWNER#{owner}" AND stars > {least}'),
            ("by-topic", "topic = {topic} AND stars BETWEEN 1 AND 5"),
        ]
    )
    pattern = Pattern(
        operation=operation,
        items=(Part(),) if operation in ("GetItem", "PutItem", "UpdateItem", "DeleteItem") else parts,
        index=index,
        key_condition=condition,
        limit=chance.randint(1, 20),
        consistent=index != "by-topic" and chance.random() < 0.5,
        removes=tuple(chance.sample(["topic", "title", "body"], chance.randint(0, 1))),
    )
    if index != "by-topic" or not pattern.is_read:
        pattern = replace(
            pattern,
            attributes=tuple(
                chance.sample(["stars", "title", "body"], chance.randint(not pattern.is_read, 2))
            ),
        )
    body = Attribute("body", chance.choice(["S", "B", "M", "L", "SS"]), chance.randint(800, 9000))
    entity = replace(NOTE, attributes=(*ATTRIBUTES[:-1], body))
    return notes(pattern, entities=(entity,), indexes=(projecting(BY_TOPIC), projecting(BY_STARS)))


def test_any_pattern_is_priced_as_the_engine_meters_it():
    for seed in range(300):
        design = random_design(random.Random(seed))
        [work] = workload_of(design).works
        assert work.read_units + work.write_units == metered(design, work), seed


@pytest.mark.parametrize("name", NAMES)
def test_the_examples_are_priced_as_the_engine_meters_them(name):
    design = example(name)
    works = workload_of(design).works
    assert len(works) == len(design.patterns)
    for work in works:
        # A rehearsal reads one page.
        first_page = work.reads[0].units if len(work.reads) > 1 and not work.pattern.limit else None
        assert (first_page or work.read_units + work.write_units) == metered(design, work), work.pattern.name


def test_each_page_of_a_long_query_is_rounded_on_its_own():
    entity = replace(NOTE, attributes=(*ATTRIBUTES[:-1], Attribute("body", size=300_000)))
    [work] = workload_of(notes(replace(OF_OWNER, items=(Part("Note", 8),)), entities=(entity,))).works
    # Two pages of four items, and the empty one that shows that there are no more.
    assert [(read.times, read.units) for read in work.reads] == [(2, 294), (1, 0.5)]
