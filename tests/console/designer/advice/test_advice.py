from dataclasses import replace
from functools import reduce
from operator import getitem

import orjson
import pytest

from console.designer.advice import advise
from console.designer.analysis import analyze
from console.designer.comparison import compare
from console.designer.examples import NAMES, example
from console.designer.model.design import Attribute, Capacity, Entity, Part, Pattern, Sample
from console.designer.model.documents import from_document, to_document
from console.designer.pricing.estimates import monthly_usd
from tests.support.designs import ADD, ATTRIBUTES, BY_STARS, BY_TOPIC, NOTE, OF_OWNER, ON_TOPIC, notes

GET = Pattern("Get", operation="GetItem")
SCAN = Pattern("Find", operation="Scan", filter='topic = {topic} AND stars BETWEEN 1 AND 9 AND title <> "x"')
STARRED = replace(OF_OWNER, index="by-stars", items=(Part("Note", 20),), attributes=("title",), rate=50)
KEYS_ONLY = replace(BY_TOPIC, projection="KEYS_ONLY")
CAPPED = replace(BY_TOPIC, settings={"OnDemandThroughput": {"MaxWriteRequestUnits": 5}})

ORDER = Entity("Order", 1000, (Attribute("id"),), {"PK": "ORDER#{id}", "SK": "ORDER"})
ITEM = Entity(
    "Order item",
    40_000,
    (Attribute("id", distinct=1000), Attribute("n", "N", 3), Attribute("note", size=900)),
    {"PK": "ORDER#{id}", "SK": "ORDER_ITEM#{n:3}"},
)
LINE = replace(ITEM, keys=ITEM.keys | {"SK": "LINE#{n}"})

HOT_ADD = replace(ADD, rate=3000, hottest_percent=10)
ONE_TOPIC = (
    replace(NOTE, attributes=tuple(replace(a, distinct=1) if a.name == "topic" else a for a in ATTRIBUTES)),
)
COUNTER = Entity("Counter", 50, (Attribute("id"), Attribute("n", "N", 4)), {"PK": "C#{id}", "SK": "COUNT"})
COUNT = Pattern("Count", operation="UpdateItem", attributes=("n",), rate=5000, hottest_percent=40)


def orders(condition, *entities, samples=()):
    return notes(Pattern("Find", key_condition=condition), entities=entities, samples=samples)


def keyed(entity, partition, sort):
    return replace(entity, keys={"PK": partition, "SK": sort})


def lines(*numbers):
    return tuple(Sample(ITEM.name, {"id": {"S": "a"}, "n": {"N": str(each)}}) for each in numbers)


def sized(body_bytes):
    return (replace(NOTE, attributes=(*ATTRIBUTES[:-1], Attribute("body", size=body_bytes))),)


def of_kind(design, kind):
    return [each for each in advise(design) if each["kind"] == kind]


def fixed(design, advice):
    """As a page does it: on the JSON."""
    document = to_document(design)
    for edit in orjson.loads(orjson.dumps(advice["fix"]["edits"])):
        *steps, last = edit["path"]
        reduce(getitem, steps, document)[last] = edit["value"]
    return from_document(document)


