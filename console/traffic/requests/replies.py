"""Records as the REST API shows them."""

from collections.abc import Sequence
from datetime import UTC, datetime

from console.traffic.log.reading import stored_patterns
from console.traffic.model.patterns import Pattern
from console.traffic.model.records import Record
from console.traffic.patterns.replies import describe_part, describe_units
from storeengine.items.types import Document


def describe_records(records: Sequence[Record]) -> list[Document]:
    patterns = stored_patterns({record.pattern for record in records})
    return [_describe(record, patterns.get(record.pattern)) for record in records]


def _describe(record: Record, pattern: Pattern | None) -> Document:
    counts, parts = record.counts, pattern.parts if pattern else ()
    return {
        "id": record.id,
        "at": datetime.fromtimestamp(record.at, UTC),
        "operation": record.operation,
        "table": next(iter(record.tables), None),
        "tables": record.tables,
        "index": next((part.index for part in parts if part.index), None),
        "queue": record.queue or None,
        "pattern": record.pattern,
        "parts": [describe_part(part) for part in parts],
        "keys": [{"table": table, "Key": key} for table, key in record.keys],
        "key_count": record.key_count,
        "application": record.application or None,
        "access_key": record.access_key or None,
        "invocation": record.invocation or None,
        "attempt": record.attempt,
        "scanned": counts.scanned,
        "returned": counts.returned,
        "request_bytes": counts.request_bytes,
        "reply_bytes": counts.reply_bytes,
        **describe_units(counts),
        "latency_ms": round(record.seconds * 1000, 3),
        "status": record.status,
        "error": record.error or None,
        "faults": [{"id": fault_id, "kind": kind} for fault_id, kind in record.faults],
    }
