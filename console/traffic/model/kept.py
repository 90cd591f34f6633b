"""A request with its values, as a recording keeps it to be run again. This is a stored format."""

from msgspec import Struct

from storeengine.items.types import Document
from storeengine.operations.requests.parameters import table_name
from storeengine.traces import Trace

MAX_REQUESTS = 20_000
MAX_REQUEST_BYTES = 16 << 20

TABLE_CHANGES = frozenset({"CreateTable", "UpdateTable", "DeleteTable"})


class Kept(Struct, omit_defaults=True):
    operation: str
    request: Document
    at: float
    pattern: str
    tables: list[str]
    cursor: Document | str | None = None
    """Where its reply said that the next page starts."""
    scanned: int = 0
    returned: int = 0


class Room:
    """Once a request finds none, no later one is kept, so that those that are have no gap."""

    def __init__(self, recording: int) -> None:
        self.recording = recording
        self.is_full = False
        self._requests = self._bytes = 0

    def take(self, size_bytes: int, *, is_blocked: bool = False) -> bool:
        self._requests += 1
        self._bytes += size_bytes
        self.is_full |= is_blocked or self._requests > MAX_REQUESTS or self._bytes > MAX_REQUEST_BYTES
        return not self.is_full


def kept_of(trace: Trace, at: float, pattern: str) -> Kept | None:
    """None for a request that did no work on a table. One that was put off is kept when it comes again."""
    if trace.operation in TABLE_CHANGES and trace.failure is None:
        return Kept(trace.operation, trace.request, at, pattern, [table_name(trace.request["TableName"])])
    if not (trace.planned and trace.meter.charges) or (trace.failure and trace.is_put_off):
        return None
    reply = trace.reply or {}
    return Kept(
        trace.operation,
        _served_part(trace.request, reply),
        at,
        pattern,
        sorted({plan.table.name for _, plan in trace.planned.values()}),
        reply.get("NextToken") or reply.get("LastEvaluatedKey"),
        trace.meter.scanned,
        reply.get("Count", len(reply.get("Items", ()))),
    )


def _served_part(request: Document, reply: Document) -> Document:
    if not (left := reply.get("UnprocessedItems") or reply.get("UnprocessedKeys")):
        return request
    served: Document = {}
    for table, asked in request["RequestItems"].items():
        undone = left.get(table) or left.get(table_name(table))
        if not undone:
            served[table] = asked
        elif isinstance(asked, list):
            if writes := [write for write in asked if write not in undone]:
                served[table] = writes
        elif keys := [key for key in asked["Keys"] if key not in undone["Keys"]]:
            served[table] = asked | {"Keys": keys}
    return request | {"RequestItems": served}
