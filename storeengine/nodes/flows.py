"""The writes that a process carries to nodes: exact counts, and the latest call of each flow as its sample.

Nothing is queued. However many writes there are, and however rarely anybody looks, a flow is one record.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from typing import Any, TypeAlias

from storeengine.nodes.calls import Accept, Append, Call, Stage
from storeengine.nodes.records import MARKER_TABLE
from storeengine.nodes.tracing import outcome_of
from storeengine.nodes.versioned_calls import Absorb, AbsorbBuffered, Deliver, Issue


class Kind(StrEnum):
    APPEND = "append"
    SHIPMENT = "shipment"
    CATCH_UP = "catch_up"
    SNAPSHOT = "snapshot"
    INDEX_FEED = "index_feed"
    REPLICA_WRITE = "replica_write"
    HINT = "hint"
    REPAIR = "repair"
    MOVE = "move"


Cargo: TypeAlias = tuple[Kind, list[int]]
"""What a call is, unless its sender says otherwise, and the table id of each row that it writes."""

FlowKey: TypeAlias = tuple[str, str, int, Kind]
"""The zone that sends, the node that receives, the table id and the kind."""


@dataclass(slots=True)
class Flow:
    """`writes` are rows that the node took, and `failed` those for which no answer came."""

    writes: int = 0
    failed: int = 0
    last_at: float = 0.0
    last_took_s: float = 0.0
    last_rows: int = 0
    last_arrived: bool = False


_purpose: ContextVar[Kind | None] = ContextVar("purpose", default=None)
current_purpose = _purpose.get


@contextmanager
def purpose(kind: Kind) -> Iterator[None]:
    """Count the writes sent in this block, and by tasks that it starts, as `kind`. The outermost wins."""
    token = _purpose.set(_purpose.get() or kind)
    try:
        yield
    finally:
        _purpose.reset(token)


def _appended(call: Append) -> Cargo:
    table_ids = [step.table_id for step in call.steps if step.action]
    return Kind.INDEX_FEED if MARKER_TABLE in table_ids else Kind.APPEND, table_ids


def _shipped(call: Accept) -> Cargo:
    return Kind.SHIPMENT, [change.table_id for change in call.shipment.changes]


def _staged(call: Stage) -> Cargo:
    return Kind.SNAPSHOT, [row.table_id for row in call.rows] + [change.table_id for change in call.changes]


def _issued(call: Issue) -> Cargo:
    return Kind.REPLICA_WRITE, [call.shelf.table_id]


def _absorbed(call: Absorb) -> Cargo:
    return Kind.REPAIR if isinstance(call, Deliver) else Kind.REPLICA_WRITE, [call.shelf.table_id] * len(
        call.rows
    )


CARGO: dict[type[Call[Any]], Callable[[Any], Cargo]] = {
    Append: _appended,
    Accept: _shipped,
    Stage: _staged,
    Issue: _issued,
    **dict.fromkeys([Absorb, AbsorbBuffered, Deliver], _absorbed),
}
"""The calls that carry writes."""


class Ledger:
    def __init__(self) -> None:
        self.flows: defaultdict[FlowKey, Flow] = defaultdict(Flow)

    def follow(self, zone: str, node: str, call: Call[Any], reply: asyncio.Future[Any]) -> None:
        """Count what the call carries once it ends. A refusal, such as a conflict, carried nothing."""
        if type(call) in CARGO:
            reply.add_done_callback(partial(self._count, zone, node, call, time.time(), _purpose.get()))

    def _count(
        self,
        zone: str,
        node: str,
        call: Call[Any],
        sent_at: float,
        chosen: Kind | None,
        reply: asyncio.Future[Any],
    ) -> None:
        arrived = not reply.cancelled() and reply.exception() is None
        if arrived and outcome_of(reply.result()) != "ok":
            return
        kind, table_ids = CARGO[type(call)](call)
        now = time.time()
        for table_id in set(table_ids):
            # The engine's own rows, such as intents and cursors, are nobody's writes.
            if table_id > 0:
                flow = self.flows[zone, node, table_id, chosen or kind]
                rows = table_ids.count(table_id)
                if arrived:
                    flow.writes += rows
                else:
                    flow.failed += rows
                flow.last_at, flow.last_took_s = now, now - sent_at
                flow.last_rows, flow.last_arrived = rows, arrived

    def forget(self, keys: Iterable[FlowKey]) -> None:
        for key in list(keys):
            del self.flows[key]
