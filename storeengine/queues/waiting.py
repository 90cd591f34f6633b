"""Long polls. However many receivers wait for a queue in this process, one watch looks for them all."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from storeengine import regions, sandboxes
from storeengine.errors import RequestError, UnavailableError
from storeengine.queues.messages import Message

WATCH_S = 0.5
"""How late a waiting receiver may learn of a timeout that ran out, or of a send through another process."""


@dataclass(slots=True)
class _Room:
    waiters: list[asyncio.Event] = field(default_factory=list)
    watch: asyncio.Task[None] | None = None


class WaitingRooms:
    def __init__(self, has_visible: Callable[[str], Awaitable[bool]]) -> None:
        self._has_visible = has_visible
        self._rooms: dict[tuple[int, str, str], _Room] = {}
        self._is_closed = False

    async def wait(
        self, name: str, wait_s: float, limit: int, receive: Callable[[], Awaitable[list[Message]]]
    ) -> list[Message]:
        """Call `receive`, and again whenever that seems worth it, until it gives something or time is up."""
        give_up_at = asyncio.get_running_loop().time() + wait_s
        with self._entered(name) as (room, woken):
            while not (messages := await receive()) and not self._is_closed:
                room.watch = room.watch or asyncio.create_task(self._watch(name))
                with suppress(TimeoutError):
                    async with asyncio.timeout_at(give_up_at):
                        await woken.wait()
                if self._is_closed or not woken.is_set() or asyncio.get_running_loop().time() >= give_up_at:
                    break
                woken.clear()
            if len(messages) == limit:
                woken.set()
            return messages

    def wake(self, name: str) -> None:
        """Wake one receiver. If it finds all that it can take, it wakes the next."""
        room = self._rooms.get((sandboxes.current(), regions.current(), name))
        if room and (asleep := next((one for one in room.waiters if not one.is_set()), None)):
            asleep.set()

    def close(self) -> None:
        self._is_closed = True
        for room in self._rooms.values():
            for waiter in room.waiters:
                waiter.set()

    @contextmanager
    def _entered(self, name: str) -> Iterator[tuple[_Room, asyncio.Event]]:
        key = sandboxes.current(), regions.current(), name
        # A receiver enters before it first looks, so that a send during the look is not missed.
        room, woken = self._rooms.setdefault(key, _Room()), asyncio.Event()
        room.waiters.append(woken)
        try:
            yield room, woken
        except RequestError:
            # What ended this wait, such as the queue's deletion, may concern the others too.
            woken.set()
            raise
        finally:
            room.waiters.remove(woken)
            if not room.waiters:
                del self._rooms[key]
                if room.watch is not None:
                    room.watch.cancel()
            elif woken.is_set():
                self.wake(name)

    async def _watch(self, name: str) -> None:
        while True:
            await asyncio.sleep(WATCH_S)
            try:
                if await self._has_visible(name):
                    self.wake(name)
            except UnavailableError:
                continue
            except RequestError:
                self.wake(name)
