"""The patterns of a stretch of time, with what each would cost in a month."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from time import time

from django.db.models import QuerySet

from console.cluster.catalog.tables import entries
from console.designer.costs.price_list import current_prices
from console.traffic.log.models import PatternSample
from console.traffic.log.reading import counts_in
from console.traffic.model.costs import Peers, peer_classes, usd_of
from console.traffic.model.seen import Seen, merged
from storeengine.capacity.bill import MONTH_S
from storeengine.capacity.prices import Prices

DEFAULT_S = 3600


@dataclass(frozen=True, slots=True)
class Window:
    patterns: list[Seen]
    first_at: int
    last_at: int
    """The first and the last second that had a request, or 0."""
    prices: Prices
    classes: dict[str, str]
    calls: dict[str, Counter[int]]
    """By digest, and by the first second of each sample."""
    peers: Peers

    @classmethod
    def of(
        cls, samples: QuerySet[PatternSample], table: str | None = None, idle: Iterable[Seen] = ()
    ) -> "Window":
        """With `table`, its time is that of the table's traffic. `idle` are listed even without samples."""
        stored, calls = list(idle), {}
        for seen, each in counts_in(samples):
            stored.append(seen)
            calls[seen.id] = by_second = Counter[int]()
            for counts in each:
                by_second[counts.first_at] += counts.calls
        patterns = merged(stored)
        timed = [seen.counts for seen in of_table(patterns, table) if seen.counts.calls]
        first_at = min((counts.first_at for counts in timed), default=0)
        last_at = max((counts.last_at for counts in timed), default=0)
        return cls(patterns, first_at, last_at, current_prices(), table_classes(), calls, table_peers())

    @property
    def seconds(self) -> int:
        """From its first request to its last: an application that has stopped does not look ever cheaper."""
        return self.last_at - self.first_at + 1

    def usd(self, seen: Seen, table: str | None = None) -> float:
        return usd_of(seen.pattern.operation, seen.counts, self.prices, self.classes, table, self.peers)

    def usd_a_month(self, seen: Seen, table: str | None = None) -> float:
        return self.usd(seen, table) * MONTH_S / self.seconds


def of_table(patterns: Iterable[Seen], table: str | None) -> list[Seen]:
    return [seen for seen in patterns if table is None or table in seen.pattern.tables]


def recent_samples(seconds: int = DEFAULT_S, application: str | None = None) -> QuerySet[PatternSample]:
    samples = PatternSample.objects.filter(at__gte=time() - seconds)
    return samples if application is None else samples.filter(application=application)


def table_peers() -> Peers:
    return peer_classes(entries.load(is_global=True), entries.in_sandbox(is_global=True))


def table_classes() -> dict[str, str]:
    return {table.name: table.definition.table_class or "STANDARD" for table in entries.load(deleting=False)}
