"""The sizes of item collections: a partition's items with their local index entries."""

import asyncio
from contextlib import suppress

from storeengine.errors import RequestError
from storeengine.items.keys import prefix_end
from storeengine.items.schema import Table
from storeengine.leader.coordinator import Caller, Coordinator
from storeengine.nodes.calls import Measure
from storeengine.nodes.records import END_OF_KEYS
from storeengine.ring.tokens import partition_prefix

GIGABYTE = 1 << 30
MAX_COLLECTION_GB = 10
REST_S = 5.0
MEASURE_TIMEOUT_S = 300.0


class CollectionSizes:
    """Estimates. Adding up a large collection takes long, so that is done beside the requests."""

    def __init__(self, coordinator: Coordinator, gigabyte: int) -> None:
        self._coordinator = coordinator
        self._gigabyte = gigabyte
        self._large: dict[bytes, int] = {}
        self._measuring: dict[tuple[int, int], asyncio.Task[None]] = {}

    def gigabytes(self, caller: Caller, table: Table, partition: bytes) -> int:
        """The size that was last measured. Busy collections are the likeliest to be measured next."""
        prefix = partition_prefix(table.id, partition)
        key = table.id, self._coordinator.range_of(prefix)
        if key not in self._measuring:
            task = self._measuring[key] = asyncio.create_task(self._measure(caller, table, prefix))
            task.add_done_callback(lambda _: self._measuring.pop(key))
        return self._large.get(prefix, 0)

    async def _measure(self, caller: Caller, table: Table, prefix: bytes) -> None:
        loop, coordinator = asyncio.get_running_loop(), self._coordinator
        started = loop.time()
        range_id = coordinator.range_of(prefix)
        table_ids = [table.id, *map(table.storage_id, table.definition.local_indexes)]
        call = Measure(range_id, table_ids, prefix, prefix_end(prefix) or END_OF_KEYS, self._gigabyte)
        with suppress(RequestError):
            reply = await coordinator.ask_any(
                coordinator.renewed(caller, MEASURE_TIMEOUT_S), range_id, lambda _: call
            )
            self._large.pop(prefix, None)
            if gigabytes := (reply.size_bytes or 0) // self._gigabyte:
                self._large[prefix] = gigabytes
        await asyncio.sleep(max(REST_S, 10 * (loop.time() - started)))
