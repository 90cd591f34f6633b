"""When the engine began and finished replacing each leader, to within a notification's delay."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from console.cluster.models import Range
from console.common.cache_reloading import follow
from console.common.database import in_control_database
from console.common.loops import running
from console.common.notifications import Topic
from console.lab.drills.recovery import Election
from storeengine.ring.members import node_name


class Elections:
    def __init__(self, now: Callable[[], float]) -> None:
        self._now = now
        self.seen: list[Election] = []
        self._routes: dict[int, tuple[int, str]] = {}
        self._began: dict[int, float] = {}
        self._turn = asyncio.Lock()

    @contextmanager
    def watched(self) -> Iterator[None]:
        stopped = threading.Event()
        self.note(_ranges(), self._now())
        threading.Thread(
            target=asyncio.run, args=[self._watch(stopped)], name="elections", daemon=True
        ).start()
        try:
            yield
        finally:
            stopped.set()

    def note(self, ranges: list[tuple[int, int, int, str]], at: float) -> None:
        for range_id, issued_epoch, epoch, member in ranges:
            known_epoch, leader = self._routes.get(range_id, (epoch, ""))
            if epoch > known_epoch:
                began = self._began.pop(range_id, at)
                if leader != node_name(member):
                    self.seen.append(Election(range_id, leader, began, at))
            if issued_epoch > epoch:
                self._began.setdefault(range_id, at)
            self._routes[range_id] = epoch, node_name(member)

    async def _watch(self, stopped: threading.Event) -> None:
        async with running(follow(dict.fromkeys([Topic.EPOCHS, Topic.TOPOLOGY], self._look), {})):
            await asyncio.to_thread(stopped.wait)

    async def _look(self, _: str) -> None:
        async with self._turn:
            at = self._now()
            self.note(await in_control_database(_ranges), at)


def _ranges() -> list[tuple[int, int, int, str]]:
    return list(Range.objects.values_list("id", "issued_epoch", "epoch", "leader"))
