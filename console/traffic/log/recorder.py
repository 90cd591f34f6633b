"""Counts an `api` process's requests by pattern, keeps records of them, and stores both each second.

`note` is on the hot path. While the control database is down, batches wait here. When too many do, no more
records are kept, and the counts go on in one batch.
"""

import asyncio
import logging
import uuid
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from time import time

import msgspec
from django.db import DatabaseError

from console.common.database import in_control_database
from console.traffic.log.batches import Batch, KeptRow, RecordRow, SampleRow, store
from console.traffic.log.models import StoredPattern
from console.traffic.model.counts import Counts
from console.traffic.model.kept import Room, kept_of
from console.traffic.model.plain_gets import PlainGets, kind_of
from console.traffic.model.records import key_id_of, record_of, term
from console.traffic.model.refused import TableNamed
from console.traffic.model.sampling import BUSY_PER_S, SLOW_S, Allowance, is_notable
from console.traffic.model.sorting import Sorter
from storeengine import regions, sandboxes
from storeengine.authors import Author
from storeengine.errors import UnavailableError
from storeengine.traces import Trace

logger = logging.getLogger(__name__)

MAX_WAITING_BYTES = 16 << 20
MEMORY_S = 3600
"""After this time a sandbox's patterns are learned and stored anew."""

_MAX_PATTERNS_IN_MEMORY = 50_000
_FORGOTTEN_AFTER_S = 60
_ROW_OVERHEAD_BYTES = 400
_LAST_FLUSH_TIMEOUT_S = 0.5

_encode = msgspec.json.encode


class _Sandbox:
    __slots__ = ("counts", "for_notable", "for_ordinary", "gets", "idle_s", "since", "sorter")

    def __init__(self) -> None:
        self.since = time()
        self.idle_s = 0
        self.sorter = Sorter()
        self.for_ordinary, self.for_notable = Allowance(), Allowance()
        self.counts: defaultdict[tuple[int, str, str], Counts] = defaultdict(Counts)
        """By recording, application and pattern."""
        self.gets: dict[Hashable, tuple[PlainGets, tuple[int, str, str]]] = {}
        """By kind, each with its place in `counts`."""


