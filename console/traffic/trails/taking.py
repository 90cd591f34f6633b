"""An `api` process's side of a trail: it makes a step of each request, and stores them each second."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import dataclass, field
from time import time
from uuid import UUID, uuid4

import msgspec

from console.common.database import in_control_database
from console.traffic.log.following import Follower
from console.traffic.model.parts import pattern_of
from console.traffic.model.patterns import Pattern
from console.traffic.model.steps import is_work, step_of
from console.traffic.trails.models import StoredStretch, Trail
from storeengine import sandboxes
from storeengine.errors import UnavailableError
from storeengine.faults.injector import Injector
from storeengine.traces import Trace

logger = logging.getLogger(__name__)

MAX_EXACT_BYTES = 32 << 20
MAX_BYTES = 256 << 20
"""Of one trail, from one process."""
MAX_WAITING_BYTES = 64 << 20


@dataclass(slots=True)
class _Open:
    id: int
    sandbox: int
    is_exact: bool
    size_bytes: int = 0
    is_full: bool = False
    is_stored: bool = True
    has_work: bool = False
    digests: dict[Pattern, str] = field(default_factory=dict)
    steps: list[msgspec.Raw] = field(default_factory=list)


class TrailTaker(Follower):
    """Use it from one event loop."""

    def __init__(self, injector: Injector, process: UUID) -> None:
        super().__init__(Trail, process, self.flush)
        self.open: dict[int, list[_Open]] = {}
        """By sandbox."""
        self._injector = injector
        self._waiting: dict[UUID, StoredStretch] = {}
        self._waiting_bytes = 0
        self._is_due = asyncio.Event()

    async def reload(self, _: str = "") -> None:
        """The loader of Topic.TRAILS."""
        running = Trail.everywhere.filter(ended_at=None).values_list("id", "sandbox", "is_exact")
        found = await in_control_database(lambda: list(running))
        self._seal()
        known = {trail.id: trail for trails in self.open.values() for trail in trails}
        self.open = {}
        for pk, sandbox, is_exact in found:
            self.open.setdefault(sandbox, []).append(known.get(pk) or _Open(pk, sandbox, is_exact))
        self._injector.watched = self.open.keys()
        self._injector.orderly = {sandbox for _, sandbox, is_exact in found if is_exact}
        await self.follow({pk for pk, _, _ in found})

    def note(self, trace: Trace) -> None:
        for trail in self.open.get(sandboxes.current(), ()):
            if trail.is_full:
                continue
            trail.is_stored = False
            try:
                self._add(trail, trace)
            except Exception:
                trail.is_full = True
                logger.exception("Request %s was served, but is not in its trail", trace.id.decode())

    async def run(self) -> None:
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(1):
                    await self._is_due.wait()
            self._is_due.clear()
            await self.flush()

    async def flush(self) -> bool:
        """Returns whether all that was noted before the call is stored."""
        self._seal()
        if rows := list(self._waiting.values()):
            try:
                await in_control_database(StoredStretch.everywhere.bulk_create, rows, ignore_conflicts=True)
            except UnavailableError:
                return False
            self._waiting_bytes -= sum(len(row.stretch) for row in rows if self._waiting.pop(row.id, None))
        return True

    def _add(self, trail: _Open, trace: Trace) -> None:
        pattern, _ = pattern_of(trace)
        if pattern not in trail.digests:
            trail.digests[pattern] = pattern.digest
        step = step_of(trace, time(), trail.digests[pattern], keeps_values=trail.is_exact)
        trail.steps.append(encoded := msgspec.Raw(msgspec.json.encode(step)))
        trail.size_bytes += len(encoded)
        if not (trail.is_exact or trail.has_work) and is_work(pattern):
            # A drill's timeline waits for this step.
            trail.has_work = True
            self._is_due.set()
        is_too_long = trail.size_bytes > (MAX_EXACT_BYTES if trail.is_exact else MAX_BYTES)
        trail.is_full = is_too_long or self._waiting_bytes > MAX_WAITING_BYTES

    def _seal(self) -> None:
        for trail in (trail for trails in self.open.values() for trail in trails if not trail.is_stored):
            patterns = {digest: pattern for pattern, digest in trail.digests.items()}
            stretch = msgspec.json.encode(
                {"patterns": patterns, "steps": trail.steps, "is_complete": not trail.is_full}
            )
            row = StoredStretch(id=uuid4(), sandbox=trail.sandbox, trail=trail.id, at=time(), stretch=stretch)
            self._waiting[row.id] = row
            self._waiting_bytes += len(stretch)
            trail.digests, trail.steps, trail.is_stored = {}, [], True