@pytest.mark.parametrize(
    ("kind", "design", "saves"),
    [
        ("scan", notes(SCAN), True),
        ("scan", notes(SCAN, indexes=(BY_TOPIC,)), True),
        ("scan", notes(replace(ON_TOPIC, index=None)), True),
        ("consistent_gsi_read", notes(replace(ON_TOPIC, consistent=True), indexes=(BY_TOPIC,)), True),
        ("not_projected", notes(replace(ON_TOPIC, attributes=("body",)), ADD, indexes=(KEYS_ONLY,)), False),
        ("not_projected", notes(ON_TOPIC, ADD, indexes=(KEYS_ONLY,)), False),
        ("lsi_fetch", notes(STARRED, indexes=(BY_STARS,)), True),
        (
            "smaller_projection",
            notes(replace(ON_TOPIC, attributes=("title",)), ADD, indexes=(BY_TOPIC,)),
            True,
        ),
        ("unused_index", notes(ADD, indexes=(BY_TOPIC,)), True),
        ("size_step", notes(ADD, entities=sized(950)), True),
        ("size_step", notes(GET, entities=sized(4200)), True),
        (
            "large_collection",
            notes(indexes=(BY_STARS,), entities=(replace(NOTE, largest_collection=5_000_000),)),
            None,
        ),
        (
            "gsi_throttles",
            notes(ADD, indexes=(replace(BY_TOPIC, capacity=Capacity()),), capacity=Capacity(5, 99)),
            False,
        ),
        ("gsi_throttles", notes(ADD, indexes=(CAPPED,)), None),
        ("low_capacity", notes(ADD, capacity=Capacity()), False),
        ("low_capacity", notes(replace(GET, rate=100), capacity=Capacity()), False),
        ("low_capacity", notes(STARRED, indexes=(BY_STARS,), capacity=Capacity()), False),
        ("low_capacity", notes(replace(ON_TOPIC, rate=9), indexes=(BY_TOPIC,), capacity=Capacity()), False),
        ("low_capacity", notes(ADD, settings=CAPPED.settings), None),
        ("hot_key", notes(HOT_ADD, OF_OWNER, GET), False),
        (
            "hot_key",
            notes(replace(OF_OWNER, rate=400, items=(Part("Note", 500),), hottest_percent=50)),
            False,
        ),
        ("hot_key", notes(replace(ADD, rate=3000), ON_TOPIC, entities=ONE_TOPIC, indexes=(BY_TOPIC,)), False),
        ("hot_key", notes(COUNT, GET, entities=(COUNTER,), samples=()), False),
        (
            "low_cardinality",
            notes(OF_OWNER, entities=(replace(NOTE, keys=NOTE.keys | {"PK": "ALL"}),)),
            False,
        ),
        ("other_entity", orders('PK = "ORDER#{id}" AND begins_with(SK, "ORDER")', ORDER, ITEM), True),
        ("other_entity", orders('PK = "ORDER#{id}"', ITEM, ORDER), None),
        ("other_entity", orders('PK = "ORDER#{id}" AND SK > "A"', ORDER, ITEM), False),
        ("key_collision", notes(entities=(ORDER, replace(ORDER, name="Open order")), samples=()), None),
        ("number_as_text", orders('PK = "ORDER#{id}"', LINE), None),
    ],
)
def test_a_fix_ends_the_advice_at_the_price_that_was_named(kind, design, saves):
    [advice] = of_kind(design, kind)
    after, price = fixed(design, advice), advice["price"]
    assert of_kind(after, kind) == []
    assert analyze(after)["problems"] == []
    assert price["after_usd"] == monthly_usd(after)
    assert saves is None or (price["after_usd"] < price["before_usd"]) == saves


def test_a_scan_that_became_a_query_finds_the_same_items():
    design = notes(SCAN)
    scanned, queried = (analyze(each)["patterns"][0] for each in (design, fixed(design, advise(design)[0])))
    assert queried["operation"] == "Query"
    assert queried["result"]["items"] == scanned["result"]["items"] != []


def test_a_scan_with_alternatives_has_no_fix():
    [advice] = advise(notes(replace(SCAN, filter="topic = {topic} AND stars > 1 OR stars = 0")))
    assert (advice["kind"], advice["fix"]) == ("scan", None)


def test_a_query_of_a_sharded_key_asks_every_shard_and_finds_its_samples():
    design = notes(HOT_ADD, OF_OWNER)
    [advice] = of_kind(design, "hot_key")
    after = fixed(design, advice)
    shards = after.tables[0].entities[0].attributes[-1].distinct
    assert after.tables[0].entities[0].keys["PK"] == NOTE.keys["PK"] + "#{shard}"
    assert [each.rate for each in after.patterns] == [HOT_ADD.rate, OF_OWNER.rate * shards]
    assert analyze(after)["patterns"][1]["result"]["count"] > 0


def test_shards_are_no_fix_for_small_reads_of_one_key():
    design = notes(replace(OF_OWNER, rate=40_000, items=(Part("Note"),), hottest_percent=10))
    [advice] = of_kind(design, "hot_key")
    assert advice["fix"] is None
    assert advice["price"]["after_usd"] > advice["price"]["before_usd"]


