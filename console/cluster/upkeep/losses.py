"""Finds nodes that answer probes but lose other calls, by sending them reads. It informs only the report."""

import asyncio

from storeengine.leader.coordinator import REQUEST_TIMEOUT_S
from storeengine.leader.topology import Topology
from storeengine.nodes.calls import Read
from storeengine.nodes.detector import Detector
from storeengine.nodes.errors import NoReplyError
from storeengine.nodes.links import Links
from storeengine.ring.members import node_name

ROUND_S = 1.0
# They go out as one statement.
_CALLS = 10


class Losses:
    def __init__(self, topology: Topology, links: Links, network: Detector) -> None:
        """`links` bypasses `network`, which would take these calls for use and probe more often."""
        self._topology, self._links, self._network = topology, links, network
        self.shares: dict[str, float] = {}
        """By node name, the share of its calls that got no answer."""

    async def run(self) -> None:
        before: dict[str, float] = {}
        while True:
            await asyncio.sleep(ROUND_S)
            now = dict(await asyncio.gather(*(self._try(*one) for one in self._topology.zone_of.items())))
            # One bad round may be this process's own stall, or a connection that a restart has broken.
            self.shares, before = {node: min(now[node], before.get(node, 0)) for node in now}, now

    async def _try(self, member: str, zone: str) -> tuple[str, float]:
        deadline = asyncio.get_running_loop().time() + REQUEST_TIMEOUT_S
        count = _CALLS if self._network.reaches(zone, member) else 0
        sent = [self._links.send(zone, member, Read(0), deadline) for _ in range(count)]
        replies = await asyncio.gather(*sent, return_exceptions=True)
        lost = sum(isinstance(reply, NoReplyError) for reply in replies)
        return node_name(member), lost / _CALLS if self._network.reaches(zone, member) else 0
