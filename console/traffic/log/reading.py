"""The current sandbox's patterns, from its samples."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

import msgspec
from django.db.models import QuerySet

from console.traffic.log.models import PatternSample, StoredPattern
from console.traffic.model.counts import Counts, sum_of
from console.traffic.model.patterns import Pattern
from console.traffic.model.seen import Seen, merged

decode_counts = msgspec.json.Decoder(Counts).decode
_decode_many = msgspec.json.Decoder(list[Counts]).decode
decode_pattern = msgspec.json.Decoder(Pattern).decode


class Stored(NamedTuple):
    seen: Seen
    """Not yet merged with others."""
    samples: list[Counts]


def stored_patterns(digests: Collection[str]) -> dict[str, Pattern]:
    rows = StoredPattern.objects.filter(digest__in=digests).values_list("digest", "pattern")
    return {digest: decode_pattern(pattern) for digest, pattern in rows}


def counts_in(samples: QuerySet[PatternSample]) -> Iterator[Stored]:
    """One stored pattern at a time, as a week's counts are too many to hold decoded."""
    encoded: defaultdict[str, list[bytes | memoryview]] = defaultdict(list)
    applications: defaultdict[str, set[str]] = defaultdict(set)
    for digest, application, counts in samples.values_list("digest", "application", "counts"):
        encoded[digest].append(counts)
        applications[digest].add(application)
    for digest, pattern in stored_patterns(encoded.keys()).items():
        each = _decode_many(b"[%s]" % b",".join(encoded.pop(digest)))
        yield Stored(Seen(pattern, sum_of(each), {digest}, applications[digest]), each)


def patterns_in(samples: QuerySet[PatternSample]) -> list[Seen]:
    return merged(stored.seen for stored in counts_in(samples))
