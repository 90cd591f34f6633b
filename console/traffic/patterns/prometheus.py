"""The metrics that have a table and an operation for labels."""

from collections.abc import Iterator

from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from console.operate.monitoring.prometheus import latency_buckets
from console.traffic.log.models import OperationTotal
from console.traffic.log.totals import figures_of, tally_of

_LABELS = ("table", "operation")


class OperationsCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        calls = _counter("calls", "Requests that were answered.")
        errors = _counter("errors", "Requests that failed.", "code")
        throttles = _counter("throttles", "Requests that were throttled, or done only in part.")
        units = _counter(
            "units", "Capacity units, with those of indexes and of failed requests.", "direction"
        )
        durations = HistogramMetricFamily(
            "ringside_operation_duration_seconds", "How long requests took to answer.", labels=_LABELS
        )
        for total in OperationTotal.objects.order_by(*_LABELS):
            labels, tally = [total.table, total.operation], tally_of(total)
            calls.add_metric(labels, tally.requests)
            throttles.add_metric(labels, total.figures["throttles"])
            for family, kind in ((errors, "error"), (units, "units")):
                for label, amount in figures_of(total, kind).items():
                    family.add_metric([*labels, label], amount)
            durations.add_metric(labels, latency_buckets(tally), tally.seconds)
        yield from (calls, errors, throttles, units, durations)


def _counter(name: str, meaning: str, *labels: str) -> CounterMetricFamily:
    return CounterMetricFamily(f"ringside_operation_{name}", meaning, labels=[*_LABELS, *labels])
