from dataclasses import replace

import pytest

from console.designer.analysis import analyze
from console.designer.model.design import MAX_PATTERNS, IndexDesign, Key, TableDesign
from console.designer.model.documents import from_document, to_document
from console.designer.model.samples import items_of
from console.traffic.designs.drafting.draft import KnownTable, draft
from console.traffic.model.counts import Counts
from console.traffic.model.patterns import Part, Pattern
from console.traffic.model.seen import Seen

TABLE = TableDesign("app", Key("pk"), Key("sk"))
USER = (("pk", "=", "USER#{}"), ("sk", "=", "PROFILE"))


def item(pk, sk, **others):
    return {name: {"S": text} for name, text in {"pk": pk, "sk": sk, **others}.items()}


USERS = [item(f"USER#{number}", "PROFILE", name=f"N{number}") for number in range(5)]


def seen(operation, part, calls=10, units=None, **counts):
    lane = f"app/{part.index}/{'read' if part.action in ('get', 'query', 'scan') else 'write'}"
    units = {} if part.action == "call" else units or {lane: calls}
    return Seen(Pattern(operation, (part,)), Counts(calls, parts=[calls], units=units, **counts))


def drafted(items, *patterns, table=TABLE):
    made = draft("App", "", patterns, 10, {"app": KnownTable(table, items, len(items), ())})
    analysis = analyze(from_document(to_document(made.design)))
    assert analysis["problems"] == []
    return made.design, made.notes, analysis


@pytest.mark.parametrize(
    ("items", "keys"),
    [
        (USERS, {"User profile": {"pk": "USER#{userId}", "sk": "PROFILE"}}),
        (
            [item(f"$shop#id_{n}", "$orderLine_1#sku_x", id=n, __edb_e__="orderLine") for n in "123"],
            {"Order line": {"pk": "$shop#id_{id}", "sk": "$orderLine_1#sku_{skuId}"}},
        ),
        (
            [item(f"{kind}{n}", "1", _et=kind) for kind in ("Invoice", "Payment") for n in "12"],
            {"Invoice": {}, "Payment": {}},
        ),
        (
            [item("ORG#1", "USER#ann", email="ann"), item("ORG#1", "USER#", email="bob")],
            {
                "User": {"pk": "ORG#{orgId}", "sk": "USER#{userId}"},
                "Org user": {"pk": "ORG#{orgId}", "sk": "USER#"},
            },
        ),
        ([item("A#1", "AT:2027-01-02T10:00:00")], {"At": {"pk": "A#{aId}", "sk": "AT:{atDate}"}}),
    ],
)
def test_entities_get_names_and_templates_that_give_their_items_back(items, keys):
    [table] = drafted(items)[0].tables
    assert {each.name: each.keys for each in table.entities} == keys
    assert len(items_of(table)) == len(items)
    assert all(each in items for each in items_of(table))


def test_an_entity_that_no_sample_shows_is_guessed_and_named_as_such():
    session = Part("put", "app", (("pk", "=", "SESSION#{}"), ("sk", "=", "DATA")))
    design, [note], analysis = drafted(USERS, seen("PutItem", session, units={"app//write": 30}))
    assert (design.patterns[0].name, analysis["patterns"][0]["write_units"]) == ("Put session data", 3)
    assert "No item of Session data" in note


def test_a_query_of_a_whole_partition_names_every_entity_in_it():
    orders = [item(f"USER#{number % 5}", f"ORDER#{number}") for number in range(15)]
    query = seen("Query", Part("query", "app", USER[:1], consistent=True), scanned=40)
    design, notes, analysis = drafted(USERS + orders, query)
    assert {each.entity: each.mean for each in design.patterns[0].items} == {"Order": 3, "User profile": 1}
    assert (notes, analysis["advice"]) == ([], [])


def test_a_query_that_finds_less_than_one_item_of_each_entity_is_priced():
    orders = [item(f"USER#{number}", f"ORDER#{number}", body="x" * 50_000) for number in range(5)]
    query = seen(
        "Query", Part("query", "app", USER[:1], has_limit=True), units={"app//read": 20}, scanned=5, limits=10
    )
    _, notes, analysis = drafted(USERS + orders, query)
    assert (analysis["patterns"][0]["read_units"], notes) == (pytest.approx(2, rel=0.002), [])


def test_throttled_calls_are_not_priced():
    errors = {"ProvisionedThroughputExceededException": 30}
    get = seen("GetItem", Part("get", "app", USER), 40, {"app//read": 5}, errors=errors, scanned=10)
    [pattern] = drafted(USERS, get)[0].patterns
    assert (pattern.rate, pattern.mix.missing_percent) == (1, 0)


