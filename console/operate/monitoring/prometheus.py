"""The whole cluster's metrics, read from the control database. A scrape asks no node and no `api` process."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version

from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    InfoMetricFamily,
    Metric,
)
from prometheus_client.registry import Collector

from console.cluster import faults
from console.cluster.control import presence
from console.cluster.health import surveys
from console.cluster.metrics.models import Total
from console.cluster.metrics.tally import Tally
from storeengine.items.types import Document
from storeengine.leader.health import RangeState

_NODE_STATES = ("live", "suspect", "down", "joining", "leaving")
# Powers of two in microseconds, from 0.25 ms to 17 s. Stored buckets end at these, so counts are exact.
_LATENCY_DOUBLINGS = range(8, 25)


class ClusterCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        yield InfoMetricFamily(
            "ringside_build", "The release that answered.", {"version": version("ringside")}
        )
        yield from _requests(list(Total.objects.all()))
        yield _gauges("ringside_processes", "Processes that run.", "role", presence.count_by_role())
        yield GaugeMetricFamily("ringside_faults", "Faults in force.", len(faults.in_force(everywhere=True)))
        if report := surveys.latest():
            yield from _ring(report)
            yield from _nodes(report["nodes"])


def _requests(totals: Sequence[Total]) -> Iterator[Metric]:
    requests = CounterMetricFamily(
        "ringside_requests", "Requests that an api process answered.", labels=["process", "outcome"]
    )
    durations = HistogramMetricFamily(
        "ringside_request_duration_seconds", "How long an api process took to answer.", labels=["process"]
    )
    for total in totals:
        process, tally = total.recorder.hex[:8], total.tally
        requests.add_metric([process, "ok"], tally.requests - tally.client_errors - tally.server_errors)
        requests.add_metric([process, "client_error"], tally.client_errors)
        requests.add_metric([process, "server_error"], tally.server_errors)
        durations.add_metric([process], latency_buckets(tally), tally.seconds)
    yield from (requests, durations)


def latency_buckets(tally: Tally) -> list[tuple[str, float]]:
    bounded = ((str(2**power / 1e6), tally.faster_than(power)) for power in _LATENCY_DOUBLINGS)
    return [*bounded, ("+Inf", tally.requests)]


def _ring(report: Document) -> Iterator[Metric]:
    yield GaugeMetricFamily(
        "ringside_report_age_seconds",
        "The age of the engine's report, on which the figures of ranges, zones and nodes rest.",
        max(time.time() - report["observed_at"], 0),
    )
    states = Counter(one["state"] for one in report["ranges"])
    by_state = {state.value: states[state.value] for state in RangeState}
    yield _gauges("ringside_ranges", "Ranges in each state.", "state", by_state)
    yield CounterMetricFamily(
        "ringside_epochs",
        "Epochs of all ranges together. Each change of leader adds at least one.",
        sum(one["epoch"] for one in report["ranges"]),
    )
    works = {zone["name"]: zone["works"] for zone in report["zones"]}
    yield _gauges("ringside_zone_working", "Whether requests can be served from a zone.", "zone", works)
    yield GaugeMetricFamily("ringside_ring_changes", "Changes of the ring under way.", len(report["changes"]))


def _nodes(nodes: Sequence[Document]) -> Iterator[Metric]:
    states = GaugeMetricFamily(
        "ringside_node_state", "1 for the state that a node is in.", labels=["node", "zone", "state"]
    )
    for node in nodes:
        for state in _NODE_STATES:
            states.add_metric([node["name"], node["zone"], state], node["state"] == state)
    yield states
    for member, meaning in (
        ("leads", "Ranges that a node leads."),
        ("replicas", "Ranges that a node holds."),
        ("lag_entries", "Log entries that a node lacks, over all of its ranges."),
        ("hints", "Undelivered hints on a node."),
    ):
        family = GaugeMetricFamily(f"ringside_node_{member}", meaning, labels=["node", "zone"])
        for node in nodes:
            if node[member] is not None:
                family.add_metric([node["name"], node["zone"]], node[member])
        yield family


def _gauges(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(name, meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
