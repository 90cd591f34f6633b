"""States of a replica that pass too quickly to be caught on a cluster."""

from types import SimpleNamespace

import pytest

from console.operate.replication.leader_keys import holdings
from storeengine.items.stored import StoredItem
from storeengine.leader.decisions import Attempt
from storeengine.leader.intents import Intent, intent_row
from storeengine.leader.topology import Route
from storeengine.nodes.batching import NodeAddress
from storeengine.nodes.calls import Accept, Append, FetchLog, Probe, Promise, Promote
from storeengine.nodes.errors import NotSentError
from storeengine.nodes.links import PostgresLinks
from storeengine.nodes.records import ANY_SCHEMA, Action, RowId, Step
from tests.support.nodes import DirectNode

ROW = RowId(1, b"key")
OLD, NEW = {"n": {"N": "1"}}, {"n": {"N": "2"}}


def encoded(item):
    return StoredItem.of(item, 3).encoded


@pytest.fixture
async def replicas(postgres):
    """A leader and a follower that have committed OLD, and a way to look at them and at a lost third."""
    leader, follower = DirectNode(postgres.create_database()), DirectNode(postgres.create_database())
    leader.call(Promise(0, 1))
    leader.call(Promote(0, 1))
    leader.call(Append(0, 1, ANY_SCHEMA, [Step(*ROW, None, Action.WRITE, encoded(OLD))]))
    shipment = leader.call(FetchLog(0, 1, 0)).shipment
    follower.call(Accept(0, 1, shipment, shipment.last))
    links = PostgresLinks()
    nodes = {"n1": leader, "n2": follower}
    await links.set_nodes(NodeAddress(name, "a", node.url, node.incarnation) for name, node in nodes.items())

    async def send(zone, node, call, deadline):
        if node not in nodes:
            raise NotSentError(node)
        return await links.send(zone, node, call, deadline)

    topology = SimpleNamespace(zone_of=dict.fromkeys(nodes, "a"))
    cluster = SimpleNamespace(network=SimpleNamespace(send=send), topology=topology)
    with leader.connection, follower.connection:
        yield leader, lambda: holdings(cluster, Route(0, 1, "n1", ("n1", "n2", "n3#4")), ROW)
    await links.close()


async def test_an_unshipped_write_and_an_intent_show_as_such_and_looking_commits_nothing(replicas):
    leader, look = replicas
    intent = Intent.of(Attempt(b"\xab", b"key"), {ROW: None}).encode()
    steps = [Step(*ROW, None, Action.WRITE, encoded(NEW)), Step(*intent_row(ROW), None, Action.WRITE, intent)]
    leader.call(Append(0, 1, ANY_SCHEMA, steps))
    before = leader.call(Probe())

    ahead, behind, lost = await look()
    committed = {"Item": OLD, "position": 2, "committed": True}
    assert ahead["versions"] == [committed, {"Item": NEW, "position": 3, "committed": False}]
    assert ahead["intent"] == {"attempt": "ab", "action": "delete", "Item": None}
    assert (behind["versions"], behind["intent"]) == ([committed], None)
    assert lost == {"node": "n3", "zone": None, "role": "follower", "answered": False, "versions": []}
    assert leader.call(Probe()) == before

    leader.call(Append(0, 1, ANY_SCHEMA, [Step(*ROW, None, Action.WRITE, None)]))
    assert (await look())[0]["versions"] == [committed, {"Item": None, "position": None, "committed": False}]
