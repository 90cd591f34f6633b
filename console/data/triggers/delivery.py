"""What delivering a stream and delivering a queue have in common."""

import asyncio
import json
import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from console.cluster.client.parts import ClusterClient
from console.common.database import in_control_database
from console.data.triggers import filters, handlers, repeats
from console.data.triggers.models import Place, Trigger
from console.data.triggers.records import Progress, to_text
from console.data.triggers.results import Result
from storeengine.errors import RequestError
from storeengine.items.types import Document

logger = logging.getLogger(__name__)

T = TypeVar("T")

MAX_EVENT_BYTES = 6 << 20
TICK_S = 0.05

_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.1, 10.0
_SHOWN_RECORDS, _SHOWN_BYTES = 10, 8192


class StoppedError(Exception):
    pass


def pause_after(failures: int) -> float:
    return min(_FIRST_PAUSE_S * 2.0 ** min(failures - 1, 16), _LONGEST_PAUSE_S)


def size_of(record: Document) -> int:
    """With the comma and the space that follow it in an event."""
    return len(json.dumps(record)) + 2


def first_few(records: Iterable[Document]) -> list[Document]:
    shown: list[Document] = []
    room_bytes = _SHOWN_BYTES
    for record in records:
        if len(shown) == _SHOWN_RECORDS or (room_bytes := room_bytes - size_of(record)) < 0:
            break
        shown.append(record)
    return shown


class Delivery(ABC):
    """One trigger at work, with the settings that it had at the start."""

    def __init__(self, cluster: ClusterClient, trigger: Trigger, progress: Progress) -> None:
        self.cluster, self.trigger, self.progress = cluster, trigger, progress
        self.settings = trigger.settings
        self.is_wanted = filters.matcher(self.settings.filters)
        self.orders: dict[str, str] = {}
        self.stopping = asyncio.Event()
        """Once it is set, no handler is called, and those that are running are waited for."""
        self._slots = asyncio.Semaphore(self.settings.concurrency)
        self._saving = asyncio.Lock()
        self._saved = to_text(progress)
        self._problems: dict[object, str] = {}

    @abstractmethod
    async def deliver(self) -> None: ...

    async def run(self) -> None:
        self.progress.problem = ""
        try:
            await self.until_stopped(self.deliver())
        except Exception:
            logger.exception("The trigger %s failed", self.trigger)
            self.progress.problem = "Delivery failed, and starts again. The worker's log has the cause."
            await asyncio.sleep(_LONGEST_PAUSE_S)
        with suppress(RequestError):
            await self._store()

    async def until_stopped(self, work: Coroutine[Any, Any, None]) -> None:
        with suppress(StoppedError):
            await work

    async def call(self, records: Sequence[Document], ids: Sequence[str]) -> tuple[set[str], Result]:
        """Returns the ids that failed."""
        async with self._slots:
            failed, result = await self._call_once(records, ids)
            take_repeat = partial(repeats.take, self.trigger, records, self.progress.repeats)
            if not (failed or self.stopping.is_set()) and await self.patiently(take_repeat):
                return await self._call_once(records, ids)
            return failed, result

    async def _call_once(self, records: Sequence[Document], ids: Sequence[str]) -> tuple[set[str], Result]:
        if self.stopping.is_set():
            raise StoppedError
        result = await self.patiently(
            partial(handlers.invoke, self.trigger, {"Records": records}, self.stopping)
        )
        if self.stopping.is_set() and not result.has_run:
            raise StoppedError
        failed, error = result.failures(ids, is_partial=self.settings.partial_failures)
        if failed:
            self.note_error(error)
        return failed, Result(error=error, has_run=result.has_run)

    def note_error(self, words: str) -> None:
        self.progress.failed_calls += 1
        self.progress.last_error, self.progress.last_error_at = words, time.time()

    async def pause(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self.stopping.wait()
        if self.stopping.is_set():
            raise StoppedError

    async def order_for(self, batch_id: str, within_s: float) -> str | None:
        """What a user wants done with a batch that has failed, if anything."""
        until = time.monotonic() + within_s
        while batch_id not in self.orders and (left_s := until - time.monotonic()) > 0:
            await self.pause(min(left_s, 2 * TICK_S))
        return self.orders.pop(batch_id, None)

    async def patiently(self, step: Callable[[], Awaitable[T]]) -> T:
        """Repeat a step for as long as the cluster refuses it, and show why meanwhile."""
        failures = 0
        try:
            while True:
                try:
                    return await step()
                except RequestError as error:
                    self._problems[step] = self.progress.problem = error.message
                with suppress(RequestError):
                    await self._store()
                await self.pause(min(pause_after(failures := failures + 1), 1))
        finally:
            if self._problems.pop(step, None) is not None:
                self.progress.problem = next(iter(self._problems.values()), "")
                with suppress(RequestError):
                    await self._store()

    async def save(self) -> None:
        await self.patiently(self._store)

    async def _store(self) -> None:
        """One write serves all who were waiting for it."""
        async with self._saving:
            if (text := to_text(self.progress)) != self._saved:
                await in_control_database(Place.objects.filter(pk=self.trigger.pk).update, progress_text=text)
                self._saved = text
