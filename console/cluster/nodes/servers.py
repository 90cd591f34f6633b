"""Changes to the ring that need a PostgreSQL server: finding one before, and dismissing one after.

The control database decides which nodes there are, and the launcher follows it. A server that the ring
does not know, as when the console died while adding it, is dismissed like one that has left.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from console.cluster.health import surveys
from console.cluster.models import Node, RingChange
from console.cluster.nodes import outside
from console.cluster.ring import changes, wipes
from console.cluster.ring.layout import Layout
from console.cluster.ring.proposals import Proposal, plan
from console.common import waiting
from console.common.jobs.locks import exclusively
from console.common.launching import client as launcher
from console.common.launching.errors import LaunchError
from console.common.launching.protocol import LauncherUnavailableError
from storeengine.ring.plans import RingError

_LOCK = "servers"
_TURN_TIMEOUT_S = 45.0


def next_name() -> str:
    """A name that neither the ring nor the launcher has ever used."""
    number = int(changes.next_node_name().removeprefix("n"))
    with suppress(LauncherUnavailableError):
        number = max(number, *(int(name.removeprefix("n")) + 1 for name in launcher.used_names()))
    return f"n{number}"


def add(*, zone: str, weight: int, url: str = "", started_by: str) -> RingChange:
    """Add the PostgreSQL at `url` to the ring, or else a new one of the launcher's."""
    with _turn():
        proposal = Proposal(RingChange.Kind.ADD, next_name(), zone=zone, weight=weight, url=url)
        plan(Layout.read(), proposal)
        if url:
            outside.check(url)
        else:
            with _launching():
                proposal = replace(proposal, url=launcher.add_node(proposal.node, zone), managed=True)
        return changes.start(proposal, started_by)


def replace_disk(node: Node, *, url: str = "", force: bool = False, started_by: str) -> RingChange:
    """Refill a node on the PostgreSQL at `url`, or else at its own address with an empty disk."""
    with _turn():
        proposal = Proposal(RingChange.Kind.REPLACE, node.name, url=url)
        # Otherwise its database must be empty already, and there is nothing left to lose.
        gives_up_disk = node.managed or url not in ("", node.url)
        if gives_up_disk and force:
            # One that is down may be gone for good, and its ranges cannot be rebuilt until it is replaced.
            if not _is_down(node):
                changes.check_disk_loss(node.name)
        elif gives_up_disk:
            wipes.check(node)
        if url:
            outside.check(url, replacing=node)
        elif node.managed:
            with _launching():
                launcher.renew_node(node.name)
            return _adoption(node)
        return changes.start(proposal, started_by)


def dismiss_departed() -> None:
    """Have the launcher stop and delete every server that is no node of the ring."""
    with exclusively(_LOCK) as is_mine, suppress(LauncherUnavailableError):
        # Without a ring, this is not the control database that those servers belong to.
        if is_mine and Node.objects.exists():
            kept = Node.objects.filter(managed=True).values_list("name", flat=True)
            for name in launcher.pids().keys() - set(kept):
                launcher.remove_node(name)


def _is_down(node: Node) -> bool:
    report = surveys.recent() or {"nodes": []}
    return any(one["name"] == node.name and one["state"] == "down" for one in report["nodes"])


def _adoption(node: Node) -> RingChange:
    """The engine loop takes in a managed node's empty disk by itself, so starting that here would race it."""
    refills = RingChange.objects.filter(kind=RingChange.Kind.REPLACE, node=node.name, id__gt=node.generation)
    if refill := waiting.until(refills.first, _TURN_TIMEOUT_S):
        return refill
    raise RingError(f"{node.name} now has an empty disk, but the engine process has yet to refill it.")


@contextmanager
def _turn() -> Iterator[None]:
    """Keep a name from being given twice, and a new server from being dismissed before it is recorded."""
    with exclusively(_LOCK, wait_s=_TURN_TIMEOUT_S) as is_mine:
        if not is_mine:
            raise RingError("Another node is being added or replaced. Try again.")
        yield


@contextmanager
def _launching() -> Iterator[None]:
    try:
        yield
    except LauncherUnavailableError as error:
        raise RingError(f"{error} Give the URL of a PostgreSQL.") from error
    except LaunchError as error:
        raise RingError(str(error)) from error
