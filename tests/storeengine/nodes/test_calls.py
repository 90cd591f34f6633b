"""The node's side of the replication rules, one clause at a time."""

import random
import uuid

import psycopg
import pytest

from storeengine.nodes.calls import (
    Accept,
    Append,
    Dump,
    FetchLog,
    Install,
    Promise,
    Promote,
    Purge,
    Read,
    Stage,
    Totals,
    Trim,
)
from storeengine.nodes.migrations import NodeFormatError, migrate
from storeengine.nodes.records import (
    DELETED_VERSION,
    END_OF_KEYS,
    SCHEMA_TABLE,
    Action,
    LogPoint,
    SchemaVersion,
    Shipment,
    Span,
    Step,
)
from tests.support.nodes import DirectNode

TABLE = SchemaVersion(1, 1)
EVERYTHING = Span(1, b"", END_OF_KEYS, max_rows=100, max_bytes=1 << 20)


@pytest.fixture(scope="module")
def pair(postgres):
    nodes = DirectNode(postgres.create_database()), DirectNode(postgres.create_database())
    yield nodes
    for node in nodes:
        node.connection.close()


@pytest.fixture
def leader(pair):
    return founded(pair[0])


@pytest.fixture
def follower(pair, leader):
    pair[1].reset()
    ship(leader, pair[1], 1)
    return pair[1]


def promote(node, epoch):
    node.call(Promise(0, epoch))
    node.call(Promote(0, epoch))
    return node


def founded(node):
    node.reset()
    return promote(node, 1)


def value(text):
    return None if text is None else len(text).to_bytes(4) + text.encode()


def put(key, text, epoch=1, expected=None):
    return Append(0, epoch, TABLE, [Step(1, key.encode(), expected, Action.WRITE, value(text))])


def ship(source, target, epoch, after=0):
    return target.call(Accept(0, epoch, source.call(FetchLog(0, epoch, after)).shipment))


def contents(node, span=EVERYTHING, **how):
    return [
        (row.key.decode(), row.value[4:].decode()) for row in node.call(Read(0, spans=[span], **how)).spans[0]
    ]


def commit_all(node, epoch=1):
    last = node.call(Read(0)).state.last
    node.call(Accept(0, epoch, Shipment(last), last))


def test_each_call_of_a_batch_has_its_own_outcome(leader):
    calls = [
        put("a", "1", expected=0),
        put("a", "2", expected=0),
        put("b", "3", epoch=2),
        put("a", "4", expected=2),
    ]
    assert [reply.outcome for reply in leader.batch(calls)] == ["ok", "conflict", "not_leader", "ok"]
    assert contents(leader, epoch=1) == [("a", "4")]


def test_a_promise_ends_leadership(leader):
    assert leader.call(Promise(0, 2)).last == (1, 1)
    assert leader.call(put("a", "1")).outcome == "not_leader"
    assert leader.call(Read(0, 1)).outcome == leader.call(FetchLog(0, 1, 0)).outcome == "not_leader"
    assert leader.call(Dump(0, 1, None)) is None


def test_a_repeated_promise_or_promotion_changes_nothing(leader):
    before = leader.call(Read(0)).state
    assert leader.call(Promise(0, 1)) == leader.call(Promote(0, 1)) == before


def test_promotion_needs_the_promise_to_stand(follower):
    follower.call(Promise(0, 3))
    assert not follower.call(Promote(0, 2)).leads


def test_a_follower_refuses_an_earlier_epoch_and_a_gap(leader, follower):
    leader.batch([put("a", "1"), put("b", "2")])
    assert ship(leader, follower, 1, after=2).outcome == "mismatch"
    follower.call(Promise(0, 2))
    assert ship(leader, follower, 1).outcome == "fenced"
    assert follower.call(Read(0)).state.last == (1, 1)


def test_a_late_duplicate_keeps_later_entries(leader, follower):
    first = put("a", "1")
    early = Accept(0, 1, first.shipment(leader.call(first)))
    leader.call(put("a", "2"))
    ship(leader, follower, 1)
    assert follower.call(early).state.last == (1, 3)


def test_a_conflicting_tail_is_undone(leader, follower):
    leader.batch([put("kept", "1"), put("changed", "1")])
    ship(leader, follower, 1)
    leader.batch([put("kept", None), put("changed", "22"), put("changed", "333"), put("added", "4")])
    ship(promote(follower, 2), leader, 2)
    commit_all(leader, 2)
    assert contents(leader) == [("changed", "1"), ("kept", "1")]
    assert leader.call(Totals(1)) == {0: (2, 2)}


def test_an_eventual_read_shows_the_state_at_the_mark(leader):
    leader.batch([put("a", "old"), put("b", "old")])
    commit_all(leader)
    leader.batch([put("a", None), put("b", "new"), put("b", "newer"), put("c", "new")])
    assert contents(leader) == [("a", "old"), ("b", "old")]
    assert contents(leader, EVERYTHING._replace(forward=False, max_rows=1)) == [("b", "old")]
    assert contents(leader, Span(1, b"a")) == [("a", "old")]
    assert contents(leader, Span(1, b"c")) == []
    assert contents(leader, committed=LogPoint(1, 5)) == [("b", "new")]


def test_a_mark_is_adopted_only_from_the_same_log(leader):
    leader.call(put("a", "1"))
    assert contents(leader, committed=LogPoint(2, 2)) == contents(leader, committed=LogPoint(1, 3)) == []


