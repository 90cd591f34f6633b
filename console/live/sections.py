"""The live state's sections, which pages embed and the websocket sends. Times are Unix seconds."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from console.cluster import faults, health
from console.cluster.models import Event
from console.demo import switch
from console.metrics.series import series
from console.notifications import Topic
from console.replication import watching

MAX_EVENTS = 100
WINDOWS_S = {60: "1 min", 300: "5 min", 900: "15 min", 3600: "1 hour"}
DEFAULT_WINDOW_S = 300


@dataclass(frozen=True, eq=False)
class Section:
    name: str
    topic: Topic
    read: Callable[[], Any]
    is_on_demand: bool = False
    """Made only while it is read. So it is sent only to those who name it, and read again unannounced."""


def recent_events(**filters: Any) -> list[dict[str, Any]]:
    """The newest first."""
    rows = Event.objects.filter(**filters).values("id", "at", "kind", "level", "message", "nodes", "ranges")
    return [{**row, "at": row["at"].timestamp()} for row in rows[:MAX_EVENTS]]


def _faults_in_force() -> list[dict[str, Any]]:
    plain = "id", "kind", "node", "zone", "started_by", "owner"
    return [
        {name: getattr(fault, name) for name in plain}
        | {"description": str(fault), "ends_at": fault.ends_at.timestamp()}
        for fault in faults.in_force().order_by("id")
    ]


HEALTH = Section("health", Topic.HEALTH, health.latest)
FAULTS = Section("faults", Topic.FAULTS, _faults_in_force)
EVENTS = Section("events", Topic.EVENTS, recent_events)
DEMO = Section("demo", Topic.DEMO, switch.state)
FLOWS = Section("flows", Topic.FLOWS, watching.latest, is_on_demand=True)
METRICS = {window_s: Section("metrics", Topic.METRICS, partial(series, window_s)) for window_s in WINDOWS_S}


def parse_window(text: str | None) -> int:
    """Raises ValueError unless `text` is absent or one of the charts' windows."""
    if text is None:
        return DEFAULT_WINDOW_S
    choices = [str(window_s) for window_s in WINDOWS_S]
    if text not in choices:
        raise ValueError(f"window must be one of {', '.join(choices)} (seconds).")
    return int(text)


def parse_sections(names: str | None, window_s: int) -> list[Section]:
    """The sections in a comma-separated list, or the usual ones. Raises ValueError for a wrong name."""
    known = {section.name: section for section in (HEALTH, FAULTS, EVENTS, DEMO, METRICS[window_s], FLOWS)}
    if names is None:
        return [section for section in known.values() if not section.is_on_demand]
    wanted = set(names.split(","))
    if not wanted <= known.keys():
        raise ValueError(f"sections must be among {', '.join(known)}.")
    return [section for name, section in known.items() if name in wanted]
