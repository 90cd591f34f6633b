import json
import random
from dataclasses import replace

import pytest

from console.designer.analysis import analyze
from console.designer.examples import NAMES, example
from console.designer.model.design import (
    Attribute,
    Design,
    Entity,
    IndexDesign,
    Key,
    Part,
    Pattern,
    Sample,
    TableDesign,
)
from console.designer.model.documents import from_document, to_document
from console.designer.model.made_up import made_up, possible_size
from storeengine.errors import ValidationError
from storeengine.items.sizes import value_size
from storeengine.items.values import TYPES, parse_value
from tests.support.designs import ADD, BY_STARS, BY_TOPIC, NOTE, NOTES, OF_OWNER, ON_TOPIC, note, notes


def ids(items):
    return [item["id"]["S"] for item in items]


def test_samples_are_grouped_by_partition_in_key_order_with_each_projection():
    narrow = replace(BY_TOPIC, projection="INCLUDE", included=("id",))
    table, index = analyze(notes(indexes=(narrow,)))["tables"][0]["views"]
    grouped = [(each["key"], ids(row["item"] for row in each["items"])) for each in table["partitions"]]
    assert grouped == [({"PK": {"S": "OWNER#ann"}}, ["1", "3"]), ({"PK": {"S": "OWNER#bob"}}, ["2"])]
    [bees] = index["partitions"]
    assert ids(row["item"] for row in bees["items"]) == ["2", "1"]
    assert (index["absent"], index["attributes"]) == (1, ["PK", "SK", "id"])


@pytest.mark.parametrize(
    ("changes", "found"),
    [
        ({}, ["1", "3"]),
        ({"descending": True, "limit": 1}, ["3"]),
        ({"parameters": {"owner": "bob"}}, ["2"]),
        ({"key_condition": "PK = :pk and begins_with(SK, 'NOTE#3')"}, ["3"]),
        ({"filter": "stars between 1 and {most}", "parameters": {"most": "5"}}, ["3"]),
        ({"filter": "attribute_exists(`topic`) AND size(title) > {n}", "parameters": {"n": "2"}}, ["1"]),
        ({"operation": "Scan", "filter": 'NOT owner IN ("ann", "a AND b")'}, ["2"]),
        ({"operation": "GetItem", "parameters": {"id": "2"}}, ["2"]),
        ({"operation": "GetItem", "parameters": {"id": "404"}}, []),
        ({"operation": "TransactGetItems", "items": (Part("Note", 2),)}, ["1", "2"]),
    ],
)
def test_a_pattern_runs_on_the_samples(changes, found):
    [pattern] = analyze(notes(replace(OF_OWNER, **changes)))["patterns"]
    assert pattern["error"] is None
    assert ids(pattern["result"]["items"]) == found


def test_an_update_rewrites_the_keys_that_are_made_from_what_it_sets():
    entity = replace(NOTE, keys=NOTE.keys | {"rank": "STARS#{stars:3}"})
    update = Pattern(operation="UpdateItem", attributes=("stars",), parameters={"stars": "7"})
    design = notes(update, entities=(entity,), indexes=(IndexDesign("ranked", "global", (Key("rank"),)),))
    [pattern] = analyze(design)["patterns"]
    assert pattern["result"]["items"][0]["rank"] == {"S": "STARS#007"}
    assert [each["write_units"] for each in pattern["by_source"]] == [2, 4]


