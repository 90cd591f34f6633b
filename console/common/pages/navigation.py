"""The side bar and its tabs. A page is one line here; the pages below its address come with it."""

from dataclasses import dataclass
from typing import NamedTuple

from django.http import HttpRequest
from django.urls import reverse
from django.utils.functional import SimpleLazyObject

from console.common.pages.abilities import may_open

# Group, then an entry's label and icon, then the view and label of each of its tabs.
SIDE_BAR = {
    "Observe": {
        ("Cluster", "cluster"): {
            "cluster:overview": "Overview",
            "cluster:nodes": "Nodes",
            "cluster:ranges": "Ranges",
        },
        ("Traffic", "traffic"): {
            "patterns:list": "Patterns",
            "requests:list": "Requests",
            "recordings:list": "Recordings",
        },
        ("Replication", "replication"): {
            "replication:page": "Replication",
            "replication:regions": "Regions",
            "replication:inspector": "Key inspector",
            "leaderless:conflicts": "Conflicts",
            "scrub:list": "Scrubs",
        },
    },
    "Break": {
        ("Faults", "crash"): {"cluster:faults": "Faults"},
        ("Shakes", "shake"): {"shakes:list": "Shakes"},
        ("Drills", "play"): {
            "drills:list": "Drills",
            "drills:runs": "Runs",
            "drills:compare": "Compare runs",
            "schedules:list": "Schedules",
        },
        ("Experiments", "flask"): {"experiments:list": "Experiments"},
    },
    "Store": {
        ("Tables", "table"): {
            "tables:list": "Tables",
            "sequences:list": "Sequences",
            "transfers:list": "Import and export",
            "bulk:list": "Bulk edits",
            "backups:list": "Backups",
        },
        ("Queues", "queue"): {"queues:list": "Queues", "triggers:list": "Triggers"},
        ("Sandboxes", "sandbox"): {"sandboxes:list": "Sandboxes"},
    },
    "Build": {
        ("Designer", "design"): {"designs:list": "Designer"},
        ("Costs", "cost"): {
            "costs:calculator": "Calculator",
            "costs:elasticity": "Elasticity",
            "costs:prices": "Prices",
        },
        ("Connect", "terminal"): {"connect": "Connect", "rest:reference": "REST API"},
    },
    "Manage": {
        ("Access", "shield"): {
            "accounts:users": "Users",
            "accounts:keys": "AWS keys",
            "audit:list": "Audit",
            "accounts:account": "Account",
        },
    },
}


class Tab(NamedTuple):
    url: str
    label: str


@dataclass(frozen=True, slots=True)
class Entry:
    group: str
    label: str
    icon: str
    tabs: list[Tab]


class Navigation:
    """The entries that a user may open, and the entry and tab that the request is at or below."""

    def __init__(self, request: HttpRequest) -> None:
        self.entries = [
            Entry(group, label, icon, allowed)
            for group, entries in SIDE_BAR.items()
            for (label, icon), tabs in entries.items()
            if (allowed := _allowed(request, tabs))
        ]
        places = [(entry, tab) for entry in self.entries for tab in entry.tabs]
        above = (place for place in places if request.path.startswith(place[1].url))
        self.entry, self.tab = max(above, key=lambda place: len(place[1].url))
        self.is_below_tab = request.path != self.tab.url


def _allowed(request: HttpRequest, labels: dict[str, str]) -> list[Tab]:
    tabs = (Tab(reverse(view_name), label) for view_name, label in labels.items())
    return [tab for tab in tabs if may_open(request, tab.url)]


def navigation(request: HttpRequest) -> dict[str, object]:
    """`nav` is worked out on use, so pages outside the frame need no database."""
    return {"nav": SimpleLazyObject(lambda: Navigation(request))}
