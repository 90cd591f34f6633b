"""The switch that makes a sandbox's eventually consistent reads old."""

from console.cluster.catalog.sandboxes.models import Sandbox
from console.cluster.faults.standing import wait_for_reload


def set_stale(sandbox: Sandbox, stale_ms: int) -> None:
    """Returns once every process acts on it. Processes load it with their faults."""
    if stale_ms != sandbox.stale_ms:
        sandbox.stale_ms = stale_ms
        Sandbox.objects.filter(pk=sandbox.pk).update(stale_ms=stale_ms)
        wait_for_reload()


def begin_past_again(sandbox: Sandbox) -> None:
    """After a reset. Returns once stale reads show what it brought back."""
    if sandbox.stale_ms:
        wait_for_reload()
