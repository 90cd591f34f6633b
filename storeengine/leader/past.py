"""Reading ranges as they were a set time ago, from the old images in their logs.

Entries carry no times, so a process notes when it learns that a position is committed. It learns of its own
writes at once, and of the others from its probes. So a read is never newer than asked, and may be older.
"""

import asyncio
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from storeengine import sandboxes, traces
from storeengine.errors import RequestError
from storeengine.leader.coordinator import Caller, Coordinator, all_of
from storeengine.leader.feed_delays import Arrivals
from storeengine.nodes.cut_calls import ReadBack
from storeengine.nodes.detector import Detector
from storeengine.nodes.records import ANY_SCHEMA, Row, SchemaVersion, Shipment, Span

MAX_STALE_MS = 60_000
LOG_MARGIN_S = 5.0
"""Logs are kept this much longer, as a reader may have learnt of a position later than the engine did."""
_LOOK_S = 0.1
_ASK_S = 1.0


class Staleness(NamedTuple):
    age_s: float
    resets: int = 0
    """A reset builds its tables anew, so before it they would look empty."""


class Past:
    def __init__(self, coordinator: Coordinator, network: Detector) -> None:
        self._coordinator = coordinator
        self._network = network
        self._wanted: Mapping[int, Staleness] = {}
        self._since: dict[int, float] = {}
        self._longest_s = 0.0
        self._arrivals: defaultdict[int, Arrivals] = defaultdict(Arrivals)
        self._is_wanted = asyncio.Event()
        coordinator.on_commit.append(self._note_entry)

    @property
    def age_s(self) -> float:
        """How old the current sandbox wants its eventually consistent reads."""
        return wanted.age_s if (wanted := self._wanted.get(sandboxes.current())) else 0.0

    async def want(self, wanted: Mapping[int, Staleness]) -> None:
        """By sandbox. Its past begins when it is first wanted, or reset, and holds every earlier write."""
        known = {
            key for key, one in self._wanted.items() if key in wanted and wanted[key].resets == one.resets
        }
        if wanted.keys() - known:
            await self._learn_ends()
        if wanted:
            self._note_marks()
            self._is_wanted.set()
        else:
            self._arrivals.clear()
            self._is_wanted.clear()
        now = asyncio.get_running_loop().time()
        self._since = {key: self._since[key] if key in known else now for key in wanted}
        self._wanted, self._longest_s = wanted, max((one.age_s for one in wanted.values()), default=0.0)

    async def follow_probes(self) -> None:
        while await self._is_wanted.wait():
            self._note_marks()
            await asyncio.sleep(_LOOK_S)

    async def read(self, caller: Caller, range_id: int, schema: SchemaVersion, span: Span) -> list[Row]:
        now = asyncio.get_running_loop().time()
        moment = max(now - self.age_s, self._since[sandboxes.current()])
        position = self._arrivals[range_id].position_at(moment)
        hidden = self._coordinator.replicator.committed(range_id).position - position
        reply = await self._coordinator.ask_any(
            caller, range_id, lambda committed: ReadBack(range_id, committed, position, schema, span)
        )
        if (trace := traces.current()) is not None:
            member, role, behind = caller.served_by
            traces.note_replica(member, role, max(behind, hidden))
            trace.stale_s = now - moment
        return reply.rows

    async def _learn_ends(self) -> None:
        coordinator = self._coordinator
        with suppress(RequestError, TimeoutError):
            caller, range_ids = coordinator.caller(), coordinator.topology.routes
            async with asyncio.timeout(_ASK_S):
                await all_of(coordinator.read_latest(caller, one, ANY_SCHEMA, []) for one in range_ids)

    def _note_entry(self, range_id: int, entry: Shipment) -> None:
        if self._wanted:
            self._note(range_id, entry.last.position)

    def _note_marks(self) -> None:
        nodes = [sighting.replicas for sighting in self._network.sightings().values()]
        for range_id in self._coordinator.topology.routes:
            marks = [replicas[range_id].mark for replicas in nodes if range_id in replicas]
            self._note(range_id, max([self._coordinator.replicator.committed(range_id).position, *marks]))

    def _note(self, range_id: int, position: int) -> None:
        self._arrivals[range_id].note(asyncio.get_running_loop().time(), position, self._longest_s)
