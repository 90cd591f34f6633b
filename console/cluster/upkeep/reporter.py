"""Writes what the engine loop sees and does into the control database, for the console."""

import asyncio
import time
from collections.abc import Callable, Mapping
from dataclasses import replace

from django.db import connection, transaction

from console.cluster import faults
from console.cluster.health.report import describe
from console.cluster.health.verdict import listed
from console.cluster.models import Event, HealthReport
from console.common.database import in_control_database
from console.common.notifications import Topic, notify
from storeengine.errors import UnavailableError
from storeengine.items.types import Document
from storeengine.leader.duties import WHOLE_NODE, Deed
from storeengine.leader.health import HANDOVER_S, ClusterHealth, NodeState, RangeHealth
from storeengine.leader.topology import Topology
from storeengine.ring.members import node_name

REPORT_EVERY_S = 0.9
# Deeds this close together are one event: a node's failure moves several ranges at once.
GATHER_S = 0.3
# Moves and handovers go a few ranges at a time, and are no emergency.
GATHER_ROUTINE_S = 2.0
MAX_GATHERED_DEEDS = 256
MAX_UNWRITTEN_EVENTS = 1000


class Reporter:
    def __init__(self, topology: Topology, losses: Callable[[], Mapping[str, float]] = dict) -> None:
        self._topology, self._losses = topology, losses
        self._health: ClusterHealth | None = None
        self._hints: Mapping[str, int] = {}
        self._shown: dict[int, tuple[float, RangeHealth]] = {}
        self._summary: object = None
        self._reported_at = 0.0
        self._due = asyncio.Event()
        self._node_states: dict[str, NodeState] = {}
        self._deeds: list[Deed] = []
        self._last_deed_at = 0.0
        self._events: list[Event] = []

    def note(self, deed: Deed) -> None:
        self._deeds.append(replace(deed, source=node_name(deed.source), target=node_name(deed.target)))
        self._last_deed_at = time.monotonic()

    def observe(self, health: ClusterHealth, hints: Mapping[str, int]) -> None:
        now = time.monotonic()
        health = replace(health, ranges=[self._steady(one, now) for one in health.ranges])
        self._health, self._hints = health, hints
        self._note_nodes(health)
        is_urgent = any(deed.kind == "failover" for deed in self._deeds)
        is_quiet = now - self._last_deed_at >= (GATHER_S if is_urgent else GATHER_ROUTINE_S)
        if is_quiet or len(self._deeds) >= MAX_GATHERED_DEEDS:
            self._events.extend(_deed_events(self._deeds))
            self._deeds = []
        summary = health.nodes, health.working_zones, [(one.route, one.state) for one in health.ranges]
        if self._events or summary != self._summary or now - self._reported_at >= REPORT_EVERY_S:
            self._summary, self._reported_at = summary, now
            self._due.set()

    async def run(self) -> None:
        while await self._due.wait():
            self._due.clear()
            if self._health is not None:
                events, self._events = self._events, []
                try:
                    await in_control_database(self._write, self._health, events)
                except UnavailableError:
                    self._events = (events + self._events)[-MAX_UNWRITTEN_EVENTS:]

    def _write(self, health: ClusterHealth, events: list[Event]) -> None:
        _store(describe(self._topology.zones, health, self._hints, self._losses()), events)

    def _steady(self, one: RangeHealth, now: float) -> RangeHealth:
        """A range that served is shown as it was while it changes hands, unless that takes too long."""
        at, before = self._shown.get(one.route.range_id, (now, one))
        if one.is_changing_hands and before.is_led and one.state != before.state and now - at < HANDOVER_S:
            return before
        self._shown[one.route.range_id] = now, one
        return one

    def _note_nodes(self, health: ClusterHealth) -> None:
        for member, state in health.nodes.items():
            node, sighting = node_name(member), health.sightings[member]
            # One missed probe is not news.
            if sighting.missed_probe and state is NodeState.SUSPECT:
                continue
            if state is not self._node_states.get(member, NodeState.LIVE):
                silent = [zone for zone in self._topology.zones if zone not in sighting.reachable_from]
                level, news = {
                    NodeState.LIVE: (Event.Level.INFO, "is live again"),
                    NodeState.SUSPECT: (Event.Level.WARNING, f"does not answer {_counted('zone', silent)}"),
                    NodeState.DOWN: (Event.Level.ERROR, "is down: it answers no zone"),
                }[state]
                self._events.append(Event(kind="node", level=level, message=f"{node} {news}.", nodes=[node]))
            self._node_states[member] = state


def _deed_events(deeds: list[Deed]) -> list[Event]:
    groups: dict[tuple[str, str], list[Deed]] = {}
    for deed in deeds:
        groups.setdefault((deed.kind, deed.source if deed.kind == "failover" else deed.target), []).append(
            deed
        )
    events = []
    for (kind, node), group in groups.items():
        ranges = sorted({deed.range_id for deed in group} - {WHOLE_NODE})
        others = sorted({name for deed in group for name in (deed.source, deed.target)} - {node})
        count = f"{len(ranges)} range{'s' * (len(ranges) != 1)}"
        message = {
            "failover": f"{listed(others)} took over {count} from {node}.",
            "handover": f"{node} now leads {count}, handed over by {listed(others)}.",
            "snapshot": f"{node} was refilled with snapshots of {count} from {listed(others)}.",
            "move": f"{node} became a replica of {count}.",
            "repair": f"Damage on {node} in {count} was repaired from the other replicas.",
            "salvage": f"{node} gave up unreadable pages of its disk. The other replicas refill it.",
        }[kind]
        level = Event.Level.WARNING if kind in ("failover", "repair", "salvage") else Event.Level.INFO
        events.append(Event(kind=kind, level=level, message=message, nodes=[node, *others], ranges=ranges))
    return events


def _counted(noun: str, names: list[str]) -> str:
    return f"{noun}{'s' * (len(names) != 1)} {listed(names)}"


def _store(document: Document, events: list[Event]) -> None:
    with transaction.atomic():
        # A report is replaced within a second, so it is not worth a flush to disk.
        if not events:
            with connection.cursor() as cursor:
                cursor.execute("SET LOCAL synchronous_commit = off")
        HealthReport(id=1, document=document).save()
        notify(Topic.HEALTH)
        if events:
            # A write that timed out may have landed, and given its events their ids.
            Event.objects.bulk_create([event for event in events if event.pk is None])
            notify(Topic.EVENTS)
    faults.record_ends()
