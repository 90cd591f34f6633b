import pytest

from console.traffic.model.kept import MAX_REQUESTS, Kept, Room
from console.traffic.what_if.proposals import proposals_for
from console.traffic.what_if.steps import steps_of
from storeengine.items.schema import Index, IndexKeys, KeyAttribute, KeySchema, TableDefinition

PK, SK, OWNER, DUE = (KeyAttribute(name, "S") for name in ("pk", "sk", "owner_id", "due"))
TABLE = TableDefinition(
    "Shop",
    KeySchema(PK, SK),
    indexes=(
        Index("by-owner", 1, True, IndexKeys((OWNER,))),
        Index("by-due", 2, True, IndexKeys((SK,), (DUE,))),
    ),
    last_serial=2,
)
VALUES = {":s": {"S": "a"}, ":t": {"S": "b"}, ":n": {"N": "1"}, ":yes": {"BOOL": True}}


def propose(condition, key=None, returned=1, **more):
    request = {"TableName": "Shop", "FilterExpression": condition, "KeyConditionExpression": key, **more}
    used = {name: value for name, value in VALUES.items() if name in f"{condition} {key}"}
    request = {name: one for name, one in (request | {"ExpressionAttributeValues": used}).items() if one}
    kept = Kept("Query" if key else "Scan", request, 0, "digest", ["Shop"], None, 100, returned)
    return next(iter(proposals_for(steps_of([kept]), {"Shop": TABLE})), None)


@pytest.mark.parametrize(
    ("condition", "key", "partition", "sort", "left"),
    [
        ("kind = :s", None, ["kind"], [], None),
        (":n < price AND (kind = :s AND shop = :t)", None, ["kind", "shop"], ["price"], None),
        ("kind = :s AND made >= :s AND made <= :t", None, ["kind"], ["made"], None),
        ("kind = :s AND made > :s AND made < :t", None, ["kind"], [], "#made > :v2 AND #made < :v3"),
        (
            "kind = :s AND (paid = :yes OR NOT a.b[0] IN (:n))",
            None,
            ["kind"],
            [],
            "(#paid = :v2 OR NOT (#a.#b[0] IN (:v3)))",
        ),
        # The index by-due lacks the items that have no due date.
        ("sk = :s", None, ["sk"], [], None),
        ("stars = :n", "pk = :s AND begins_with(sk, :t)", ["pk", "stars"], ["sk"], None),
        ("stars > :n", "pk = :s AND begins_with(sk, :t)", ["pk"], ["stars"], "begins_with(#sk, :v3)"),
    ],
)
def test_the_keys_come_from_the_filter(condition, key, partition, sort, left):
    proposal = propose(condition, key)
    assert [[one.name for one in keys] for keys in (proposal.index.partition, proposal.index.sort)] == [
        partition,
        sort,
    ]
    assert proposal.query.get("FilterExpression") == left


@pytest.mark.parametrize(
    ("more", "held"),
    [
        ({}, ("ALL", ())),
        ({"Select": "COUNT"}, ("INCLUDE", ("paid",))),
        ({"ProjectionExpression": "sk, address.city"}, ("INCLUDE", ("address", "paid"))),
    ],
)
def test_the_projection_is_the_narrowest_that_serves(more, held):
    index = propose("kind = :s AND paid = :yes", **more).index
    assert (index.projection, index.included) == held
    assert propose("kind = :s", ProjectionExpression="pk").index.projection == "KEYS_ONLY"


@pytest.mark.parametrize(("condition", "index"), [("pk = :s", None), ("owner_id = :s", "by-owner")])
def test_keys_that_exist_need_no_index(condition, index):
    proposal = propose(condition)
    assert (proposal.index, proposal.query.get("IndexName")) == (None, index)


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        (None, "no filter"),
        ("price > :n", "only tested by range"),
        ("a.b = :s", "nested"),
        ("kind IN (:s, :t)", "each choice"),
        ("kind = :s OR shop = :t", "each choice"),
        ("contains(title, :s)", "No key can serve contains(title, {})"),
        ("paid = :yes", "string, number or binary"),
    ],
)
def test_it_says_why_no_index_can_serve(condition, words):
    proposal = propose(condition)
    assert (proposal.query, words in proposal.obstacle) == (None, True), proposal.obstacle


def test_a_query_that_keeps_most_of_what_it_reads_is_left_alone():
    assert propose("stars = :n", "pk = :s", returned=51) is None


def test_pages_and_segments_of_interleaved_reads_find_their_own_steps():
    def page(start, cursor, **more):
        request = {"TableName": "Shop", **more} | ({"ExclusiveStartKey": {"pk": start}} if start else {})
        return Kept("Scan", request, 0, "digest", ["Shop"], cursor and {"pk": cursor})

    parallel = [page(None, None, Segment=number, TotalSegments=2) for number in (0, 0, 1)]
    steps = steps_of([page(None, "a"), page(None, "b"), *parallel, page("a", None), page("z", None)])
    assert [(one.calls, one.is_whole) for one in steps] == [
        (2, True),
        (1, False),
        (2, True),
        (1, False),
        (1, False),
    ]


def test_no_request_is_kept_after_one_that_found_no_room():
    many, large = Room(1), Room(2)
    assert sum(many.take(1) for _ in range(MAX_REQUESTS + 5)) == MAX_REQUESTS
    assert [large.take(size) for size in (1, 1 << 30, 1)] == [True, False, False]
