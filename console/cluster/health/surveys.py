"""The cluster's health, for views. `console.cluster.health.report` gives the shape."""

import asyncio
import time

from console.cluster import runtime
from console.cluster.client.parts import ClusterClient
from console.cluster.control import presence
from console.cluster.health import verdict
from console.cluster.health.report import describe
from console.cluster.models import HealthReport
from console.common.launching import client as launcher
from console.common.launching.protocol import LauncherUnavailableError
from storeengine.items.types import Document
from storeengine.leader import health

_STALE_REPORT_S = 10


def survey() -> Document:
    """Ask the nodes now. A node that is silent costs the probe's timeout."""

    async def ask(cluster: ClusterClient) -> tuple[health.ClusterHealth, dict[str, int]]:
        hints = cluster.versions.hint_counts(cluster.catalog.tables)
        return await asyncio.gather(health.survey(cluster.topology, cluster.links), hints)

    # Losses take seconds to show, so they are the engine's.
    losses = {node["name"]: node.get("lost_calls", 0) for node in (recent() or {}).get("nodes", ())}
    return _judged(describe(runtime.zones(), *runtime.run(ask), losses))


def latest() -> Document | None:
    """The engine loop's last report, which is as old as its `observed_at`."""
    report = HealthReport.objects.first()
    return _judged(report.document) if report else None


def recent() -> Document | None:
    """The last report, unless it is too old to say anything."""
    report = latest()
    return report if report and time.time() - report["observed_at"] <= _STALE_REPORT_S else None


def _judged(report: Document) -> Document:
    """The processes are counted now, as an engine cannot report its own death."""
    report = {**report, "processes": presence.count_by_role(), "lost_ranges": verdict.lost_ranges(report)}
    return report | verdict.judge(report)


def pids() -> dict[str, int | None]:
    """The postmaster of each node that the launcher runs."""
    try:
        return launcher.pids()
    except LauncherUnavailableError:
        return {}
