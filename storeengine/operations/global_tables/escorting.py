"""Answering a write only once it has reached the other Regions, so that only a fault makes it late."""

import asyncio
import time
from contextlib import suppress

from storeengine.errors import RequestError
from storeengine.items.keys import ItemKey
from storeengine.items.schema import Table
from storeengine.leader.coordinator import Coordinator, all_of
from storeengine.nodes.records import Span
from storeengine.operations.storage import rows, stamps
from storeengine.operations.storage.globe import Globe
from storeengine.operations.storage.stamps import Stamp
from storeengine.traces import Trace

_LIMIT_S = 5.0
_PAUSE_S = 0.005


class Escort:
    def __init__(self, coordinator: Coordinator, globe: Globe) -> None:
        self._coordinator = coordinator
        self._globe = globe
        self._held_until: dict[tuple[int, ItemKey], float] = {}

    async def see_across(self, trace: Trace) -> None:
        """For a request that was served. It does not wait for what a fault holds back."""
        now, stamped = time.monotonic(), trace.stamped or {}
        self._held_until = {item: until for item, until in self._held_until.items() if until > now}
        if trace.held_s:
            self._held_until |= dict.fromkeys(stamped, now + trace.held_s)
        with suppress(RequestError, TimeoutError):
            async with asyncio.timeout(_LIMIT_S):
                await all_of(
                    self._arrival(target, key, stamp)
                    for (table_id, key), (_, stamp) in stamped.items()
                    if (table_id, key) not in self._held_until
                    for target in self._prompt_peers(table_id)
                )

    def _prompt_peers(self, table_id: int) -> list[Table]:
        globe, table = self._globe, self._globe.table_with_id(table_id)
        if table is None or table.definition.membership is None:
            return []
        peers = (peer for peer in table.definition.membership.peers if peer.state == "active")
        reached = filter(None, (globe.reached(table, peer) for peer in peers))
        return [target for target in reached if not globe.delay_s(table, target)]

    async def _arrival(self, target: Table, key: ItemKey, stamp: Stamp) -> None:
        coordinator, row = self._coordinator, rows.row_id(target, None, key)
        range_id, spans = coordinator.range_of(row.key), [Span(*stamps.stamp_row(target, row))]
        while True:
            (found,) = await coordinator.read(
                coordinator.caller(), range_id, rows.schema_of(target), spans, consistent=True
            )
            if found and stamps.decode(found[0].value, Stamp).rank >= stamp.rank:
                return
            await asyncio.sleep(_PAUSE_S)
