"""The engine loop's watch on the nodes' disks. All engines keep it, as none is active without nodes."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count

from console.cluster import events
from console.cluster.client.parts import ClusterClient
from console.cluster.control.disk_records import ControlRegistry, control_is_behind
from console.cluster.models import Event
from console.cluster.upkeep.start_checks import StartChecks
from console.common.database import in_control_database
from storeengine.errors import UnavailableError
from storeengine.leader.admission import Admission, Findings
from storeengine.leader.duties import WHOLE_NODE, Duties
from storeengine.leaderless.mending import outdated_shelves
from storeengine.nodes.admission_calls import Examination
from storeengine.ring.members import node_name

logger = logging.getLogger(__name__)

LOOK_S = 0.1
BEAT_S = 1.0
IDLE_BEAT_S = 2.0
# Beats also show a process that is cut off from the control database that it works.
TURNS_PER_IDLE_BEAT = 5


class DiskDuty:
    def __init__(self, cluster: ClusterClient, should_work: Callable[[], bool]) -> None:
        self._cluster = cluster
        self._admission = Admission(cluster.topology, cluster.links, ControlRegistry())
        self._duties = Duties()
        self._has_complained = False
        self._checks = StartChecks(cluster)
        self._should_work = should_work

    async def beat(self) -> None:
        for turn in count(1):
            findings, even_idle = Findings(), turn % TURNS_PER_IDLE_BEAT == 0
            with suppress(UnavailableError):
                findings = await self._check(self._members(answering=True), even_idle=even_idle)
            await asyncio.sleep(BEAT_S if findings.were_written else IDLE_BEAT_S)

    async def admit(self) -> None:
        """Each node by itself, so that one that is frozen holds up no other."""
        try:
            while True:
                for member in (silent := self._members(answering=False)):
                    self._duties.start("admit", WHOLE_NODE, partial(self._check, [member]), member)
                await (asyncio.sleep(LOOK_S) if silent else self._cluster.network.next_generation())
        finally:
            await self._duties.stop()

    def _members(self, *, answering: bool) -> list[str]:
        reaches = self._cluster.network.reaches
        return [
            one for one, zone in self._cluster.topology.zone_of.items() if reaches(zone, one) == answering
        ]

    async def _check(self, members: list[str], *, even_idle: bool = False) -> Findings:
        findings = await self._admission.check(members, even_idle=even_idle)
        for member, examined in findings.serving.items():
            self._has_complained = False
            if self._should_work() and not self._checks.is_settled(examined):
                self._duties.start(
                    "verify", WHOLE_NODE, partial(self._checks.go_on, member, examined), member
                )
        for member, examined in findings.rolled_back.items():
            self._duties.start("renounce", WHOLE_NODE, partial(self._renounce, member, examined), member)
        if findings.ahead_of_control:
            await self._complain(control_is_behind(findings.ahead_of_control))
        return findings

    async def _complain(self, message: str) -> None:
        if not self._has_complained:
            self._has_complained = True
            logger.error("%s", message)
            await in_control_database(events.record, "disk", message, level=Event.Level.ERROR)
        await asyncio.sleep(BEAT_S)

    async def _renounce(self, member: str, examined: Examination) -> None:
        cluster, node = self._cluster, node_name(member)
        # Nodes that started with it must be back, to say what was deleted since.
        await asyncio.sleep(BEAT_S)
        shelves = await outdated_shelves(cluster.replicas, cluster.catalog.tables, member)
        if await self._admission.renounce(member, examined, shelves):
            message = (
                f"The disk of {node} is an older copy of itself, and has forgotten writes. "
                "It serves nothing as it is, and is refilled like a new disk."
            )
            logger.error("%s", message)
            await in_control_database(events.record, "disk", message, level=Event.Level.ERROR, nodes=[node])
