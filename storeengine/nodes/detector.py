"""The failure detector: which nodes answer from which zones, learnt only by probing them.

It also sends a process's other calls. These may take as long as their deadline allows while the node
answers probes, so a slow node is waited for, and they fail as soon as it stops, so a dead one is not.
"""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from storeengine.nodes import tracing
from storeengine.nodes.calls import Call, Probe
from storeengine.nodes.errors import NodeError, NoReplyError, NotSentError, fail
from storeengine.nodes.flows import Ledger, current_purpose
from storeengine.nodes.links import Links
from storeengine.nodes.records import ReplicaState
from storeengine.nodes.space import Space

R = TypeVar("R")

PROBE_TIMEOUT_S = 1.0
# One miss may be this process's own stall, so it takes a second probe to condemn a link.
MISSES_TO_FAIL = 2
RETRY_S = 0.1
UNUSED_AFTER_S = 5.0
_LEAST_SWEEP = 16


class Sighting(NamedTuple):
    """What is known of a node. `replicas` is its last answer, however old."""

    reachable_from: frozenset[str]
    replicas: Mapping[int, ReplicaState]
    missed_probe: bool = False


@dataclass(slots=True)
class _Link:
    prober: asyncio.Task[None] | None = None
    misses: int = 0
    pending: list[asyncio.Future[Any]] = field(default_factory=list)
    """Calls that may be unanswered. Sweeping them now and then is cheaper than a callback for each."""
    sweep_at: int = _LEAST_SWEEP

    def sweep(self) -> None:
        self.pending = [reply for reply in self.pending if not reply.done()]
        self.sweep_at = _LEAST_SWEEP + 2 * len(self.pending)


class Detector:
    def __init__(self, links: Links, interval_s: float, space: Space | None = None) -> None:
        self._links = links
        self.interval_s = interval_s
        """Between probes. It is twice as long once the process has sent nothing for UNUSED_AFTER_S."""
        self._has_sent = True
        self._used_at = 0.0
        self._watched: dict[tuple[str, str], _Link] = {}
        self._replicas: dict[str, Mapping[int, ReplicaState]] = {}
        self.ledger = Ledger()
        self.space = space or Space()
        self.generation = 0
        """Rises whenever a link fails or recovers."""
        self._has_changed = asyncio.Event()

    def watch(self, zone_of: Mapping[str, str]) -> None:
        """Probe exactly these nodes, from each of their zones."""
        wanted = [(zone, node) for zone in sorted(set(zone_of.values())) for node in zone_of]
        for key in self._watched.keys() - set(wanted):
            if prober := self._watched.pop(key).prober:
                prober.cancel()
            self._note_change()
        for key in wanted:
            if key not in self._watched:
                link = self._watched[key] = _Link()
                link.prober = asyncio.create_task(self._probe(*key, link))
                self._note_change()

    def reaches(self, zone: str, node: str) -> bool:
        link = self._watched.get((zone, node))
        return link is not None and link.misses < MISSES_TO_FAIL

    async def next_generation(self) -> None:
        self._has_changed.clear()
        await self._has_changed.wait()

    def sightings(self) -> dict[str, Sighting]:
        links: dict[str, dict[str, int]] = {}
        for (zone, node), link in self._watched.items():
            links.setdefault(node, {})[zone] = link.misses
        return {
            node: Sighting(
                frozenset(zone for zone, count in misses.items() if count < MISSES_TO_FAIL),
                self._replicas.get(node, {}),
                missed_probe=all(misses.values()),
            )
            for node, misses in links.items()
        }

    def send(self, zone: str, node: str, call: Call[R], deadline: float) -> asyncio.Future[R]:
        self._has_sent = True
        link = self._watched.get((zone, node))
        if link is not None and link.misses < MISSES_TO_FAIL:
            reply = self._links.send(zone, node, call, deadline)
            link.pending.append(reply)
            if len(link.pending) >= link.sweep_at:
                link.sweep()
            self.ledger.follow(zone, node, call, reply)
        else:
            reply = asyncio.get_running_loop().create_future()
            fail(reply, NotSentError(f"{node} cannot be reached from zone {zone}"))
        for trace in tracing.current():
            trace.add(zone, node, call, current_purpose(), reply)
        return reply

    async def _probe(self, zone: str, node: str, link: _Link) -> None:
        loop = asyncio.get_running_loop()
        while True:
            try:
                self._replicas[node] = await self._links.send(
                    zone, node, Probe(), loop.time() + PROBE_TIMEOUT_S
                )
            except NodeError:
                link.misses += 1
                if link.misses == MISSES_TO_FAIL:
                    self._note_change()
                    for reply in link.pending:
                        fail(reply, NoReplyError(f"{node} stopped answering zone {zone}"))
            else:
                if link.misses >= MISSES_TO_FAIL:
                    self._note_change()
                link.misses = 0
            link.sweep()
            # On a shared beat, the probes of a node from every zone go out as one statement.
            beat_s = RETRY_S if link.misses else self._beat_s(loop.time())
            await asyncio.sleep(beat_s - (loop.time() + beat_s / 10) % beat_s + beat_s / 10)

    def _note_change(self) -> None:
        self.generation += 1
        self._has_changed.set()

    def _beat_s(self, now: float) -> float:
        if self._has_sent:
            self._has_sent, self._used_at = False, now
        return self.interval_s * (1 if now - self._used_at < UNUSED_AFTER_S else 2)
