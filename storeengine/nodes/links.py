"""The one layer through which anything reaches a node. `faulty_links` adds the network faults."""

import asyncio
from collections.abc import Iterable
from typing import Any, Protocol, TypeVar

from storeengine.nodes.batching import Batcher, NodeAddress
from storeengine.nodes.calls import Call, Lane
from storeengine.nodes.errors import NoReplyError

R = TypeVar("R")


class Links(Protocol):
    def send(self, zone: str, node: str, call: Call[R], deadline: float) -> asyncio.Future[R]:
        """Call a node from a zone. The future fails with a NodeError by `deadline`, in the loop's time."""


def reply_by(node: str, deadline: float) -> asyncio.Future[Any]:
    """A future for a node's reply, which fails by itself at the deadline."""
    loop = asyncio.get_running_loop()
    reply: asyncio.Future[Any] = loop.create_future()

    def expire() -> None:
        if not reply.done():
            reply.set_exception(NoReplyError(f"{node} did not answer in time"))

    def settled(_: asyncio.Future[Any]) -> None:
        timer.cancel()
        # Callers return at quorum, so a failure that nobody looks at is normal.
        if not reply.cancelled():
            reply.exception()

    timer = loop.call_at(deadline, expire)
    reply.add_done_callback(settled)
    return reply


class PostgresLinks:
    def __init__(self) -> None:
        self._nodes: dict[str, NodeAddress] = {}
        self._batchers: dict[tuple[str, Lane], Batcher] = {}

    async def set_nodes(self, nodes: Iterable[NodeAddress]) -> None:
        before, self._nodes = self._nodes, {node.name: node for node in nodes}
        changed = [key for key in self._batchers if before[key[0]] != self._nodes.get(key[0])]
        for batcher in [self._batchers.pop(key) for key in changed]:
            await batcher.close()

    async def close(self) -> None:
        await self.set_nodes([])

    def send(self, zone: str, node: str, call: Call[R], deadline: float) -> asyncio.Future[R]:
        reply = reply_by(node, deadline)
        address = self._nodes.get(node)
        if address is not None:
            batcher = self._batchers.get((node, call.lane))
            if batcher is None:
                batcher = self._batchers[node, call.lane] = Batcher(address)
            batcher.submit(call, reply, deadline)
        return reply
