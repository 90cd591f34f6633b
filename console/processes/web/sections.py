"""The sections of the live state, from the features that provide them."""

from functools import partial
from typing import Any

from console.cluster import events, faults
from console.cluster.health import surveys
from console.cluster.metrics.series import series
from console.common.live_sections import WINDOWS_S, Section
from console.common.notifications import Topic
from console.lab.demo import switch
from console.operate.replication import watching


def _faults_in_force() -> list[dict[str, Any]]:
    plain = "id", "kind", "node", "zone", "started_by", "owner"
    return [
        {name: getattr(fault, name) for name in plain}
        | {"description": str(fault), "ends_at": fault.ends_at.timestamp()}
        | {"region": fault.settings.get("region")}
        for fault in faults.in_force().order_by("id")
    ]


HEALTH = Section("health", Topic.HEALTH, surveys.latest)
FAULTS = Section("faults", Topic.FAULTS, _faults_in_force, is_per_sandbox=True)
DEMO = Section("demo", Topic.DEMO, switch.state)
FLOWS = Section(
    "flows", Topic.FLOWS, watching.latest, is_on_demand=True, is_per_sandbox=True, is_per_region=True
)
METRICS = {
    window_s: Section("metrics", Topic.METRICS, partial(series, window_s), is_per_sandbox=True)
    for window_s in WINDOWS_S
}


def all_sections(window_s: int) -> list[Section]:
    return [HEALTH, FAULTS, events.SECTION, DEMO, METRICS[window_s], FLOWS]
