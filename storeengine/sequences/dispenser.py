"""Claims on one sequence queue within a process rather than race: all that wait go out as one batch."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeAlias

from storeengine import regions, sandboxes
from storeengine.sequences.allotting import Block, Claim

MAX_BATCH_CLAIMS = 100

Grant: TypeAlias = Callable[[str, list[Claim]], Awaitable[Sequence[Block | Exception]]]


class Dispenser:
    """For one event loop."""

    def __init__(self, grant: Grant) -> None:
        self._grant = grant
        self._queues: dict[tuple[int, str, str], list[tuple[Claim, asyncio.Future[Block]]]] = {}
        self._workers: dict[tuple[int, str, str], asyncio.Task[None]] = {}

    async def take(self, name: str, claim: Claim) -> Block:
        answer: asyncio.Future[Block] = asyncio.get_running_loop().create_future()
        key = sandboxes.current(), regions.current(), name
        self._queues.setdefault(key, []).append((claim, answer))
        if key not in self._workers:
            self._workers[key] = asyncio.create_task(self._drain(name))
        return await answer

    async def _drain(self, name: str) -> None:
        key = sandboxes.current(), regions.current(), name
        queue = self._queues[key]
        try:
            while batch := queue[:MAX_BATCH_CLAIMS]:
                del queue[: len(batch)]
                outcomes = await self._outcomes(name, [claim for claim, _ in batch])
                for (_, answer), outcome in zip(batch, outcomes, strict=True):
                    if answer.cancelled():
                        continue
                    if isinstance(outcome, Exception):
                        answer.set_exception(outcome)
                    else:
                        answer.set_result(outcome)
        finally:
            del self._queues[key], self._workers[key]

    async def _outcomes(self, name: str, claims: list[Claim]) -> Sequence[Block | Exception]:
        try:
            return await self._grant(name, claims)
        except Exception as error:
            return [error] * len(claims)
