"""DynamoDB's ReplicationLatency, for the global tables outside sandboxes."""

from collections.abc import Iterator
from itertools import accumulate

from prometheus_client.core import HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from console.cluster.catalog.region_list import name_of
from console.cluster.catalog.tables import entries
from console.operate.replication import watching
from console.operate.replication.crossings import LATENCY_BOUNDS_S
from storeengine.operations.storage.stamps import membership_of

_BOUNDS = [*map(str, LATENCY_BOUNDS_S), "+Inf"]


class ReplicationCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        replicas = entries.in_sandbox(is_global=True, deleting=False)
        family = HistogramMetricFamily(
            "ringside_replication_latency_seconds",
            "ReplicationLatency: how long a write to a global table took to reach another Region.",
            labels=["table", "region", "receiving_region"],
        )
        links = watching.links()[1] if replicas else []
        for table in replicas:
            for peer in membership_of(table).peers:
                own = [link for link in links if (link.source, link.target) == (table.id, peer.table_id)]
                counts = (sum(link.latencies[place] for link in own) for place in range(len(_BOUNDS)))
                family.add_metric(
                    [table.name, name_of(table.region), name_of(peer.region)],
                    list(zip(_BOUNDS, accumulate(counts), strict=True)),
                    sum(link.seconds for link in own),
                )
        yield family