class TrafficRecorder:
    """Use it from one event loop."""

    def __init__(self, table_named: TableNamed = lambda _: None) -> None:
        self._table_named = table_named
        self.on_gets: Callable[[int, int, Mapping[int, int]], None] = lambda *_: None
        """Is told of what `note_plain_get` took: its second, its sandbox, and its latencies by bucket."""
        self.recordings: dict[int, int] = {}
        """The id of the recording that is running, by sandbox."""
        self.keeping: dict[int, Room] = {}
        """By sandbox, the room that is left for a running recording that keeps values."""
        self._id = uuid.uuid4()
        self._sandboxes: defaultdict[int, _Sandbox] = defaultdict(_Sandbox)
        self._open = Batch(1)
        self._waiting: deque[Batch] = deque()
        self._waiting_bytes = 0

    def note(self, trace: Trace) -> None:
        try:
            self._note(trace)
        except Exception:
            logger.exception("Request %s was served, but not recorded", trace.id.decode())

    def author_of(self, trace: Trace) -> Author:
        """With the application and the pattern that the request will be counted under."""
        sorter, headers = self._sandboxes[sandboxes.current()].sorter, trace.headers
        application, digest = sorter.application(headers), sorter.sort(trace)[0]
        return Author("request", trace.id.decode(), trace.operation, application, key_id_of(trace), digest)

    def note_plain_get(self, trace: Trace) -> bool:
        """In place of `note`, for a GetItem that will leave no record. Returns whether it took the trace."""
        if not trace.is_light or trace.operation != "GetItem" or trace.seconds >= SLOW_S:
            return False
        sandbox = sandboxes.current()
        own = self._sandboxes[sandbox]
        if own.for_ordinary.left or sandbox in self.recordings or (kind := kind_of(trace)) is None:
            return False
        if (known := own.gets.get(kind)) is not None:
            known[0].count(trace)
            return True
        digest, _ = own.sorter.sort(trace)
        own.gets[kind] = PlainGets(trace), (0, own.sorter.application(trace.headers), digest)
        return False

    def _note(self, trace: Trace) -> None:
        sandbox = sandboxes.current()
        own = self._sandboxes[sandbox]
        digest, parts = own.sorter.sort(trace)
        application = own.sorter.application(trace.headers)
        counts = own.counts[self.recordings.get(sandbox, 0), application, digest]
        counts.count(trace)
        if len(parts) == len(counts.parts) == 1:
            counts.parts[0] += parts[0]
        else:
            counts.count_parts(parts)
        # A what-if has one table of each name.
        if sandbox in self.keeping and regions.current() == regions.HOME:
            self._keep(trace, sandbox, digest)
        notable = is_notable(trace)
        is_wanted = own.for_notable.take() if notable else own.for_ordinary.take_unless_rushed(time())
        # Each pattern has an example in every second, however busy the others are.
        if is_wanted or not counts.recorded:
            counts.recorded += self._record(trace, sandbox, digest, application)

    def _record(self, trace: Trace, sandbox: int, digest: str, application: str) -> bool:
        """Returns whether there was room."""
        notable = is_notable(trace)
        if self._waiting_bytes + self._open.size_bytes >= MAX_WAITING_BYTES * (1 + notable) // 2:
            return False
        record, found_by = record_of(trace, time(), digest, application, self._table_named)
        terms = ",".join([str(term(sandbox, field, text)) for field, text in found_by])
        row = RecordRow(sandbox, record.id, record.at, notable, f"{{{terms}}}", _encode(record))
        self._open.records.append(row)
        self._open.size_bytes += len(row.record) + len(terms) + _ROW_OVERHEAD_BYTES
        return True

    def _keep(self, trace: Trace, sandbox: int, digest: str) -> None:
        room = self.keeping[sandbox]
        if room.is_full or (kept := kept_of(trace, time(), digest)) is None:
            return
        body = _encode(kept)
        if not room.take(len(body), is_blocked=self._waiting_bytes >= MAX_WAITING_BYTES):
            body = b""
        self._open.kept.append(KeptRow(sandbox, room.recording, kept.at, digest, body))
        self._open.size_bytes += len(body) + _ROW_OVERHEAD_BYTES

    async def run(self) -> None:
        """Flush once a second until cancelled, and then once more."""
        try:
            async with asyncio.TaskGroup() as tasks:
                storing = tasks.create_task(self._store())
                while True:
                    await asyncio.sleep(1 - time() % 1)
                    # Seconds end on time, also while a frozen database holds up the storing.
                    self._seal_if_room()
                    if storing.done():
                        storing = tasks.create_task(self._store())
        except asyncio.CancelledError:
            with suppress(TimeoutError):
                async with asyncio.timeout(_LAST_FLUSH_TIMEOUT_S):
                    await self.flush()
            raise

    async def flush(self) -> bool:
        """Returns whether all that was noted before the call is stored."""
        is_sealed = self._seal_if_room()
        return await self._store() and is_sealed

    def _add_gets(self) -> None:
        for sandbox, own in self._sandboxes.items():
            for gets, place in own.gets.values():
                if (counts := gets.counts()).calls:
                    own.counts[place].add(counts)
                    self.on_gets(round(time()) - 1, sandbox, counts.latencies)
            own.gets.clear()

    def _seal_if_room(self) -> bool:
        self._add_gets()
        has_room = self._waiting_bytes < MAX_WAITING_BYTES
        if has_room:
            self._seal(time())
        return has_room

    async def _store(self) -> bool:
        while self._waiting:
            batch = self._waiting[0]
            try:
                await in_control_database(store, self._id, batch)
            except UnavailableError as error:
                logger.debug("Keeping %d s of traffic for later: %s", len(self._waiting), error)
                return False
            except DatabaseError as error:
                # It would refuse it again, and hold up all that follows.
                logger.warning("The control database refused a second of traffic: %s", error)
            # Another flush may have stored it meanwhile.
            if self._waiting and self._waiting[0] is batch:
                self._waiting_bytes -= self._waiting.popleft().size_bytes
        return True

    def _seal(self, now: float) -> None:
        batch = self._open
        # A flush comes just as a second ends.
        batch.at = second = round(now) - 1
        is_crowded = sum(len(own.sorter) for own in self._sandboxes.values()) > _MAX_PATTERNS_IN_MEMORY
        for sandbox, own in list(self._sandboxes.items()):
            for digest, pattern in own.sorter.unstored.items():
                row = StoredPattern(sandbox=sandbox, digest=digest, pattern=_encode(pattern), seen_at=second)
                batch.patterns.append(row)
                batch.size_bytes += len(row.pattern) + _ROW_OVERHEAD_BYTES
            for (recording, application, digest), counts in own.counts.items():
                counts.first_at = counts.last_at = second
                encoded = _encode(counts)
                batch.samples.append(SampleRow(sandbox, second, 1, recording, application, digest, encoded))
                batch.totals.count(sandbox, own.sorter.patterns[digest], counts)
                batch.size_bytes += 2 * (len(encoded) + _ROW_OVERHEAD_BYTES)
            own.idle_s = 0 if own.counts else own.idle_s + 1
            own.sorter.unstored.clear()
            own.for_ordinary.refill(is_busy=sum(counts.calls for counts in own.counts.values()) > BUSY_PER_S)
            own.for_notable.refill()
            own.counts.clear()
            if is_crowded or not 0 <= now - own.since < MEMORY_S:
                own.sorter, own.since = Sorter(), now
            if own.idle_s > _FORGOTTEN_AFTER_S:
                del self._sandboxes[sandbox]
        if batch.samples:
            self._waiting.append(batch)
            self._waiting_bytes += batch.size_bytes
            self._open = Batch(batch.number + 1)
