"""Builds the records' indexes anew as the log turns over.

A GIN index never forgets a term, even after VACUUM, and nearly every record brings terms of its own.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import connection
from django.db.models import Max, Min

from console.traffic.log.models import RequestRecord

MIN_TURN = 50_000

_LEFTOVERS = """
    SELECT indexrelid::regclass::text FROM pg_index
    WHERE indrelid = 'traffic_requestrecord'::regclass AND NOT indisvalid
"""


@contextmanager
def after_each_turn() -> Iterator[None]:
    """Drop records inside it. A turn is as many ids as the log holds."""
    turn = max(MIN_TURN, settings.RINGSIDE_REQUEST_RECORDS)
    ordinary = RequestRecord.everywhere.filter(is_notable=False)
    before = ordinary.aggregate(first=Min("id", default=0), last=Max("id", default=0))
    yield
    first = ordinary.aggregate(first=Min("id", default=before["last"]))["first"]
    with connection.cursor() as cursor:
        # Of a rebuild that was cut short. Inserts would go on filling them.
        cursor.execute(_LEFTOVERS)
        for (name,) in cursor.fetchall():
            cursor.execute(f"DROP INDEX CONCURRENTLY {name}")
        if first // turn > before["first"] // turn:
            cursor.execute("REINDEX TABLE CONCURRENTLY traffic_requestrecord")