def test_unprocessed_entries_are_not_priced():
    batch = seen("BatchWriteItem", Part("put", "app", USER), units={"app//write": 125}, put_off=5)
    batch.counts.parts = [250]
    design, notes, analysis = drafted(USERS, batch)
    assert (design.patterns[0].items[0].mean, analysis["patterns"][0]["write_units"], notes) == (
        12.5,
        12.5,
        [],
    )


def test_a_batch_runs_although_its_first_part_takes_every_sample():
    parts = Part("delete", "app", USER), Part("put", "app", USER)
    batch = Seen(Pattern("BatchWriteItem", parts), Counts(1, parts=[2, 2], units={"app//write": 4}))
    assert drafted([], batch)[2]["patterns"][0]["write_units"] == 4


@pytest.mark.parametrize(
    ("seen_as", "written"),
    [
        (
            "NOT a.b[{}] = {} AND contains(full name, {})",
            "NOT a.b[0] = {b} AND contains(`full name`, {full_name})",
        ),
        ("size(name) BETWEEN {} AND {}", "size(name) BETWEEN {nameSize} AND {nameSize2}"),
        (
            "ORDERED IN ({}) OR attribute_type(name, {})",
            'ORDERED IN ({ORDERED}) OR attribute_type(name, "{nameType}")',
        ),
    ],
)
def test_a_filter_is_written_as_the_designer_reads_it(seen_as, written):
    design, notes, _ = drafted(
        USERS, seen("Scan", Part("scan", "app", consistent=True, filter=seen_as), scanned=50)
    )
    assert (design.patterns[0].filter, notes) == (written, [])


def test_a_filter_on_a_long_attribute_runs_on_the_samples():
    scan = seen("Scan", Part("scan", "app", filter="contains(body, {})"), scanned=10)
    _, notes, analysis = drafted([item("DOC#1", "A", body="x" * 6000)], scan)
    assert (analysis["patterns"][0]["result"]["count"], notes) == (1, [])


def test_a_table_whose_name_each_run_makes_up_gets_a_usable_one():
    put = Seen(
        Pattern("PutItem", (Part("put", "app-{}", USER),)), Counts(1, parts=[1], units={"app-{}//write": 1})
    )
    design = draft("App", "", [put], 1, {"app-{}": None}).design
    assert (design.tables[0].name, len(design.patterns), analyze(design)["problems"]) == ("app-run", 1, [])


def test_overwrites_leave_an_index_alone_until_it_holds_more():
    index = IndexDesign("by-name", partition_keys=(Key("name"),), projection="KEYS_ONLY")
    put = seen("PutItem", Part("put", "app", USER), units={"app//write": 10, "app/by-name/write": 1})
    design, _, analysis = drafted(USERS, put, table=replace(TABLE, indexes=(index,)))
    assert analysis["patterns"][0]["write_units"] == pytest.approx(1.1)
    wider = replace(design.tables[0], indexes=(replace(index, projection="ALL"),))
    assert analyze(replace(design, tables=(wider,)))["patterns"][0]["write_units"] == 2


def test_the_price_of_mixed_sizes_follows_an_edit():
    users = [each | {"name": {"S": "x" * 980}} for each in USERS]
    design, _, analysis = drafted(users, seen("PutItem", Part("put", "app", USER), units={"app//write": 14}))
    assert analysis["patterns"][0]["write_units"] == pytest.approx(1.4)

    def units_with(size):
        document = to_document(design)
        [name] = (
            each for each in document["tables"][0]["entities"][0]["attributes"] if each["name"] == "name"
        )
        name["size"] = size
        return analyze(from_document(document))["patterns"][0]["write_units"]

    assert units_with(500) == 1
    assert units_with(10_000) == pytest.approx(10.4, abs=0.5)


def test_what_has_no_place_in_a_design_is_listed():
    gets = [
        seen("GetItem", Part("get", "app", USER, True, ("name", "x" * n)), 1000 - n, scanned=1000 - n)
        for n in range(MAX_PATTERNS + 3)
    ]
    others = seen("SendMessage", Part("call", queue="jobs")), seen("GetRecords", Part("call"), 20)
    design, notes, _ = drafted(USERS, *gets, *others)
    assert (len(design.patterns), design.patterns[-1].rate) == (MAX_PATTERNS, 80.1)
    assert design.assumptions.stream_reads_per_s == 2
    for words in ("the 3 smallest are left out", "SendMessage on jobs (10)", "GetRecords (20)"):
        assert words in " ".join(notes)
        assert words in design.description
