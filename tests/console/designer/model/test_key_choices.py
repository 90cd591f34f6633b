"""Chosen keys find their own entity's items, all of them and in order."""

import random
from base64 import b64decode, b64encode
from dataclasses import replace
from decimal import Decimal

import pytest

from console.designer.analysis import analyze
from console.designer.examples import example
from console.designer.model.design import Attribute, Entity, IndexDesign, Key, Part, Pattern, Sample
from console.designer.model.edits import edited
from console.designer.model.key_choices import Lookup, choose_keys
from storeengine.errors import ValidationError
from tests.support.designs import NOTE, note, notes

NAMES = ["Order", "Order item", "order-item", "Orders", "Order 2", "O", "Customer", "Заказ", "???", "!"]
VALUES = {
    "S": ["a", "ab", "b", "B", "é"],
    "N": ["1", "2", "10", "-3", "2.5"],
    "B": [b64encode(bytes([each])).decode() for each in (0, 100, 208, 255)],
}
ORDERS = {"S": str.encode, "N": Decimal, "B": b64decode}
WRONG_KEYS = {"key_collision", "other_entity", "number_as_text"}


def chosen(design, entity, by=(), order=""):
    design = replace(design, patterns=(*design.patterns, Pattern()))
    return edited(design, choose_keys(design, len(design.patterns) - 1, Lookup(entity, by, order)).edits)


def random_design(chance):
    entities, samples = [], []
    for place, name in enumerate(chance.sample(NAMES, chance.randint(2, 4))):
        kinds = {"customer": "S", "order": chance.choice("SN"), "due date": chance.choice("SNB")}
        attributes = tuple(Attribute(each, kind, 4) for each, kind in {"id": "S", **kinds}.items())
        partition = chance.choice(["CUSTOMER#{customer}", f"E{place}#{{id}}"])
        entities.append(Entity(name, 100, attributes, {"PK": partition, "SK": f"E{place}#{{id}}"}))
        for number in range(8):
            item = {each: {kind: chance.choice(VALUES[kind])} for each, kind in kinds.items()}
            item["customer"] = {"S": chance.choice(["c", "c1"])}
            samples.append(Sample(name, item | {"id": {"S": f"{place}-{number}"}}))
    return notes(entities=tuple(entities), samples=tuple(samples))


def test_chosen_keys_draw_no_advice_and_find_only_their_entity_in_order():
    for seed in range(60):
        chance = random.Random(seed)
        design, lookups = random_design(chance), []
        for _ in range(6):
            entity = chance.choice(design.tables[0].entities)
            by = chance.choice([(), ("id",), ("customer",), ("customer",), ("customer", "order")])
            lookups.append((entity.name, by, chance.choice(["", "", "id", "order", "due date"])))
            design = chosen(design, *lookups[-1])
        analysis = analyze(design)
        assert analysis["problems"] == [], seed
        assert WRONG_KEYS.isdisjoint(each["kind"] for each in analysis["advice"]), seed
        for (name, by, order), row in zip(lookups, analysis["patterns"], strict=True):
            own = [sample.item for sample in design.tables[0].samples if sample.entity == name]
            wanted = [item["id"]["S"] for item in own if all(item[each] == own[0][each] for each in by)]
            found = row["result"]["items"]
            assert sorted(item["id"]["S"] for item in found) == wanted, seed
            values = [ORDERS[kind](text) for item in found for kind, text in item.get(order, {}).items()]
            assert values == sorted(values), seed


def test_a_sort_key_that_starts_another_is_asked_for_exactly():
    entities = tuple(
        replace(NOTE, name=each, keys=NOTE.keys | {"SK": each}) for each in ("ORDER", "ORDER_ITEM")
    )
    [pattern] = chosen(notes(entities=entities), "ORDER", ["owner"]).patterns
    assert (pattern.index, pattern.key_condition) == (None, 'PK = "OWNER#{owner}" AND SK = "ORDER"')


@pytest.mark.parametrize(("sort", "index"), [("LINE#{stars}", "GSI1"), ("LINE#{stars:3}", None)])
def test_a_number_in_text_serves_an_order_only_if_it_is_padded(sort, index):
    design = notes(entities=(replace(NOTE, keys=NOTE.keys | {"SK": sort}),))
    design = chosen(design, "Note", ["owner"], "stars")
    assert design.patterns[0].index == index
    assert [item["stars"]["N"] for item in analyze(design)["patterns"][0]["result"]["items"]] == ["2", "10"]


@pytest.mark.parametrize(("topics", "index"), [(["ant", "bee"], None), (["bee", "bee hive"], "GSI1")])
def test_text_with_more_after_it_serves_an_order_only_if_the_samples_keep_it(topics, index):
    entity = replace(NOTE, keys=NOTE.keys | {"SK": "NOTE#{topic}#{id}"})
    samples = tuple(note("ann", number, 1, topic) for number, topic in enumerate(topics))
    design = chosen(notes(entities=(entity,), samples=samples), "Note", ["owner"], "topic")
    assert design.patterns[0].index == index
    assert [item["topic"]["S"] for item in analyze(design)["patterns"][0]["result"]["items"]] == topics


@pytest.mark.parametrize(("sort", "index"), [("", "GSI2"), (' AND begins_with(S, "NOTE#")', "GSI1")])
def test_an_index_is_shared_unless_another_pattern_would_meet_the_newcomer(sort, index):
    first = replace(NOTE, keys=NOTE.keys | {"P": "TOPIC#{topic}", "S": "NOTE#{id}"})
    second = replace(NOTE, name="Draft", keys=NOTE.keys | {"SK": "DRAFT#{id}"})
    pattern = Pattern(index="GSI1", key_condition='P = "TOPIC#{topic}"' + sort, items=(Part("Note"),))
    shared = IndexDesign("GSI1", "global", (Key("P"),), (Key("S"),))
    design = notes(pattern, entities=(first, second), indexes=(shared,))
    assert chosen(design, "Draft", ["topic"]).patterns[1].index == index


def test_a_new_index_leaves_the_keys_of_a_renamed_one_alone():
    [table] = chosen(notes(), "Note", ["topic"]).tables
    renamed = notes(entities=table.entities, indexes=(replace(table.indexes[0], name="ByTopic"),))
    [after] = chosen(renamed, "Note", ["title"]).tables
    assert table.entities[0].keys.items() < after.entities[0].keys.items()


def test_an_entity_is_found_with_its_variants():
    found = analyze(chosen(example("shop"), "Order", order="total"))["patterns"][-1]["result"]["items"]
    assert [item["order"]["S"] for item in found] == ["o-5004", "o-5002", "o-5003", "o-5001"]


def test_what_cannot_be_chosen_is_refused_with_its_cause():
    with pytest.raises(ValidationError, match="no attribute colour"):
        chosen(notes(), "Note", ["colour"])
    full = tuple(IndexDesign(f"index{each}", "global", (Key("title"),)) for each in range(20))
    with pytest.raises(ValidationError, match=r"no index can be added.*20"):
        chosen(notes(indexes=full), "Note", ["topic"])
