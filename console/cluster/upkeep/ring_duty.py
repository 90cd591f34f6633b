"""The engine loop's duties to the ring as a whole: ending changes, and taking in nodes with a new disk."""

import asyncio
import logging
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress

from django.db import connection, transaction
from django.utils import timezone

from console.cluster import events
from console.cluster.catalog.tables import entries
from console.cluster.client.parts import ClusterClient
from console.cluster.models import Node, RingChange
from console.cluster.ring import changes, progress, wipes
from console.cluster.ring.layout import Layout
from console.cluster.ring.proposals import Proposal
from console.common.database import in_control_database
from storeengine.errors import RequestError
from storeengine.leader.duties import Duties
from storeengine.leader.health import ClusterHealth, NodeState
from storeengine.leaderless.replicas import STALE_WRITES_S, leaderless
from storeengine.nodes.disks import look_at_disk
from storeengine.ring.members import node_name
from storeengine.ring.plans import RingError

logger = logging.getLogger(__name__)

ROUND_S = 0.5
QUIET_ROUND_S = 3.0
EMPTY_FOR_S = 1.0
"""With leaderless tables it is STALE_WRITES_S: no epoch fences their writes off a node that has left."""
GONE_AFTER_S = 10.0
"""How long a leaving node must be down before it is given up, if it holds no last copy."""
LEADERS_WITHIN_S = 5.0
"""How long the end of a change waits for its ranges to reach their preferred leaders."""


class RingDuty:
    def __init__(self, cluster: ClusterClient, current_health: Callable[[], ClusterHealth | None]) -> None:
        """`current_health` gives None while this engine stands by."""
        self._cluster = cluster
        self._current_health = current_health
        self._watch = Duties()
        self._none_open: tuple[int, float] | None = None
        self.hints: Mapping[str, int] = {}
        """By member, for those that answered the last round."""

    async def end_changes(self) -> None:
        while True:
            await asyncio.sleep(ROUND_S)
            if health := self._current_health():
                with suppress(RequestError):
                    await self._end_changes(await self._may_go(health))

    async def adopt_new_disks(self) -> None:
        """A node that lost its disk fails every probe, so those that are down are the ones to look at."""
        while True:
            await asyncio.sleep(ROUND_S)
            if health := self._current_health():
                down = [node_name(node) for node, state in health.nodes.items() if state is NodeState.DOWN]
                # Not on the control database's threads, which a frozen node would tie up.
                for outcome in await asyncio.gather(
                    *(asyncio.to_thread(_adopt, name) for name in down), return_exceptions=True
                ):
                    if outcome is not None:
                        logger.debug("Could not look for a new disk: %s", outcome)

    async def _end_changes(self, may_go: Mapping[str, bool]) -> None:
        silent = [node_name(member) for member in self._cluster.topology.zone_of if member not in self.hints]
        for change in await self._open_changes():
            routes = [self._cluster.topology.routes[move.range_id] for move in progress.moves_of(change)]
            is_moved = not any(route.target or route.incoming for route in routes)
            is_late = self._watch.age_s(change.id, (change.state, is_moved)) >= LEADERS_WITHIN_S
            if is_moved and (is_late or all(route.leader == route.candidates[0] for route in routes)):
                await in_control_database(_end, change.id, may_go, silent)

    async def _open_changes(self) -> list[RingChange]:
        generation, now = self._cluster.topology.generation, asyncio.get_running_loop().time()
        # Nearly every change shows in the topology, so there is little reason to ask again while that stands.
        if self._none_open and self._none_open[0] == generation and now < self._none_open[1]:
            return []
        found = await in_control_database(lambda: list(RingChange.objects.filter(ended_at=None)))
        self._none_open = None if found else (generation, now + QUIET_ROUND_S)
        return found

    async def _may_go(self, health: ClusterHealth) -> dict[str, bool]:
        """The members that have long been empty (True), or down (False)."""
        tables, loop = self._cluster.catalog.tables, asyncio.get_running_loop()
        asked_at = loop.time()
        self.hints = await self._cluster.versions.hint_counts(tables)
        # A count shows only that the node was empty when it was asked, however long the others took.
        empty_for_s = (STALE_WRITES_S if leaderless(tables) else EMPTY_FOR_S) + loop.time() - asked_at
        may_go = {}
        for member, state in health.nodes.items():
            is_down = state is NodeState.DOWN
            # A node that has yet to answer a probe shows no replicas at all, not even empty ones.
            positions = {replica.last.position for replica in health.sightings[member].replicas.values()}
            is_empty = positions == {0} and self.hints.get(member) == 0
            age_s = self._watch.age_s(member, (is_down, is_empty))
            if age_s >= GONE_AFTER_S if is_down else is_empty and age_s >= empty_for_s:
                may_go[member] = not is_down
        return may_go


def _adopt(name: str) -> None:
    try:
        # Refused while the node does not answer, or answers with the disk that it had.
        with suppress(RingError):
            node = Node.objects.filter(name=name).first()
            # Any other new disk of a node that is not ours may be somebody's mistake.
            if node and (node.managed or ((disk := look_at_disk(node.url)) and disk.is_renounced)):
                changes.start(Proposal(RingChange.Kind.REPLACE, name))
    finally:
        connection.close()


@transaction.atomic
def _end(change_id: int, may_go: Mapping[str, bool], silent: Collection[str]) -> None:
    """`silent` are the nodes that do not say what they hold."""
    layout = Layout.locked()
    change = RingChange.objects.get(id=change_id)
    steps = [progress.step_of(layout.ranges[move.range_id]) for move in progress.moves_of(change)]
    if change.ended_at or any(step != "done" for step in steps):
        return
    is_cancelled = change.state == RingChange.State.CANCELLING
    node = layout.nodes.get(change.node)
    if node and change.is_departure:
        is_needed = any(node.member in (*one.members, *one.incoming, *one.learners) for one in layout.ranges)
        is_down = may_go.get(node.member) is False
        if is_needed or _waits_for_last_copy(change, node, is_down, silent) or node.member not in may_go:
            return
        change.emptied_disk = node.incarnation if may_go[node.member] else None
        if is_down:
            entries.note_lost_disk()
        layout.nodes.pop(node.name).delete()
        layout.save()
    elif node and node.generation == change.id and node.membership == Node.Membership.JOINING:
        node.membership = Node.Membership.MEMBER
        node.save(update_fields=["membership"])
    change.state = RingChange.State.CANCELLED if is_cancelled else RingChange.State.DONE
    change.ended_at = timezone.now()
    change.save(update_fields=["state", "ended_at", "emptied_disk"])
    events.record("ring", f"{progress.title(change)} is {change.state}.", nodes=[change.node])


def _waits_for_last_copy(change: RingChange, node: Node, is_down: bool, silent: Collection[str]) -> bool:
    """Whether a node that is down must stay for what it may hold. The change is told why."""
    risk = ""
    if is_down and not change.forced:
        risk = wipes.risk_of_forgetting(node, silent) or ""
    if risk != change.at_risk:
        change.at_risk = risk
        change.save(update_fields=["at_risk"])
    return bool(risk)
