"""Ending faults early. The launcher is always told first, as it may be holding the control database down."""

from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

from django.db import InterfaceError, OperationalError, connection, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from console.cluster import events
from console.cluster.client.link_faults import healed_at
from console.cluster.fault_kinds import SANDBOX_KINDS, Family, kinds_of
from console.cluster.faults.standing import wait_until_dropped
from console.cluster.models import Fault, Node
from console.common import waiting
from console.common.clock import SET_BACK_S
from console.common.database import drop_dead_connection
from console.common.launching import client as launcher
from console.common.launching.errors import LaunchError
from console.common.launching.protocol import LauncherUnavailableError
from console.common.notifications import Topic, notify

PATIENCE_S = 30.0
"""How long the control database may take to return."""

_POLL_S = 0.1


def end(fault: Fault) -> None:
    """End a fault, and return once it no longer acts. One that is over is left alone."""
    _end(lambda: launcher.end_fault(fault.id), Fault.objects.filter(id=fault.id), PATIENCE_S)


def end_owned(owner: str) -> None:
    _end(lambda: launcher.end_owned_faults(owner), Fault.objects.filter(owner=owner), PATIENCE_S)


def end_all(patience_s: float = PATIENCE_S) -> None:
    _end(launcher.heal, Fault.objects.all(), patience_s)


def end_felt() -> None:
    """End all but other sandboxes' own."""
    _end(launcher.heal, Fault.felt(), PATIENCE_S)


def end_own() -> None:
    """End only the current sandbox's own, of which the launcher knows nothing."""
    _end(lambda: None, Fault.felt().filter(kind__in=SANDBOX_KINDS), PATIENCE_S)


def wait_for_control_database(patience_s: float = PATIENCE_S) -> None:
    """Raises Django's error for an outage if it does not return in time."""

    def connect() -> None:
        drop_dead_connection()
        connection.ensure_connection()

    waiting.retry(connect, (InterfaceError, OperationalError), patience_s, every_s=_POLL_S)


@transaction.atomic
def record_ends() -> None:
    """Announce each fault that has ended, once."""
    now = timezone.now()
    # A spent latency fault still holds requests. Its last hit has brought its end forward.
    is_spent = Q(remaining=0) & ~Q(kind="latency")
    # A fault from before the clock was set back would last that much longer.
    ahead = now + timedelta(seconds=SET_BACK_S)
    is_over = Q(ends_at__lte=now) | Q(started_at__lte=healed_at()) | is_spent | Q(started_at__gt=ahead)
    # Its nodes have all left the ring. A fault on a zone's links also acts on nodes that came later.
    is_moot = ~Q(nodes_hit=[]) & ~Q(nodes_hit__overlap=Node.objects.values("name"))
    is_over |= is_moot & ~Q(kind__in=kinds_of(Family.NETWORK), zone__in=Node.objects.values("zone"))
    is_over |= Q(kind="cut") & ~Q(settings__from_zone__in=[*Node.objects.values_list("zone", flat=True)])
    # Nobody waits for a lock here: its holder may be an engine that a fault has frozen.
    for fault in Fault.objects.select_for_update(skip_locked=True).filter(is_over, end_recorded=False):
        if fault.remaining == 0 or fault.ends_at > now:
            with suppress(LaunchError):
                launcher.end_fault(fault.id)
        fault.started_at, fault.ends_at = min(fault.started_at, now), min(fault.ends_at, now)
        fault.end_recorded = True
        fault.save(update_fields=["started_at", "ends_at", "end_recorded"])
        sandbox = None if fault.is_shared else fault.sandbox
        events.record("fault", f"The {fault} ended.", nodes=fault.nodes_hit, sandbox=sandbox)
        notify(Topic.FAULTS)


def _end(tell_launcher: Callable[[], None], faults: QuerySet[Fault], patience_s: float) -> None:
    # Without a launcher, nothing is holding a process down.
    with suppress(LauncherUnavailableError):
        tell_launcher()
    wait_for_control_database(patience_s)
    now = timezone.now()
    ids = list(faults.filter(ends_at__gt=now).values_list("id", flat=True))
    if ids:
        Fault.objects.filter(id__in=ids, ends_at__gt=now).update(ends_at=now)
        notify(Topic.FAULTS)
    record_ends()
    wait_until_dropped(ids)