@pytest.mark.parametrize(
    "design",
    [
        notes(replace(ADD, rate=3000), GET, OF_OWNER, ON_TOPIC, indexes=(BY_TOPIC,)),
        notes(indexes=(BY_TOPIC, BY_STARS)),
        notes(OF_OWNER, entities=sized(950)),
        notes(entities=(replace(NOTE, largest_collection=50_000_000),)),
    ],
)
def test_a_sound_design_gets_no_advice(design):
    assert advise(design) == []


@pytest.mark.parametrize(
    ("condition", "other_sort", "meets"),
    [
        ('begins_with(SK, "ORDER")', "ORDER_ITEM", True),
        ('begins_with(SK, "ORDER#")', "ORDER_ITEM#{n:3}", False),
        ('begins_with(SK, "ORDER#")', "ORDER#{id}#ITEM#{n:3}", True),
        ('SK = "ORDER#{id}"', "ORDER#{id}#ITEM#{n:3}", False),
        ('SK = "ORDER#{id}"', "ORDER#META", True),
        ("SK = {key}", "PROFILE", False),
        ('SK >= "ORDER#{since}"', "PROFILE", True),
        ('SK >= "ORDER#{since}"', "LINE#{n:3}", False),
        ("SK < {until}", "LINE#{n:3}", True),
        ('SK BETWEEN "ORDER#{start}" AND "ORDER#{end}"', "PROFILE", False),
        ('SK BETWEEN "A" AND "Z"', "PROFILE", True),
    ],
)
def test_a_pattern_that_can_match_another_entity_is_named(condition, other_sort, meets):
    entities = keyed(ORDER, "C#{id}", "ORDER#{id}"), keyed(ITEM, "C#{id}", other_sort)
    found = of_kind(orders(f'PK = "C#{{id}}" AND {condition}', *entities), "other_entity")
    assert [each["title"] for each in found] == ["“Find” can also read Order item"] * meets
    elsewhere = keyed(ITEM, "D#{id}", other_sort)
    assert of_kind(orders(f"PK = {{key}} AND {condition}", entities[0], elsewhere), "other_entity") == []


def test_a_pattern_pays_for_the_other_entities_that_it_reads():
    design = orders('PK = "ORDER#{id}" AND begins_with(SK, "ORDER")', ORDER, ITEM)
    both = replace(design.patterns[0], items=(Part("Order"), Part("Order item", 40)))
    assert analyze(design)["patterns"][0]["read_units"] == 5
    assert monthly_usd(design) == monthly_usd(replace(design, patterns=(both,)))


@pytest.mark.parametrize(
    ("first", "second", "collides"),
    [
        (("ENTITY#{id}", "ENTITY"), ("ENTITY#{id}", "ENTITY"), True),
        (("U#{id}", "META"), ("U#{note}", "{note}"), True),
        (("U#{id}", "V#LATEST"), ("U#{id}", "V#{note}"), True),
        (("U#{id}", "V#LATEST"), ("U#{id}", "V#{n:3}"), False),
        (("U#{id}", "A{id}"), ("U#{id}", "{note}Z"), True),
        (("U#{id}", "{id}A"), ("U#{id}", "{note}Z"), False),
        (("U#{id}", "O#{id}"), ("U#{id}", "O#{id}#{note}"), False),
        (("U#{id}", "O#"), ("U#{id}", "O#{note}"), False),
        (("U#{id}", "META"), ("UX#{id}", "META"), False),
    ],
)
def test_entities_whose_keys_can_collide_are_named(first, second, collides):
    found = of_kind(notes(entities=(keyed(ORDER, *first), keyed(ITEM, *second))), "key_collision")
    assert [each["title"] for each in found] == ["Order item can have the same key as Order"] * collides


@pytest.mark.parametrize(("sort", "advised"), [("ITEM", 1), ("ITEM#{id}", 1), ("ITEM#{note}", 0)])
def test_an_entity_with_more_items_than_keys_is_named(sort, advised):
    assert len(of_kind(notes(entities=(keyed(ITEM, "ORDER#{id}", sort),)), "too_few_keys")) == advised


