import asyncio
import random

import pytest

from storeengine.nodes import faulty_links
from storeengine.nodes.calls import Accept, Probe, Read
from storeengine.nodes.errors import NoReplyError, NotSentError
from storeengine.nodes.faulty_links import FaultyLinks
from storeengine.nodes.link_faults import LinkFault, fate_of
from storeengine.nodes.records import LOG_START, Shipment, Span

ZONE_OF = {"n1#7": "a", "n2": "b", "n3": "c", "n4": "a"}
N1 = frozenset({"n1"})
SHIPMENT = Accept(0, 1, Shipment(LOG_START))


class Recorder:
    def __init__(self):
        self.calls = []

    def send(self, zone, node, call, deadline):
        self.calls.append(call)
        reply = asyncio.get_running_loop().create_future()
        reply.set_result(node)
        return reply


class Network:
    def __init__(self, *faults):
        self.faults, self.inner, self.serves = faults, Recorder(), True
        self._links = FaultyLinks(self.inner, lambda: self.faults, ZONE_OF.copy, lambda *_: self.serves)

    def send(self, call, node="n1#7", timeout_s=30):
        return self._links.send("a", node, call, asyncio.get_running_loop().time() + timeout_s)


@pytest.mark.parametrize(
    ("fault", "cut"),
    [
        (LinkFault("split", zone="b"), "a-n2 b-n1#7 b-n3 b-n4 c-n2"),
        (LinkFault("split", N1), "a-n1#7 b-n1#7 c-n1#7"),
        (LinkFault("split", N1 | {"n2"}), "a-n1#7 a-n2 b-n3 b-n4 c-n1#7 c-n2"),
        (LinkFault("cut", zone="a", from_zone="b"), "b-n1#7 b-n4"),
    ],
)
def test_which_links_are_cut(fault, cut):
    links = [(zone, node) for zone in "abc" for node in ZONE_OF]
    assert ["-".join(one) for one in links if fate_of([fault], ZONE_OF, *one, Probe()).is_cut] == cut.split()


def test_losses_follow_the_seed_and_spare_probes():
    def losses(call):
        fault = LinkFault("lose-requests", probability=0.5, chance=random.Random(1))
        return [fate_of([fault], ZONE_OF, "a", "n2", call).loses_request for _ in range(40)]

    assert losses(SHIPMENT) == losses(SHIPMENT)
    assert set(losses(SHIPMENT)) == {True, False}
    assert not any(losses(Probe()))


@pytest.mark.parametrize(
    ("kind", "arrives"),
    [("cut", False), ("lose-requests", False), ("delay", False), ("lose-replies", True), ("slow", True)],
)
async def test_whether_an_unanswered_call_arrived(kind, arrives):
    network = Network(LinkFault(kind, N1, from_zone="a", delay_s=60))
    with pytest.raises(NoReplyError):
        await network.send(SHIPMENT, timeout_s=0.01)
    assert bool(network.inner.calls) == arrives


@pytest.mark.parametrize("kind", ["split", "cut", "lose-requests", "lose-replies"])
async def test_a_call_that_vanished_does_not_wait_out_a_long_deadline(kind, monkeypatch):
    for name in ("CUT_NOTICED_S", "LOSS_NOTICED_S"):
        monkeypatch.setattr(faulty_links, name, 0.01)
    network = Network(LinkFault(kind, N1, from_zone="a"))
    vanished = network.send(SHIPMENT, timeout_s=3600)
    network.faults = ()
    with pytest.raises(NoReplyError):
        await asyncio.wait_for(vanished, 30)


async def test_lag_holds_only_replication_and_lets_go_when_it_ends():
    network = Network(LinkFault("replica-lag", N1, delay_s=60))
    held = network.send(SHIPMENT)
    await network.send(Probe())
    assert network.inner.calls == [Probe()]
    network.faults = ()
    assert await held == "n1#7"


async def test_lag_keeps_eventual_reads_in_the_zone_only_while_its_node_can_answer():
    network, read = Network(LinkFault("replica-lag", N1, delay_s=60)), Read(0, spans=[Span(1, b"k")])
    with pytest.raises(NotSentError):
        await network.send(read, "n2")
    network.serves = False
    assert await network.send(read, "n2") == "n2"
