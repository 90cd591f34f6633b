"""Refuses the faults that could destroy the last copy of a user's data."""

import time
from collections.abc import Callable, Collection
from functools import partial

from django.db import connection

from console.cluster.models import Fault, Node
from console.cluster.ring import wipes
from storeengine.ring.plans import RingError

_CHECKS: dict[str, Callable[..., None]] = {
    "wipe": wipes.check,
    "corrupt": wipes.check,
    "roll-back": partial(wipes.check, is_later=True),
    "crash": wipes.check_crash,
    "flap": wipes.check_crash,
}

# Replicas differ while a write is on its way, and that alone should not refuse a fault.
_LOOKS = 3
_BETWEEN_LOOKS_S = 0.1


def take_turn(fault: Fault) -> None:
    """Keep other destructive faults out until this transaction ends. Each would count on the other's copy."""
    if fault.kind in _CHECKS and fault.nodes_hit:
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(hashtextextended('wipe', 0))")


def risk_of(fault: Fault, expendable: Collection[str]) -> str | None:
    """A sentence on what the fault could destroy, apart from the tables named in `expendable`."""
    if fault.kind not in _CHECKS or not fault.nodes_hit:
        return None
    nodes = Node.objects.filter(name__in=fault.nodes_hit)
    risk = None
    for look in range(_LOOKS):
        time.sleep(_BETWEEN_LOOKS_S if look else 0)
        try:
            _CHECKS[fault.kind](*nodes, expendable=expendable)
        except RingError as error:
            risk = str(error)
        else:
            return None
    return risk
