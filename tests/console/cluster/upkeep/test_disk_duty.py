import asyncio
from types import SimpleNamespace

from console.cluster.upkeep.disk_duty import DiskDuty
from console.common.loops import running
from storeengine.nodes.detector import Detector
from storeengine.nodes.errors import NotSentError


async def test_admission_rests_until_a_node_stops_answering(monkeypatch):
    is_up, probes, looks, checked = True, asyncio.Queue(), [], asyncio.Queue()

    async def send(*_):
        probes.put_nowait(None)
        if not is_up:
            raise NotSentError("down")
        return {}

    network = Detector(SimpleNamespace(send=send), 0.1)
    network.watch({"n1": "a"})
    topology = SimpleNamespace(zone_of={"n1": "a"})
    duty = DiskDuty(SimpleNamespace(topology=topology, links=None, network=network), lambda: True)
    reaches = network.reaches
    monkeypatch.setattr(network, "reaches", lambda *link: looks.append(link) or reaches(*link))
    monkeypatch.setattr(duty, "_check", checked.put)
    async with running(duty.admit()):
        for _ in range(5):
            await probes.get()
        assert len(looks) == 1
        is_up = False
        assert await checked.get() == ["n1"]
    network.watch({})
