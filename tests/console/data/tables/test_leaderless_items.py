import pytest

from tests.support.carts import articles_of, cart, cart_key, carts_table
from tests.support.tables import EVERY_TYPE, rest_table
from tests.support.waiting import wait_for


@pytest.fixture(scope="module")
def carts(cluster):
    with carts_table(cluster) as carts:
        yield carts


@pytest.mark.parametrize(("rule", "merged"), [("union", "ABC"), ("observed-remove", "AC")])
def test_a_removed_article_comes_back_only_with_union(cluster, rule, merged):
    with carts_table(cluster, Merge=rule) as carts:
        carts.diverge("mine", "AB", "A", "ABC")
        assert carts.get("mine")[0] == [merged]
        plain = cluster.client().get_item(TableName=carts.name, Key=cart_key("mine"))
        assert articles_of(plain["Item"]) == merged


def test_a_write_replaces_only_what_its_context_saw(carts):
    carts.diverge("late", "A", "AB", "AC")
    _, context = carts.get("late")
    carts.put("late", "X")
    carts.put("late", "ABC", context)
    assert carts.get("late")[0] == ["ABC", "X"]


def test_siblings_descend_from_what_their_writers_saw(carts):
    first = carts.put("tree", "A")
    carts.put("tree", "ABD", carts.put("tree", "AB", first))
    carts.put("tree", "AC", first)
    reply = carts.table.call("siblings", Key=cart_key("tree"))
    assert {articles_of(one["Item"]): one["parents"] for one in reply["siblings"]} == {"AC": [0], "ABD": [1]}
    assert [ancestor["parents"] for ancestor in reply["ancestors"]] == [[], [0]]


def test_a_delete_keeps_a_concurrent_write(carts):
    context = carts.diverge("gone", "A", "AB")
    carts.table.call("delete", Key=cart_key("gone"), context=context)
    reply = carts.table.call("get", Key=cart_key("gone"))
    assert [sibling["Item"] is None for sibling in reply["siblings"]] == [True, False]
    assert carts.get("gone")[0] == ["AB"]
    carts.table.call("delete", Key=cart_key("gone"))
    assert carts.get("gone")[0] == []


def test_every_type_comes_back_and_is_metered(carts):
    key = cart_key("a,/#%<script>\0")
    written = carts.table.call("put", Item=key | EVERY_TYPE, ReturnConsumedCapacity="TOTAL")
    read = carts.table.call("get", Key=key, ReturnConsumedCapacity="TOTAL")
    assert read["versions"] == [{"Item": key | EVERY_TYPE}]
    assert [reply["ConsumedCapacity"]["CapacityUnits"] for reply in (written, read)] == [1, 1]


def test_bad_writes_are_refused_and_change_nothing(cluster, carts):
    context = carts.put("safe", "A")
    with rest_table(cluster, id="S") as leader:
        foreign = [leader.call("put", Item=cart("safe", "A"))["context"], carts.put("other", "A")]
    damaged = [context[:-2], context[::-1], f"{context} ", "\N{SNOWMAN}"]
    bodies = [({"context": bad}, "context is damaged") for bad in foreign + damaged] + [
        ({"ConditionExpression": "attribute_exists(id)"}, "does not support conditions"),
        ({"ReturnValues": "ALL_OLD"}, "ReturnValues"),
    ]
    for body, words in bodies:
        for verb, named in (("put", {"Item": cart("safe", "B")}), ("delete", {"Key": cart_key("safe")})):
            status, reply = carts.table.attempt(verb, **named, **body)
            assert (status, words in reply["detail"]) == (400, True), reply
    for item in (
        cart("safe", ""),
        {"articles": {"SS": ["A"]}},
        cart("safe", "A", big={"S": "x" * 410_000}),
        7,
    ):
        assert carts.table.attempt("put", Item=item, context=context)[0] == 400
    assert carts.get("safe")[0] == ["A"]


def test_reads_of_every_process_are_counted_and_the_inbox_is_not(cluster):
    with carts_table(cluster, R=3, W=3) as carts:
        carts.put("one", "A")
        carts.diverge("two", "A", "B", "C")
        carts.diverge("five", "A", *"BCDEF")
        for name in ("one", "one", "two", "five", "absent"):
            carts.get(name)
            cluster.client().get_item(TableName=carts.name, Key=cart_key(name))
            carts.table.call("siblings", Key=cart_key(name))
        inbox = {entry["Key"]["id"]["S"]: entry["sibling_count"] for entry in carts.report()["results"]}
        assert inbox == {"two": 2, "five": 5}
        wait_for(lambda: carts.report("reads/")["totals"] == {"one": 4, "two": 2, "three": 0, "more": 2})


def test_last_write_wins_shows_each_loser_once(cluster):
    with carts_table(cluster, Merge="last-write-wins") as carts:
        carts.diverge("mine", "A", "B", "C", "D")
        assert carts.get("mine")[0] == ["D"]
        cluster.client().get_item(TableName=carts.name, Key=cart_key("mine"))
        wait_for(lambda: sum(carts.report("reads/")["totals"].values()) == 2)
        wait_for(lambda: carts.report("reads/")["discarded"] == 2)
        assert sorted(articles_of(lost["Item"]) for lost in carts.report("discards/")["results"]) == [
            "B",
            "C",
        ]


def test_conflicts_of_no_such_table_or_a_leader_table_are_refused(cluster):
    assert cluster.rest("GET", "conflicts/?table=nowhere")[0] == 404
    assert cluster.rest("GET", "conflicts/?table=%00")[0] == 400
    with rest_table(cluster, id="S") as leader:
        assert leader.attempt("siblings", Key=cart_key("a"))[0] == 400