def test_keys_without_templates_are_told_apart_by_their_samples():
    entities = tuple(Entity(name, attributes=(Attribute("PK"), Attribute("SK"))) for name in "AB")
    samples = tuple(Sample(name, {"PK": {"S": "U#1"}, "SK": {"S": f"{name}#1"}}) for name in "AB")
    assert [each["kind"] for each in advise(notes(entities=entities, samples=()))] == ["key_collision"]
    assert advise(orders('PK = {PK} AND begins_with(SK, "A#")', *entities, samples=samples)) == []


def test_padding_puts_numbers_in_order_and_their_conditions_follow():
    def found(design):
        return [item["n"]["N"] for item in analyze(design)["patterns"][0]["result"]["items"]]

    design = orders('PK = "ORDER#{id}" AND SK >= "LINE#{n}"', LINE, samples=lines(1, 2, 10))
    [advice] = advise(design)
    assert (found(design), found(fixed(design, advice))) == (["1", "10", "2"], ["1", "2", "10"])


@pytest.mark.parametrize(("number", "fix"), [(1000, "Pad n to 4 digits"), (-1, None), (1.5, None)])
def test_a_number_that_its_padding_cannot_order_is_named(number, fix):
    [advice] = advise(notes(entities=(ITEM,), samples=lines(999, number)))
    assert (advice["kind"], advice["fix"] and advice["fix"]["label"]) == ("number_as_text", fix)


@pytest.mark.parametrize(("most", "advised"), [(39, 1), (40, 0)])
def test_capacity_that_scales_is_judged_by_its_maximum(most, advised):
    kept = {"scaling": {"": {"Write": {"least": 5, "most": most, "target_percent": 70}}}}
    assert len(of_kind(notes(ADD, capacity=Capacity(), kept=kept), "low_capacity")) == advised


@pytest.mark.parametrize(("regions", "advised"), [(1, 1), (2, 0)])
def test_regions_share_the_reads_that_capacity_must_cover(regions, advised):
    kept = {"replicas": [{"Region": f"r{each}"} for each in range(regions)]}
    design = notes(replace(GET, rate=10), capacity=Capacity(), kept=kept)
    assert len(of_kind(design, "low_capacity")) == advised


def test_a_replica_with_too_little_capacity_of_its_own_is_named():
    small = {"Region": "eu-west-1", "ReadProvisionedThroughputSettings": {"ReadCapacityUnits": 4}}
    design = notes(replace(GET, rate=10), capacity=Capacity(), kept={"replicas": [{"Region": "a"}, small]})
    [advice] = of_kind(design, "low_capacity")
    assert (advice["title"], advice["fix"]) == ("notes in eu-west-1 has too little read capacity", None)


@pytest.mark.parametrize("name", NAMES)
def test_the_examples_have_right_keys_and_their_queries_find_their_own_entities(name):
    design = example(name)
    analysis = analyze(design)
    wrong = {"key_collision", "too_few_keys", "other_entity", "number_as_text", "low_capacity"}
    assert (analysis["problems"], wrong & {each["kind"] for each in analysis["advice"]}) == ([], set())
    for pattern, row in zip(design.patterns, analysis["patterns"], strict=True):
        table = design.table_of(pattern)
        if pattern.operation == "Query":
            whole = replace(design, patterns=(replace(pattern, attributes=(), limit=None),))
            report = analyze(whole)
            views = report["tables"][design.tables.index(table)]["views"]
            held = [one for view in views for each in view["partitions"] for one in each["items"]]
            items = report["patterns"][0]["result"]["items"]
            names = {one["entity"] for one in held if one["item"] in items}
            meant = {part.entity for part in pattern.items}
            assert names, row["name"]
            assert names <= meant | {each.name for each in table.entities if each.variant_of in meant}


def test_a_comparison_shows_only_what_differs():
    reply = compare(notes(ADD, GET, indexes=(BY_TOPIC,)), notes(ADD, indexes=(KEYS_ONLY,)))
    projection, pattern = reply["differences"]
    assert list(projection.values()) == ["Table notes, index by-topic", "projection", "ALL", "KEYS_ONLY"]
    assert (pattern["subject"], pattern["right"]) == ("Pattern Get", None)
    assert [reply["patterns"][0][side]["write_units"] for side in ("left", "right")] == [4, 3]