def test_trimming_stops_at_the_mark(leader):
    leader.call(put("a", "1"))
    commit_all(leader)
    leader.call(put("a", "2"))
    leader.call(Trim(0, 99))
    assert leader.query("SELECT at_position FROM log") == [(3,)]
    assert leader.call(FetchLog(0, 1, 1)).outcome == "trimmed"


def stage(leader, follower):
    """A snapshot whose rows are older than its log."""
    leader.batch([put("a", "1"), put("b", "1")])
    commit_all(leader)
    rows = leader.call(Dump(0, 1, None))
    leader.batch([put("a", None), put("c", "2")])
    log = leader.call(FetchLog(0, 1, 3)).shipment
    follower.call(Stage(0, 77, rows, log.changes))
    return Install(0, 1, 77, len(rows) + len(log.changes), log.previous, log.last)


def test_a_snapshot_includes_its_uncommitted_tail(leader, follower):
    assert follower.call(stage(leader, follower)).state.last == (1, 5)
    assert contents(follower) == [("a", "1"), ("b", "1")]
    assert contents(follower, committed=LogPoint(1, 5)) == [("b", "1"), ("c", "2")]


def test_a_snapshot_is_fenced(leader, follower):
    install = stage(leader, follower)
    follower.call(Promise(0, 2))
    assert follower.call(install).outcome == "fenced"


def test_a_snapshot_that_lost_pieces_is_refused(leader, follower):
    install = stage(leader, follower)
    follower.lose_unlogged_tables()
    assert follower.call(install).outcome == "incomplete"


def test_a_late_snapshot_is_ignored(leader, follower):
    install = stage(leader, follower)
    leader.call(put("d", "3"))
    ship(leader, follower, 1)
    assert follower.call(install).state.last == (1, 6)


def test_a_deleted_table_is_refused_and_cleared_once_that_is_committed(leader):
    leader.call(put("a", "1"))
    leader.call(
        Append(
            0,
            1,
            TABLE,
            [Step(SCHEMA_TABLE, (1).to_bytes(8), None, Action.WRITE, DELETED_VERSION.to_bytes(8))],
        )
    )
    assert leader.call(put("b", "1")).outcome == leader.call(Read(0, schema=TABLE)).outcome == "stale_schema"
    assert leader.call(Purge()) is None
    commit_all(leader)
    assert [leader.call(Purge()), leader.call(Purge())] == [1, None]
    assert leader.query("SELECT table_id FROM stored_row") == [(SCHEMA_TABLE,)]


def test_another_incarnation_is_refused(leader, monkeypatch):
    monkeypatch.setattr(leader, "incarnation", uuid.uuid4())
    for call in (put("a", "1"), Read(0), Promise(0, 2)):
        with pytest.raises(psycopg.Error, match="its disk was replaced"):
            leader.call(call)


def test_migrating_again_keeps_the_node(leader):
    leader.call(put("a", "1"))
    assert migrate(leader.url, 2) == leader.incarnation
    assert contents(leader, epoch=1) == [("a", "1")]


def test_a_newer_format_is_refused(postgres):
    node = DirectNode(postgres.create_database())
    with node.connection:
        node.connection.execute("UPDATE node SET format = 999")
    with pytest.raises(NodeFormatError, match="format 999"):
        migrate(node.url, 2)


def random_append(chance):
    if chance.random() < 0.03:
        newer = Step(SCHEMA_TABLE, (1).to_bytes(8), None, Action.WRITE, chance.randint(1, 3).to_bytes(8))
        return Append(0, 1, SchemaVersion(SCHEMA_TABLE, 0), [newer])
    actions = [
        Action.WRITE,
        *chance.choices([Action.CHECK, Action.WRITE, Action.SEQUENCE], k=chance.randrange(3)),
    ]
    steps = [
        Step(1, key.encode(), chance.choice([None] * 5 + [0]), action, value(text) if action else None)
        for action, key in zip(actions, chance.sample("abcde", 3), strict=False)
        for text in [chance.choice([None, "x", "y", "long"])]
    ]
    return Append(0, 1, SchemaVersion(1, chance.randint(2, 3)), steps)


def everything(node):
    rows, log = (node.query(f"SELECT * FROM {name} ORDER BY 1, 2, 3, 4") for name in ("stored_row", "log"))
    totals = node.call(Totals(1)).get(0, (0, 0))
    items = [stored for _, table_id, _, _, stored, _ in rows if table_id == 1]
    assert totals == (len(items), sum(len(stored) - 4 for stored in items))
    return rows, log


@pytest.mark.parametrize("seed", range(6))
def test_a_batch_does_what_its_calls_do_one_by_one(pair, seed):
    chance = random.Random(seed)
    calls = [random_append(chance) for _ in range(chance.choice([20, 300]))]
    one_by_one, together = map(founded, pair)
    replies = [one_by_one.call(call) for call in calls]
    assert together.batch(calls) == replies
    assert everything(together) == everything(one_by_one)

    made = [call.shipment(reply) for call, reply in zip(calls, replies, strict=True) if reply.outcome == "ok"]
    follower = founded(together)
    follower.batch([Accept(0, 1, shipment) for shipment in made + made[:3]])
    assert everything(follower) == everything(one_by_one)

    # A new leader that has only the first entries undoes the rest.
    new_leader = founded(one_by_one)
    new_leader.batch([Accept(0, 1, shipment) for shipment in made[:5]])
    ship(promote(new_leader, 2), follower, 2)
    assert everything(follower) == everything(new_leader)
