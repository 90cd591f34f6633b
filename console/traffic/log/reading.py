"""The current sandbox's patterns, from its samples."""

from collections import defaultdict
from collections.abc import Collection

import msgspec
from django.db.models import QuerySet

from console.traffic.log.models import PatternSample, StoredPattern
from console.traffic.model.counts import Counts
from console.traffic.model.patterns import Pattern
from console.traffic.model.seen import Seen, merged

decode_counts = msgspec.json.Decoder(Counts).decode
_decode_pattern = msgspec.json.Decoder(Pattern).decode


def stored_patterns(digests: Collection[str]) -> dict[str, Pattern]:
    rows = StoredPattern.objects.filter(digest__in=digests).values_list("digest", "pattern")
    return {digest: _decode_pattern(pattern) for digest, pattern in rows}


def patterns_in(samples: QuerySet[PatternSample]) -> list[Seen]:
    counts: defaultdict[str, Counts] = defaultdict(Counts)
    applications: defaultdict[str, set[str]] = defaultdict(set)
    for digest, application, encoded in samples.values_list("digest", "application", "counts"):
        counts[digest].add(decode_counts(encoded))
        applications[digest].add(application)
    return merged(
        Seen(pattern, counts[digest], {digest}, applications[digest])
        for digest, pattern in stored_patterns(counts.keys()).items()
    )
