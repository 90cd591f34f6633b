"""What a fault would do to the ring, worked out before it is set."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from console.cluster.catalog import region_list
from console.cluster.catalog.tables import entries
from console.cluster.control.ring_records import load_ring
from console.cluster.fault_kinds import Family
from console.cluster.faults import guard, reach
from console.cluster.faults.bodies import validate
from console.cluster.faults.drafts import draft
from console.cluster.faults.standing import in_force
from console.cluster.health import surveys
from console.cluster.models import Fault, Node
from storeengine.items.types import Document

_WITHOUT = {
    "api": "With the api process stopped, no DynamoDB or SQS client will be served.",
    "engine": "With the engine stopped, no failed leader will be replaced.",
    "worker": "With the worker stopped, expiry, backups, drills and other jobs will wait.",
    "control": "With the control database stopped, the console will not work.",
}
_MAX_NAMED = 5
# For global tables with eventual consistency, and for strong ones.
_ON_REPLICAS = {
    "isolate": (
        "Writes to {tables} will wait on both sides. If both write an item, one side's writes will be lost.",
        "In {region}, writes and consistent reads of {tables} will fail.",
    ),
    "outage": (
        "Writes to {tables} that have not left {region} will be stranded there.",
        "Other Regions will serve {tables} for as long as two of its three reach each other.",
    ),
    "region-lag": (
        "Writes to {tables} will reach and leave {region} late.",
        "In {region}, writes and consistent reads of {tables} will be slow.",
    ),
}


def preview(body: Mapping[str, Any], expendable: Collection[str] = ()) -> Document:
    """Counts the faults in force, and the nodes that are down for any other reason. Sets nothing."""
    fault = draft(validate(body))
    _, routes = load_ring()
    zone_of = {node.member: node.zone for node in Node.objects.all()}
    standing = [*_bodies(in_force()), *_outages()]
    acting = [*standing, *_bodies([fault])]
    before = reach.outlook(routes, zone_of, standing)
    after = reach.outlook(routes, zone_of, acting)
    return {
        "description": str(fault),
        "nodes_hit": fault.nodes_hit,
        "ranges_without_quorum": sorted(after.without_quorum),
        "ranges_already_without_quorum": sorted(before.without_quorum),
        "ranges_losing_leader": sorted(after.without_leader - before.without_leader),
        "ranges_stalled": sorted(after.stalled),
        "remarks": _remarks(fault, acting),
        "data_at_risk": guard.risk_of(fault, expendable),
    }


def _remarks(fault: Fault, acting: list[Document]) -> list[str]:
    stopped = {one.get("process") for one in acting}
    remarks = [words for role, words in _WITHOUT.items() if role in stopped]
    if fault.kind == "roll-back":
        remarks.append(f"{fault.node} will serve until its roll-back ends, and then restart.")
    if fault.family is Family.REGION:
        remarks += _on_region(fault.kind, fault.settings["region"])
    return remarks


def _on_region(kind: str, region: str) -> list[str]:
    remarks = [f"Every DynamoDB and SQS request to {region} will get 503."] if kind == "outage" else []
    replicas = [
        (table.name, membership.is_strong)
        for table in entries.in_sandbox()
        if (membership := table.definition.membership)
        and region_list.name_of(table.region) == region
        and not table.deleting
    ]
    for is_strong, words in zip((False, True), _ON_REPLICAS[kind], strict=True):
        if names := sorted(name for name, strong in replicas if strong == is_strong):
            more = f" and {len(names) - _MAX_NAMED} more" if len(names) > _MAX_NAMED else ""
            remarks.append(words.format(region=region, tables=", ".join(names[:_MAX_NAMED]) + more))
    return remarks if replicas else [*remarks, f"No global table has a replica in {region} yet."]


def _bodies(faults: Iterable[Fault]) -> list[Document]:
    return [fault.body for fault in faults]


def _outages() -> list[Document]:
    report = surveys.latest() or {"nodes": [], "processes": {}}
    down = [{"node": node["name"]} for node in report["nodes"] if node["state"] == "down"]
    absent = [{"process": role} for role, count in report["processes"].items() if not count]
    return [{"kind": "crash", **target} for target in (*down, *absent)]
