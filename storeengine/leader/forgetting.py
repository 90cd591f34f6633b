"""Forgetting old deletions, which would otherwise fill every range for good.

The row that marks a table as deleted turns away processes that have yet to hear of that, and lets nodes clear
the table's rows. Both are over within minutes: a process that is cut off from the catalog stops serving.
"""

import asyncio
import math
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import TypeVar

from storeengine.errors import RequestError
from storeengine.items.schema import owner_of
from storeengine.leader.coordinator import Coordinator, all_of
from storeengine.leader.duties import call_deadline
from storeengine.leader.schemas import is_deleted, schema_row
from storeengine.nodes.calls import Call, Probe
from storeengine.nodes.detector import Detector
from storeengine.nodes.errors import NodeError
from storeengine.nodes.forgetting_calls import ForgetPurged, Owners
from storeengine.nodes.records import ANY_SCHEMA, SCHEMA_TABLE, Span

T = TypeVar("T")

REMEMBERED_S = 300.0
_ROWS_PER_ENTRY = 200


class Forgetter:
    def __init__(self, coordinator: Coordinator, network: Detector) -> None:
        self._coordinator = coordinator
        self._network = network
        self._ends: dict[int, int] = {}
        self._ends_at = -math.inf

    async def forget(self, should_stop: Callable[[], bool] = bool) -> None:
        """Call it now and then. Entries carry no times, so it notes where the logs end, for a later call."""
        loop = asyncio.get_running_loop()
        if loop.time() - self._ends_at < REMEMBERED_S:
            return
        with suppress(NodeError, RequestError):
            range_ids = list(self._coordinator.topology.routes)
            ends = dict(zip(range_ids, await all_of(map(self._end_of, range_ids)), strict=True))
            old_ends, self._ends, self._ends_at = self._ends, ends, loop.time()
            await self._forget_up_to(old_ends, should_stop)

    async def _forget_up_to(self, ends: dict[int, int], should_stop: Callable[[], bool]) -> None:
        """Every node must answer. One that is away or behind may have rows to clear when it catches up."""
        probes = await self._ask_all(Probe())
        held = set[int]().union(*(await self._ask_all(Owners())).values())
        forgotten: set[int] = set()
        for range_id, end in ends.items():
            route = self._coordinator.topology.routes[range_id]
            states = [probes.get(node, {}).get(range_id) for node in (*route.voters, *route.learners)]
            if not should_stop() and all(state and state.mark >= end for state in states):
                forgotten |= await self._forget_in(range_id, end, held)
        if forgotten:
            await self._ask_all(ForgetPurged(sorted(forgotten)))

    async def _forget_in(self, range_id: int, end: int, held: Collection[int]) -> set[int]:
        coordinator, forgotten = self._coordinator, set[int]()
        span = Span.piece(SCHEMA_TABLE)._replace(max_rows=_ROWS_PER_ENTRY)
        while True:
            (rows,) = await coordinator.read(
                coordinator.caller(), range_id, ANY_SCHEMA, [span], consistent=True
            )
            old = [int.from_bytes(row.key) for row in rows if is_deleted(row) and row.version <= end]
            if cleared := [table_id for table_id in old if owner_of(table_id) not in held]:
                writes = dict.fromkeys(map(schema_row, cleared))
                await coordinator.write(coordinator.caller(), range_id, ANY_SCHEMA, writes)
                forgotten.update(cleared)
            if not span.is_cut_short(rows):
                return forgotten
            span = span.past(rows[-1].key)

    async def _end_of(self, range_id: int) -> int:
        reply = await self._coordinator.read_latest(self._coordinator.caller(), range_id, ANY_SCHEMA, [])
        return reply.state.last.position

    async def _ask_all(self, call: Call[T]) -> dict[str, T]:
        nodes = dict(self._coordinator.topology.zone_of)
        replies = await all_of(
            self._network.send(zone, node, call, call_deadline()) for node, zone in nodes.items()
        )
        return dict(zip(nodes, replies, strict=True))
