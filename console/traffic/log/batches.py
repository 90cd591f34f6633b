"""One second of an `api` process's traffic, which is stored whole and once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from uuid import UUID

from django.db import connection, models, transaction

from console.traffic.log.models import KeptRequest, PatternSample, RequestRecord, StoredPattern
from console.traffic.log.totals import Increments

_CLAIM = """
    INSERT INTO traffic_flush (recorder, number, at) VALUES (%s, %s, %s)
    ON CONFLICT (recorder) DO UPDATE SET number = excluded.number, at = excluded.at
    WHERE traffic_flush.number < excluded.number
"""


class SampleRow(NamedTuple):
    sandbox: int
    at: int
    span_s: int
    recording: int
    application: str
    digest: str
    counts: bytes


class RecordRow(NamedTuple):
    sandbox: int
    request_id: str
    at: float
    is_notable: bool
    terms: str
    """As PostgreSQL writes an array, which is several times quicker than adapting a list."""
    record: bytes


class KeptRow(NamedTuple):
    sandbox: int
    recording: int
    at: float
    digest: str
    body: bytes


@dataclass(slots=True)
class Batch:
    number: int
    at: int = 0
    patterns: list[StoredPattern] = field(default_factory=list)
    samples: list[SampleRow] = field(default_factory=list)
    records: list[RecordRow] = field(default_factory=list)
    kept: list[KeptRow] = field(default_factory=list)
    totals: Increments = field(default_factory=Increments)
    size_bytes: int = 0


@transaction.atomic
def store(recorder: UUID, batch: Batch) -> None:
    with connection.cursor() as cursor:
        cursor.execute(_CLAIM, [recorder, batch.number, batch.at])
        if not cursor.rowcount:
            return
    # In one order, or two processes could each wait for a row of the other's.
    StoredPattern.everywhere.bulk_create(
        sorted(batch.patterns, key=lambda row: (row.sandbox, row.digest)),
        update_conflicts=True,
        unique_fields=["sandbox", "digest"],
        update_fields=["seen_at"],
    )
    copy_rows(PatternSample, SampleRow._fields, batch.samples)
    copy_rows(RequestRecord, RecordRow._fields, batch.records)
    if batch.kept:
        copy_rows(KeptRequest, KeptRow._fields, batch.kept)
    # Last, as all processes want the same rows.
    batch.totals.store(batch.at)


def copy_rows(model: type[models.Model], columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    statement = f"COPY {model._meta.db_table} ({', '.join(columns)}) FROM STDIN"
    with connection.cursor() as cursor, connection.wrap_database_errors, cursor.copy(statement) as copy:
        for row in rows:
            copy.write_row(row)
