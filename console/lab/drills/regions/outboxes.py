"""Watching which writes wait between Regions, and until when."""

import asyncio
import time
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from threading import Event

from console.cluster import runtime
from console.cluster.client.parts import ClusterClient
from console.lab.drills.regions.account import Waited, Waits
from storeengine import sandboxes
from storeengine.errors import RequestError
from storeengine.items.schema import Table
from storeengine.leader.coordinator import Coordinator
from storeengine.nodes.records import END_OF_KEYS, Span
from storeengine.operations.storage import stamps
from storeengine.operations.storage.rows import schema_of

_EVERY_S = 0.25


class OutboxWatch:
    def __init__(self, prefix: str) -> None:
        self.waits: Waits = defaultdict(dict)
        self._prefix = prefix
        self._sandbox = sandboxes.current()
        self._waiting: defaultdict[tuple[int, int], deque[tuple[bytes, Waited]]] = defaultdict(deque)
        """By outbox and range, in their order."""

    @contextmanager
    def watched(self) -> Iterator[None]:
        async def start(cluster: ClusterClient) -> asyncio.Task[None]:
            return asyncio.create_task(self._watch(cluster, stop))

        stop = Event()
        task = runtime.run(start)
        try:
            yield
        finally:
            stop.set()
            runtime.run(lambda _: task)

    async def _watch(self, cluster: ClusterClient, stop: Event) -> None:
        coordinator = cluster.coordinator
        while not stop.is_set():
            await asyncio.sleep(_EVERY_S)
            await asyncio.gather(
                *(
                    self._look(coordinator, table, range_id)
                    for table in cluster.catalog.replicas
                    if table.sandbox == self._sandbox and table.name.startswith(self._prefix)
                    if not stamps.membership_of(table).is_strong
                    for range_id in coordinator.topology.routes
                )
            )

    async def _look(self, coordinator: Coordinator, table: Table, range_id: int) -> None:
        """It reads only the first of an outbox, and those that are new."""
        member = stamps.membership_of(table)
        read = partial(coordinator.read, coordinator.caller(), range_id, schema_of(table), consistent=True)
        for peer in member.peers:
            outbox, now = table.part_id(peer.serial), time.time()
            waiting, rest = self._waiting[outbox, range_id], Span.piece(outbox)
            spans = [Span(outbox, b"", END_OF_KEYS), rest.past(waiting[-1][0]) if waiting else rest]
            with suppress(RequestError):
                first, new = await read(spans)
                while waiting and not (first and first[0].key <= waiting[0][0]):
                    waiting.popleft()
                for row in new:
                    rank = stamps.decode(row.value, stamps.Pointer).at_us, member.region
                    waiting.append(
                        (row.key, self.waits[member.group, rank].setdefault(peer.region, Waited()))
                    )
                for _, waited in waiting:
                    waited.until = now
