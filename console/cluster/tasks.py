from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone

from console.cluster.models import Event, Fault, Node, Process
from console.common.jobs.declaring import job
from console.common.jobs.shutdown import worker_is_stopping
from console.common.launching import client as launcher
from console.common.launching.protocol import LauncherUnavailableError
from storeengine import sandboxes

HISTORY_AGE = timedelta(days=30)
HISTORY_ROWS = 10_000
SILENT_PROCESS_AGE = timedelta(hours=1)


def _has_spare_servers() -> bool:
    with suppress(LauncherUnavailableError):
        return bool(
            launcher.pids().keys() - set(Node.objects.filter(managed=True).values_list("name", flat=True))
        )
    return False


@job(every_s=3, when=_has_spare_servers)
def dismiss_servers() -> None:
    """Have the launcher stop and delete the servers of nodes that have left the ring."""
    from console.cluster.nodes import servers

    servers.dismiss_departed()


@job(every_s=300)
def sweep_snapshots() -> None:
    """Clear the nodes of what abandoned snapshots have staged there."""
    from console.cluster import runtime
    from storeengine.nodes.calls import SweepStaged

    runtime.run(lambda cluster: cluster.replicas.ask_all(SweepStaged()))


@job(every_s=30)
def reclaim_space() -> None:
    """Shorten the nodes' files where a third or more of them is empty."""
    from console.cluster.upkeep import reclaiming

    reclaiming.reclaim_space(worker_is_stopping)


@job(every_s=600)
def prune_history() -> None:
    """Keep events, ended faults and the rows of departed processes bounded."""
    now = timezone.now()
    _prune(Event.objects.all(), Q(at__lt=now - HISTORY_AGE))
    _prune(Fault.objects.filter(ends_at__lt=now, end_recorded=True), Q(ends_at__lt=now - HISTORY_AGE))
    Process.objects.filter(seen_at__lt=now - SILENT_PROCESS_AGE).delete()


def _prune(rows: QuerySet[Any], too_old: Q) -> None:
    """Sandboxes share an allowance of their own, so they push out nothing of the cluster's."""
    in_sandbox = Q(sandbox__isnull=False) & ~Q(sandbox=sandboxes.DEFAULT)
    for share in (rows.filter(in_sandbox), rows.exclude(in_sandbox)):
        newest = share.order_by("-id").values("id")[:HISTORY_ROWS]
        share.filter(too_old | ~Q(id__in=newest)).delete()
