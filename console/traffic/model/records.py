"""What is kept of one request. It holds no value but keys. This is a stored format."""

import re
from functools import lru_cache
from hashlib import blake2b
from itertools import accumulate, takewhile
from typing import Literal, TypeAlias

from msgspec import Struct

from console.traffic.model.causes import Cause, cause_of, undone_in
from console.traffic.model.counts import Counts, attempt_of
from console.traffic.model.parts import key_of, unplanned_part
from console.traffic.model.refused import TableNamed, refused_keys
from storeengine import regions
from storeengine.errors import SerializationError, ValidationError
from storeengine.items.types import Document, Item
from storeengine.operations.plans.writes import WritePlan
from storeengine.ring.members import node_name
from storeengine.traces import Role, Trace
from storeengine.wire.errors import UnrecognizedClientError
from storeengine.wire.sigv4 import claimed_key_id
from storeengine.wire.sqs.errors import code_of

Field: TypeAlias = Literal["operation", "table", "key", "application", "error", "pattern", "invocation"]
"""What records are found by."""

ANY = "*"
"""Every record has this operation, and every one that failed, if only in part, has this error."""

_MAX_KEY_CHARACTERS = 8000
_MAX_HEADER_CHARACTERS = 128
_KEY_ID = re.compile(r"[A-Z0-9]{16,32}")


class Record(Struct, omit_defaults=True):
    id: str
    at: float
    """When it was answered, in Unix time."""
    operation: str
    pattern: str
    """The digest of its pattern, which has its expressions."""
    seconds: float
    counts: Counts
    """Of this call alone."""
    tables: list[str] = []
    queue: str = ""
    keys: list[tuple[str, Item]] = []
    """Each with its table. A batch of long keys keeps only the first."""
    key_count: int = 0
    unprocessed: list[int] = []
    """The places in `keys` of the entries that a batch handed back."""
    connection: str = ""
    """The client's address and port. Requests that share one were sent one after another."""
    application: str = ""
    access_key: str = ""
    invocation: str = ""
    """The SDK's id for all attempts of one call."""
    attempt: int = 1
    status: int = 200
    error: str = ""
    faults: tuple[tuple[int, str], ...] = ()
    cause: Cause | None = None
    undone: list[Cause] = []
    """Why parts of a batch or a transaction were not done."""
    replicas: list[tuple[str, Role, int]] = []
    """Each node that served a read, with the committed log entries that the read is known to lack."""
    stale_s: float = 0.0
    unfed_s: float = 0.0
    quorums: tuple[int, int, int] | None = None
    """N, R and W of a leaderless table that it read."""
    region: str = regions.HOME


def key_id_of(trace: Trace) -> str:
    return claimed_key_id(trace.headers)[:_MAX_HEADER_CHARACTERS]


def record_of(
    trace: Trace, at: float, pattern: str, application: str, table_named: TableNamed = lambda _: None
) -> tuple[Record, set[tuple[Field, str]]]:
    """With all that it can be found by."""
    counts, headers = Counts(), trace.headers
    counts.count(trace)
    counts.latencies.clear()
    record = Record(trace.id.decode(), at, trace.operation, pattern, trace.seconds, counts)
    record.application, record.faults, record.region = application, trace.faults, regions.current()
    record.access_key = key_id_of(trace)
    record.invocation = trace.invocation.decode("latin-1")
    record.attempt = attempt_of(headers.get(b"amz-sdk-request", b""))
    if trace.failure is not None:
        record.status, record.error = trace.failure.status, code_of(trace.failure)
        record.cause = cause_of(trace.failure, trace)
        # What was sent as an unknown key's id may be its secret.
        if isinstance(trace.failure, UnrecognizedClientError) and not _KEY_ID.fullmatch(record.access_key):
            record.access_key = ""
    if trace.failure is not None or trace.undone:
        record.undone = undone_in(trace)
    if trace.reads and trace.failure is None and not trace.is_sqs:
        _add_reads(record, trace)
    keys = [(plan.table.name, key_of(spec, plan)) for spec, plan in trace.planned.values()]
    if keys:
        record.tables = sorted({table for table, _ in keys})
    else:
        part = unplanned_part(trace)
        record.tables, record.queue = [part.table] if part.table else [], part.queue
    keys = [(table, key) for table, key in keys if key]
    if record.cause or record.undone:
        if isinstance(trace.failure, ValidationError | SerializationError):
            keys = refused_keys(trace.operation, trace.request, table_named) or keys
        missing = (cause.missing_table for cause in (record.cause, *record.undone) if cause)
        record.tables = sorted({*record.tables, *(table for table, _ in keys), *filter(None, missing)})
    texts = [[text for value in key.values() for text in value.values()] for _, key in keys]
    sizes = accumulate(sum(map(len, each)) for each in texts)
    record.keys = keys[: len(list(takewhile(lambda size: size <= _MAX_KEY_CHARACTERS, sizes)))]
    record.key_count = len(keys)
    if trace.failure is None and trace.operation in ("BatchGetItem", "BatchWriteItem"):
        record.unprocessed = _unprocessed(trace.reply, record.keys)
    if trace.client:
        record.connection = f"{trace.client[0]}:{trace.client[1]}"
    found_by: set[tuple[Field, str]] = {
        ("operation", record.operation),
        ("operation", ANY),
        ("pattern", pattern),
        ("application", application),
        ("error", record.error),
        ("invocation", record.invocation),
        *(("table", name) for name in (*record.tables, record.queue)),
        *(("key", text) for each in texts for text in each),
    }
    if record.error or record.undone:
        found_by.update(("error", code) for code in (ANY, *(cause.code for cause in record.undone)))
    return record, {pair for pair in found_by if pair[1]}


def _unprocessed(reply: Document, keys: list[tuple[str, Item]]) -> list[int]:
    left: dict[str, list[Item]] = {}
    # The reply names a table as the request did, which may be by its ARN.
    for reference, gets in reply.get("UnprocessedKeys", {}).items():
        left[reference.rpartition("/")[2]] = gets["Keys"]
    for reference, writes in reply.get("UnprocessedItems", {}).items():
        left[reference.rpartition("/")[2]] = [
            write["PutRequest"]["Item"] if "PutRequest" in write else write["DeleteRequest"]["Key"]
            for write in writes
        ]
    return [
        place
        for place, (table, key) in enumerate(keys)
        if any(key.items() <= item.items() for item in left.get(table, ()))
    ]


def _add_reads(record: Record, trace: Trace) -> None:
    for _, plan in trace.planned.values():
        # A write may read first, but shows nothing of it.
        if isinstance(plan, WritePlan):
            return
        if replication := plan.table.definition.replication:
            record.quorums = replication.n, replication.r, replication.w
    furthest = {(member, role): behind for member, role, behind in sorted(trace.reads)}
    record.replicas = [(node_name(member), role, behind) for (member, role), behind in furthest.items()]
    record.stale_s, record.unfed_s = trace.stale_s, trace.unfed_s


@lru_cache(maxsize=512)
def term(sandbox: int, field: Field, text: str) -> int:
    """One index of these numbers serves every search."""
    digest = blake2b(f"{sandbox} {field} {text}".encode(), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)
