"""The engine loop's duties to damage that a node has reported, beyond what failover and snapshots do.

A damaged replica hands over its leadership, and gets a snapshot from a sound leader. That leaves two cases:
unreadable pages, which must go before anything can be written over them, and a range with no sound leader.
"""

import asyncio
from collections.abc import Callable
from functools import partial

from storeengine.leader.duties import WHOLE_NODE, Deed, Duties
from storeengine.leader.health import ClusterHealth, RangeHealth
from storeengine.leader.scrub import RangeScrub
from storeengine.leader.topology import Topology
from storeengine.nodes.damage_calls import Salvage, Salvaged, Verify, whole_range_deadline
from storeengine.nodes.detector import Detector
from storeengine.nodes.errors import answers
from storeengine.nodes.records import Harm

HAND_OVER_WITHIN_S = 2.0
"""How long a damaged leader is given to hand over, before it is repaired where it stands."""
AGAIN_AFTER_S = 10.0
"""Damage that could not be repaired is tried again this often."""


class Healing:
    def __init__(
        self, topology: Topology, network: Detector, duties: Duties, report: Callable[[Deed], None]
    ) -> None:
        self._topology = topology
        self._network = network
        self._duties = duties
        self._report = report

    def tend_nodes(self, health: ClusterHealth) -> None:
        # The only node of a cluster keeps its pages: there is no copy of what is on them.
        for node, sighting in health.sightings.items() if len(health.sightings) > 1 else ():
            states = sighting.replicas.values()
            has_bad_pages = any(state.harm & Harm.BAD_PAGE for state in states)
            age_s = self._duties.age_s(("pages", node), has_bad_pages)
            # A salvage holds up every call to the node, a promise too.
            if has_bad_pages and (age_s >= HAND_OVER_WITHIN_S or not any(state.leads for state in states)):
                self._duties.start("salvage", WHOLE_NODE, partial(self._salvage, node), node)

    def tend_range(self, health: RangeHealth, zone: str) -> None:
        route = health.route
        harms = [replica.state.harm for replica in health.replicas.values()]
        is_damaged = bool(health.replicas[route.leader].state.harm)
        age_s = self._duties.age_s(("damage", route.range_id), is_damaged)
        if is_damaged and age_s >= HAND_OVER_WITHIN_S and not any(harm & Harm.BAD_PAGE for harm in harms):
            self._duties.start("mend", route.range_id, partial(self._mend, zone, route.range_id))

    async def _salvage(self, node: str) -> None:
        zone, outcome = self._topology.zone_of.get(node, ""), Salvaged.MARKED
        while outcome is Salvaged.MARKED:
            outcome = await self._network.send(zone, node, Salvage(), whole_range_deadline())
        if outcome is Salvaged.DONE:
            self._report(Deed("salvage", WHOLE_NODE, node, node))
        # Until probes show what became of it.
        await asyncio.sleep(AGAIN_AFTER_S if outcome is Salvaged.FORBIDDEN else HAND_OVER_WITHIN_S)

    async def _mend(self, zone: str, range_id: int) -> None:
        """Take each row from whichever replica has it whole. One that is then sound can refill the others."""
        report = await RangeScrub(self._topology, self._network, range_id).compare()
        is_complete = not report.unchecked and all(finding.is_repaired for finding in report.findings)
        voters, call = self._topology.routes[range_id].voters, Verify(range_id, is_complete)
        await answers({node: self._network.send(zone, node, call, whole_range_deadline()) for node in voters})
        for node in sorted({finding.member for finding in report.findings if finding.is_repaired}):
            self._report(Deed("repair", range_id, node, node))
        await asyncio.sleep(AGAIN_AFTER_S)
