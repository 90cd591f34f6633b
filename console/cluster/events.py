"""The feed of what the cluster's processes did and saw."""

from collections.abc import Iterable
from typing import Any

from console.cluster.models import Event
from console.common.live_sections import Section
from console.common.notifications import Topic, notify
from storeengine import regions, sandboxes

MAX_EVENTS = 100
_SANDBOX_KINDS = ("table", "queue")


def record(
    kind: str,
    message: str,
    *,
    level: str = Event.Level.INFO,
    nodes: Iterable[str] = (),
    ranges: Iterable[int] = (),
    sandbox: int | None = None,
) -> None:
    """An event of a table or a queue is the current sandbox's. Any other is everyone's, unless you say.

    One that is not of the home Region says where it happened.
    """
    if sandbox is None and kind in _SANDBOX_KINDS:
        sandbox = sandboxes.current()
    if kind in _SANDBOX_KINDS and regions.current() not in message:
        message = f"In {regions.current()}: {message}"
    Event.objects.create(
        sandbox=sandbox, kind=kind, message=message, level=level, nodes=list(nodes), ranges=list(ranges)
    )
    notify(Topic.EVENTS)


def recent(**filters: Any) -> list[dict[str, Any]]:
    """The newest first."""
    rows = Event.visible().filter(**filters).values("id", "at", "kind", "level", "message", "nodes", "ranges")
    return [{**row, "at": row["at"].timestamp()} for row in rows[:MAX_EVENTS]]


SECTION = Section("events", Topic.EVENTS, recent, is_per_sandbox=True)
