"""The switch that makes a sandbox's eventually consistent reads old."""

from console.cluster import runtime
from console.cluster.catalog.sandboxes.models import Sandbox
from console.cluster.client.parts import ClusterClient
from console.cluster.faults.standing import wait_for_reload


def set_stale(sandbox: Sandbox, stale_ms: int) -> None:
    """Returns once every process acts on it. Processes load it with their faults."""
    if stale_ms != sandbox.stale_ms:
        sandbox.stale_ms = stale_ms
        Sandbox.objects.filter(pk=sandbox.pk).update(stale_ms=stale_ms)
        wait_for_reload()


def begin_past_again(sandbox: Sandbox) -> None:
    """After a reset. Returns once stale reads show what it brought back.

    So do those from a lagging replica, which would go on serving a process that still knows the old tables.
    """
    if sandbox.stale_ms or runtime.run(_has_link_faults):
        wait_for_reload()


async def _has_link_faults(cluster: ClusterClient) -> bool:
    return bool(cluster.faults.on_links())
