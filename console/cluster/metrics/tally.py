"""What happened in a stretch of time. Tallies add up exactly, over time and over processes.

Latencies are counted in buckets that each span an eighth of a doubling, so a percentile is within 4.5% of the
true one however many tallies were merged. Bucket numbers are a stored format.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

_BUCKETS_PER_DOUBLING = 8


@dataclass(slots=True)
class Tally:
    requests: int = 0
    client_errors: int = 0
    server_errors: int = 0
    # Bucket n starts at 2 ** (n / 8) microseconds.
    latencies: defaultdict[int, int] = field(default_factory=lambda: defaultdict(int))
    put_off: int = 0
    """Throttled, met by a conflict, or done only in part. None of these is among the server errors."""

    def count(self, status: int, seconds: float, is_put_off: bool = False) -> None:
        self.requests += 1
        self.put_off += is_put_off
        if status >= 500:
            self.server_errors += 1
        elif status >= 400:
            self.client_errors += 1
        self.latencies[bucket_of(seconds)] += 1

    def add(self, other: "Tally") -> None:
        self.merge(other.requests, other.client_errors, other.server_errors, other.latencies.items())
        self.put_off += other.put_off

    def merge(
        self, requests: int, client_errors: int, server_errors: int, latencies: Iterable[tuple[int, int]]
    ) -> None:
        self.requests += requests
        self.client_errors += client_errors
        self.server_errors += server_errors
        for bucket, count in latencies:
            self.latencies[bucket] += count

    @property
    def unserved(self) -> int:
        return self.server_errors + self.put_off

    @property
    def seconds(self) -> float:
        """All latencies together, each taken as the middle of its bucket."""
        return sum(_middle_us(bucket) * count for bucket, count in self.latencies.items()) / 1e6

    def faster_than(self, power: int) -> int:
        """How many requests took less than 2 ** `power` microseconds."""
        end = power * _BUCKETS_PER_DOUBLING
        return sum(count for bucket, count in self.latencies.items() if bucket < end)

    def percentile_ms(self, percent: int) -> float | None:
        """The latency that this share of requests did not exceed, or None if there were none."""
        seen = 0
        for bucket in sorted(self.latencies):
            seen += self.latencies[bucket]
            if seen * 100 >= self.requests * percent:
                return round(_middle_us(bucket) / 1000, 4)
        return None


def bucket_of(seconds: float) -> int:
    return int(math.log2(seconds * 1e6) * _BUCKETS_PER_DOUBLING) if seconds > 1e-6 else 0


def _middle_us(bucket: int) -> float:
    return math.exp2((bucket + 0.5) / _BUCKETS_PER_DOUBLING)
