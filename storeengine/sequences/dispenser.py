"""Claims on one sequence queue within a process rather than race: all that wait go out as one batch."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeAlias

from storeengine.sequences.allotting import Block, Claim

MAX_BATCH_CLAIMS = 100

Grant: TypeAlias = Callable[[str, list[Claim]], Awaitable[Sequence[Block | Exception]]]


class Dispenser:
    """For one event loop."""

    def __init__(self, grant: Grant) -> None:
        self._grant = grant
        self._queues: dict[str, list[tuple[Claim, asyncio.Future[Block]]]] = {}
        self._workers: dict[str, asyncio.Task[None]] = {}

    async def take(self, name: str, claim: Claim) -> Block:
        answer: asyncio.Future[Block] = asyncio.get_running_loop().create_future()
        self._queues.setdefault(name, []).append((claim, answer))
        if name not in self._workers:
            self._workers[name] = asyncio.create_task(self._drain(name))
        return await answer

    async def _drain(self, name: str) -> None:
        queue = self._queues[name]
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
            del self._queues[name], self._workers[name]

    async def _outcomes(self, name: str, claims: list[Claim]) -> Sequence[Block | Exception]:
        try:
            return await self._grant(name, claims)
        except Exception as error:
            return [error] * len(claims)
