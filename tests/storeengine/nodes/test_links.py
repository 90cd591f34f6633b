import asyncio
import random

import pytest

from storeengine.nodes import batching
from storeengine.nodes.batching import NodeAddress
from storeengine.nodes.calls import Append, Probe, Promise, Promote
from storeengine.nodes.errors import NodeFullError, NoReplyError, NotSentError
from storeengine.nodes.links import PostgresLinks
from storeengine.nodes.records import ANY_SCHEMA, Action, Step
from tests.support.nodes import DirectNode
from tests.support.waiting import wait_for


@pytest.fixture
def node(postgres):
    node = DirectNode(postgres.create_database())
    node.call(Promise(0, 1))
    node.call(Promote(0, 1))
    with node.connection:
        yield node


@pytest.fixture
async def send(node, tmp_path):
    links = PostgresLinks()
    nowhere = NodeAddress("gone", "a", f"host={tmp_path}", node.incarnation)
    await links.set_nodes([NodeAddress("n1", "a", node.url, node.incarnation), nowhere])

    def send(call, *, to="n1", timeout_s=30):
        return links.send("a", to, call, asyncio.get_running_loop().time() + timeout_s)

    yield send
    await links.close()


def put(number):
    return Append(0, 1, ANY_SCHEMA, [Step(1, b"%d" % number, None, Action.WRITE, bytes(4))])


async def test_concurrent_calls_share_one_transaction(node, send):
    replies = await asyncio.gather(*(send(put(number)) for number in range(50)))
    assert [reply.state.last.position for reply in replies] == list(range(2, 52))
    assert node.query("SELECT count(DISTINCT xmin::text) FROM stored_row") == [(1,)]


async def test_a_node_that_is_down_was_not_sent_anything(send):
    with pytest.raises(NotSentError):
        await send(put(1), to="gone")


async def test_a_write_that_found_no_space_certainly_did_not_land(node, send):
    node.connection.execute(
        "CREATE FUNCTION no_space() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$"
    )
    node.connection.execute("CREATE TRIGGER no_space AFTER INSERT ON log EXECUTE FUNCTION no_space()")
    with pytest.raises(NodeFullError, match="the disk of n1 is full"):
        await send(put(1))
    node.connection.execute("DROP TRIGGER no_space ON log")
    await send(put(2))
    assert node.query("SELECT key FROM stored_row") == [(b"2",)]


async def test_a_stuck_write_holds_up_neither_probes_nor_later_writes(node, send):
    with node.connection.transaction():
        node.query("SELECT FROM replica FOR UPDATE")
        stuck = send(put(1), timeout_s=0.3)
        assert (await send(Probe()))[0].leads
        with pytest.raises(NoReplyError):
            await stuck
    assert (await send(put(2))).outcome == "ok"


async def test_a_connection_that_died_while_idle_costs_no_write(node, send):
    await send(put(1))
    others = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
    node.query(f"SELECT pg_terminate_backend(pid) {others}")
    wait_for(lambda: not node.query(f"SELECT 1 {others}"))
    assert (await send(put(2))).outcome == "ok"


async def test_a_failure_that_repeats_is_logged_once(node, send, caplog):
    node.query("UPDATE node SET incarnation = gen_random_uuid() RETURNING 1")
    for _ in range(3):
        with pytest.raises(NoReplyError):
            await send(Probe())
    assert ["its disk was replaced" in message for message in caplog.messages] == [True]


async def test_each_call_keeps_its_own_deadline(node, send):
    with node.connection.transaction():
        node.query("SELECT FROM replica FOR UPDATE")
        patient, hasty = send(put(1)), send(put(2), timeout_s=0.05)
        with pytest.raises(NoReplyError):
            await hasty
        assert not patient.done()
    assert (await patient).outcome == "ok"


async def test_a_call_larger_than_the_sockets_buffer_goes_through_whole(send):
    value = random.Random(0).randbytes(3 << 20)
    big = Append(0, 1, ANY_SCHEMA, [Step(-9, b"big", None, Action.WRITE, value)])
    await send(big)
    assert (await send(big)).found[0].value == value


async def test_a_write_whose_commit_fails_is_not_acknowledged(node, send):
    node.connection.execute(
        "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'no'; END $$"
    )
    node.connection.execute(
        "CREATE CONSTRAINT TRIGGER late AFTER INSERT ON stored_row INITIALLY DEFERRED "
        "FOR EACH ROW EXECUTE FUNCTION refuse()"
    )
    with pytest.raises(NoReplyError):
        await send(put(1))


async def test_a_server_that_dies_during_a_call_leaves_its_outcome_unknown(node, send):
    await send(put(1))
    others = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
    with node.connection.transaction():
        node.query("SELECT FROM replica FOR UPDATE")
        stuck = send(put(2))
        await asyncio.sleep(0)
        node.query(f"SELECT pg_terminate_backend(pid) {others}")
        with pytest.raises(NoReplyError):
            await stuck


async def test_the_queue_is_bounded(send, monkeypatch):
    monkeypatch.setattr(batching, "MAX_QUEUED_CALLS", 3)
    replies = await asyncio.gather(*(send(put(number)) for number in range(5)), return_exceptions=True)
    assert [isinstance(reply, NotSentError) for reply in replies] == [False, False, False, True, True]
