"""Finding the current sandbox's records, in a time that hardly depends on how many there are."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from time import time
from typing import TypeAlias

import msgspec
from django.db import connection, transaction
from django.db.backends.utils import CursorWrapper
from django.db.models import Max, Min

from console.traffic.log.models import BLOCK_BITS, TERMS_AND_BLOCKS, RequestRecord, StoredPattern, block_of
from console.traffic.log.reading import decode_pattern
from console.traffic.log.recorder import MEMORY_S
from console.traffic.model.counts import Counts
from console.traffic.model.records import ANY, Field, Record, term
from console.traffic.model.seen import Seen, merged
from console.traffic.patterns.windows import DEFAULT_S
from storeengine import sandboxes

Choices: TypeAlias = Iterable[tuple[Field, str]]
"""A record must have one of these."""

REQUEST_ID = re.compile(r"[0-9A-Fa-f]{32}")

_MOST_OF_LARGE_BLOCK = 500

decode_record = msgspec.json.Decoder(Record).decode


def newest(wanted: Sequence[Choices], count: int, before: int | None = None) -> dict[int, Record]:
    """The last stored of those that meet all of `wanted`, by their numbers, which are below `before`."""
    terms = [
        [term(sandboxes.current(), field, text) for field, text in choices]
        for choices in wanted or [[("operation", ANY)]]
    ]
    with transaction.atomic(), connection.cursor() as cursor:
        # The planner knows nothing of how terms and blocks go together, and would bet on an early match.
        cursor.execute("SET LOCAL enable_seqscan = off")
        numbers = list(islice(_numbers(cursor, terms, before), count))
    rows = RequestRecord.objects.filter(id__in=numbers).values_list("id", "record")
    return {number: decode_record(row) for number, row in sorted(rows, reverse=True)}


def _numbers(cursor: CursorWrapper, terms: list[list[int]], before: int | None) -> Iterator[int]:
    """The index has no order, so go back a block at a time: a large one, unless that has many matches."""
    ends = RequestRecord.everywhere.aggregate(first=Min("id", default=1), last=Max("id", default=0))
    before = min(before or ends["last"] + 1, ends["last"] + 1)
    # Terms differ from one sandbox to the next.
    tests = "".join(f" AND {TERMS_AND_BLOCKS} && %s::bigint[]" for _ in terms)
    query = f"SELECT id FROM traffic_requestrecord WHERE {TERMS_AND_BLOCKS} @> %s::bigint[]{tests} LIMIT %s"
    while before > ends["first"]:
        for bits in BLOCK_BITS:
            most = None if bits == BLOCK_BITS[-1] else _MOST_OF_LARGE_BLOCK
            if most is None or before % (1 << bits) == 0:
                cursor.execute(query, [[block_of(before - 1, bits)], *terms, most])
                numbers = [number for (number,) in cursor.fetchall()]
                if len(numbers) != most:
                    break
        yield from sorted((number for number in numbers if number < before), reverse=True)
        before = (before - 1) >> bits << bits


def find(request_id: str) -> Record | None:
    if not REQUEST_ID.fullmatch(request_id):
        return None
    row = RequestRecord.objects.filter(request_id=request_id.upper()).values_list("record", flat=True).first()
    return None if row is None else decode_record(row)


def members_of(digest: str) -> set[str]:
    """The stored patterns that are shown as one with this one, in the last hour or over all time.

    Their counts play no part in that, so no sample is read.
    """
    rows = StoredPattern.objects.values_list("digest", "pattern", "seen_at")
    stored = {its_digest: (decode_pattern(pattern), seen_at) for its_digest, pattern, seen_at in rows}
    members = {digest}
    if digest not in stored or not (tables := set(stored[digest][0].tables)):
        return members
    for since in (0, time() - DEFAULT_S - MEMORY_S):
        related = (
            Seen(pattern, Counts(parts=[1] * len(pattern.parts)), {its_digest})
            for its_digest, (pattern, seen_at) in stored.items()
            if seen_at >= since and not tables.isdisjoint(pattern.tables)
        )
        members.update(*(seen.members for seen in merged(related) if digest in seen.members))
    return members
