"""The patterns of a stretch of time, with what each would cost in a month."""

from dataclasses import dataclass
from time import time

from django.db.models import QuerySet

from console.cluster.catalog.tables import entries
from console.designer.costs.price_list import current_prices
from console.traffic.log.models import PatternSample
from console.traffic.log.reading import patterns_in
from console.traffic.model.costs import usd_of
from console.traffic.model.seen import Seen
from storeengine.capacity.bill import MONTH_S
from storeengine.capacity.prices import Prices

DEFAULT_S = 3600


@dataclass(frozen=True, slots=True)
class Window:
    patterns: list[Seen]
    seconds: int
    """From its first request to its last."""
    prices: Prices
    classes: dict[str, str]

    @classmethod
    def of(cls, samples: QuerySet[PatternSample]) -> "Window":
        patterns = patterns_in(samples)
        first_at = min((seen.counts.first_at for seen in patterns), default=0)
        last_at = max((seen.counts.last_at for seen in patterns), default=0)
        return cls(patterns, last_at - first_at + 1, current_prices(), table_classes())

    def usd_a_month(self, seen: Seen, table: str | None = None) -> float:
        usd = usd_of(seen.pattern.operation, seen.counts, self.prices, self.classes, table)
        return usd * MONTH_S / self.seconds


def recent_samples(seconds: int = DEFAULT_S, application: str | None = None) -> QuerySet[PatternSample]:
    samples = PatternSample.objects.filter(at__gte=time() - seconds)
    return samples if application is None else samples.filter(application=application)


def table_classes() -> dict[str, str]:
    return {table.name: table.definition.table_class or "STANDARD" for table in entries.load(deleting=False)}
