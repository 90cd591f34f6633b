"""Waits for the cluster to be well. A run may itself have taken the control database down."""

from collections.abc import Callable
from typing import TypeVar

from django.db import InterfaceError, OperationalError, connection

from console.cluster.health import surveys, verdict
from console.common import waiting
from storeengine.errors import UnavailableError

T = TypeVar("T")

OUTAGE_ERRORS = (InterfaceError, OperationalError, UnavailableError)

_OUTAGE_S = 60
_POLL_S = 0.25
_SILENT_ENGINE_S = 5


def persistently(work: Callable[[], T]) -> T:
    """Repeat `work` through an outage of the control database, each time on a new connection."""
    return waiting.retry(work, OUTAGE_ERRORS, _OUTAGE_S, every_s=_POLL_S, give_up=lambda: connection.close())


def wait_until_healthy(timeout_s: float, give_up: waiting.GiveUp = None, *, settled: bool = False) -> str:
    """What is still wrong when the time is up, or nothing. `settled` also wants every hint delivered."""
    for _ in waiting.tries(timeout_s, every_s=_POLL_S, give_up=give_up):
        if not (ailment := persistently(lambda: _ailment(settled))):
            break
    return ailment


def _ailment(settled: bool) -> str:
    now, engine = surveys.survey(), surveys.latest()
    if engine is None or now["observed_at"] - engine["observed_at"] > _SILENT_ENGINE_S:
        return "The engine is not reporting."
    if dead := [role for role, count in now["processes"].items() if not count]:
        return verdict.WITHOUT[dead[0]]
    if unwell := [f"{node['name']} is {node['state']}" for node in now["nodes"] if node["state"] != "live"]:
        return f"{', '.join(unwell)}."
    if now["unavailable"] or now["under_replicated"]:
        return f"Ranges unavailable: {now['unavailable']}; under-replicated: {now['under_replicated']}."
    if now["changes"]:
        return "Ranges are moving."
    return f"Hints not delivered: {now['hints']}." if settled and now["hints"] else ""
