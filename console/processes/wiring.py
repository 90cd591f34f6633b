"""A process's cluster client, with the features that watch its requests attached."""

from collections.abc import Callable, Mapping

from console.cluster.client.parts import PROBE_INTERVAL_S, ClusterClient
from console.common.notifications import Topic
from console.data.capacity.exchange import Exchange
from console.data.leaderless.recorder import ConflictRecorder
from console.operate.replication.crossings import Crossings
from console.operate.replication.publisher import FlowPublisher


def cluster_client(
    role: str,
    probe_interval_s: float = PROBE_INTERVAL_S,
    take_lags: Callable[[], Mapping[int, float]] = dict,
    crossings: Crossings | None = None,
) -> ClusterClient:
    conflicts = ConflictRecorder()
    cluster = ClusterClient(role, probe_interval_s, conflicts)
    exchange = Exchange(cluster.operations.throttler, lambda: cluster.catalog.tables)
    exchange.take_lags = take_lags
    flows = FlowPublisher(cluster.network.ledger, lambda: cluster.catalog.tables, crossings)
    cluster.loaders[Topic.WATCHERS] = flows.hear_watcher
    cluster.chores += [exchange.run, flows.run, conflicts.run]
    return cluster
