"""Which faults are in force, and whether every process knows."""

from collections.abc import Callable, Collection
from datetime import timedelta

from django.db.models import QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from console.cluster.client.link_faults import HEARTBEAT_S, healed_at
from console.cluster.models import Fault, Process
from console.common import waiting
from console.common.notifications import Topic, notify

# A process that has missed this much of its heartbeat is taken for dead, and not waited for.
_SILENCE = timedelta(seconds=2 * HEARTBEAT_S)
_POLL_S = 0.01
# One that beats but never catches up must not hold a request for as long as a fault may last.
_PATIENCE_S = 30.0


def in_force(*, everywhere: bool = False) -> QuerySet[Fault]:
    """Other sandboxes' own faults count only `everywhere`."""
    faults = Fault.objects.all() if everywhere else Fault.felt()
    # One that has ended stays so, even if the clock is set back.
    unended = faults.filter(end_recorded=False).exclude(remaining=0)
    return unended.filter(ends_at__gt=timezone.now(), started_at__gt=healed_at())


def is_in_force(fault: Fault) -> bool:
    """Like `in_force`, but needs no database: this may be the fault that took it down."""
    is_unended = not fault.end_recorded and fault.remaining != 0
    return is_unended and fault.ends_at > timezone.now() and fault.started_at > healed_at()


def wait_until_loaded(fault: Fault) -> None:
    behind = _live_processes().exclude(link_faults__contains=[fault.id])
    _wait_while(lambda: behind.exists() and in_force().filter(id=fault.id).exists())


def wait_until_dropped(fault_ids: Collection[int]) -> None:
    _wait_while(_live_processes().filter(link_faults__overlap=list(fault_ids)).exists)


def wait_for_reload() -> None:
    """Until every process has loaded what is committed now. The first load to end may have begun before."""
    for _ in range(2):
        asked_at = Process.objects.annotate(now=Now()).values_list("now", flat=True).first()
        if asked_at is not None:
            notify(Topic.FAULTS)
            _wait_while(_live_processes().filter(seen_at__lte=asked_at).exists)


def _live_processes() -> QuerySet[Process]:
    return Process.objects.filter(seen_at__gt=Now() - _SILENCE)


def _wait_while(is_behind: Callable[[], bool]) -> None:
    """Each process either reloads its faults or falls silent."""
    waiting.until(lambda: not is_behind(), _PATIENCE_S, every_s=_POLL_S)
