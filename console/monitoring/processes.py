"""Which `api` and `engine` processes run, on any machine."""

from collections import Counter
from datetime import timedelta

from django.db.models.functions import Now

from console.cluster.link_faults import HEARTBEAT_S
from console.cluster.models import Process

_SILENCE = timedelta(seconds=5 * HEARTBEAT_S)


def count_by_role() -> dict[str, int]:
    heard = Counter(Process.objects.filter(seen_at__gt=Now() - _SILENCE).values_list("role", flat=True))
    return {role: heard[role] for role in ("api", "engine")}