@pytest.mark.parametrize(
    ("design", "path", "words"),
    [
        (notes(name=""), ("tables", 0, "name"), "needs a name"),
        (notes(partition_key=Key()), ("tables", 0, "partition_key"), "no partition key"),
        (notes(indexes=(BY_TOPIC, IndexDesign("new"))), ("tables", 0, "indexes", 1), "no partition key"),
        (notes(indexes=(BY_STARS,), sort_key=None), ("tables", 0, "indexes", 0), "range key"),
        (
            notes(indexes=(IndexDesign("odd", "global", (Key("PK", "N"),)),)),
            ("tables", 0, "indexes", 0),
            "both",
        ),
        (notes(settings={"Tgas": []}), ("tables", 0, "settings"), "no setting Tgas"),
        (
            notes(entities=(Entity("Big", 1, (Attribute("a", size=10**9),)),)),
            ("tables", 0, "entities", 0),
            "limit",
        ),
        (
            notes(entities=(replace(NOTE, keys={"PK": "U#{who}"}),)),
            ("tables", 0, "entities", 0, "keys", "PK"),
            "who",
        ),
        (notes(samples=(Sample(item={"PK": {"N": "x"}}),)), ("tables", 0, "samples", 0), "left out"),
        (notes(samples=(note("a", 1, 1), note("a", 1, 2))), ("tables", 0, "samples", 0), "same key"),
        (notes(ON_TOPIC), ("patterns", 0), "does not have the specified index"),
        (notes(replace(OF_OWNER, key_condition='PK = "OWN')), ("patterns", 0), "not closed"),
        (notes(replace(OF_OWNER, table="gone")), ("patterns", 0), "no table named gone"),
        (notes(replace(ADD, items=(Part("Note", 2),))), ("patterns", 0), "one item"),
    ],
)
def test_a_fault_is_reported_at_its_place(design, path, words):
    assert any(each["path"] == path and words in each["message"] for each in analyze(design)["problems"])


def test_what_is_valid_is_still_priced_beside_what_is_not():
    whole = analyze(notes(ADD, indexes=(BY_TOPIC,)))
    broken = analyze(notes(ADD, Pattern(table="gone"), indexes=(BY_TOPIC, IndexDesign())))
    assert broken["patterns"][0] == whole["patterns"][0]
    assert broken["estimate"]["monthly_usd"] == whole["estimate"]["monthly_usd"] > 0


def _places(holder):
    for step, member in holder.items() if isinstance(holder, dict) else enumerate(holder):
        yield holder, step
        if isinstance(member, dict | list) and step != "samples":
            yield from _places(member)


@pytest.mark.parametrize("seed", range(6))
def test_no_edit_makes_the_analysis_fail(seed):
    chance = random.Random(seed)
    operations = ["Scan", "Query", "UpdateItem", "BatchWriteItem", "TransactWriteItems", "TransactGetItems"]
    odd = [
        "",
        "{",
        "{x}",
        "PK",
        "N",
        "B",
        "M",
        "local",
        "INCLUDE",
        "check",
        "\0é",
        None,
        0,
        10**9,
        [],
        [{}],
        {},
        True,
    ]
    document, analyzed = to_document(example(NAMES[seed % len(NAMES)])), 0
    while analyzed < 25:
        holder, step = chance.choice(list(_places(document)))
        old, holder[step] = holder[step], chance.choice(operations if step == "operation" else odd)
        try:
            design = from_document(document)
        except ValidationError:
            holder[step] = old
            continue
        document, analyzed = to_document(design), analyzed + 1
        assert json.dumps(analyze(design), allow_nan=False)


@pytest.mark.parametrize("design", [Design(), Design(tables=(TableDesign(),), patterns=(Pattern(),))])
def test_an_empty_design_costs_nothing(design):
    assert analyze(design)["estimate"]["monthly_usd"] == 0


@pytest.mark.parametrize("name", NAMES)
def test_an_example_has_no_problem_and_every_pattern_finds_samples(name):
    analysis = analyze(example(name))
    assert analysis["problems"] == []
    assert all(pattern["result"]["count"] for pattern in analysis["patterns"])
    assert from_document(to_document(example(name))) == example(name)


@pytest.mark.parametrize(
    ("document", "words"),
    [
        ([], "Expected `object`"),
        ({"version": 2}, "version 2"),
        ({"tables": [{"sortkey": None}]}, r"\$.tables\[0\]` has no member `sortkey`"),
        ({"tables": [to_document(Design(tables=(NOTES,)))["tables"][0]] * 51}, "length <= 50"),
        ({"patterns": [{"rate": -1}]}, r"\$.patterns\[0\].rate"),
    ],
)
def test_what_is_no_design_is_refused_by_name(document, words):
    with pytest.raises(ValidationError, match=words):
        from_document(document)


@pytest.mark.parametrize("kind", sorted(TYPES))
def test_made_up_values_are_valid_and_of_their_size(kind):
    for size in (*range(45), 1000):
        value = made_up(kind, size, size * 977)
        assert parse_value(value) == value
        assert value_size(value) == possible_size(kind, size)
