"""Turns a valid body into a fault that is not yet saved, if the cluster has all that the body names."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from django.utils import timezone

from console.cluster.catalog import region_list
from console.cluster.catalog.tables import entries
from console.cluster.fault_kinds import KINDS, SANDBOX_KINDS, Family
from console.cluster.models import Fault, Node
from storeengine import regions, sandboxes
from storeengine.errors import ValidationError
from storeengine.faults.rules import FaultError
from storeengine.items.schema import Table
from storeengine.wire import fault_rules

_NOT_SETTINGS = ("kind", "node", "zone", "seconds", "force")


def draft(body: Mapping[str, Any]) -> Fault:
    hit = _nodes_named(body)
    if KINDS[body["kind"]].family is Family.PROCESS:
        for node in hit:
            if not node.managed:
                message = f"Ringside did not start {node}, so only link faults apply to it."
                raise FaultError(message, target_field(body))
    if "region" in body:
        try:
            region_list.find(body["region"])
        except ValidationError as error:
            raise FaultError(error.message, "region") from error
    if "table" in body:
        _check_table(body)
    now = timezone.now()
    return Fault(
        kind=body["kind"],
        sandbox=sandboxes.current() if body["kind"] in SANDBOX_KINDS else sandboxes.DEFAULT,
        node=body.get("node", ""),
        zone=body.get("zone", ""),
        settings={name: value for name, value in body.items() if name not in _NOT_SETTINGS},
        nodes_hit=[node.name for node in hit],
        remaining=body.get("count"),
        started_at=now,
        ends_at=now + timedelta(seconds=body["seconds"]),
    )


def target_field(body: Mapping[str, Any]) -> str:
    """The member that an error about the target belongs to."""
    return next((field.name for field in KINDS[body["kind"]].targets if field.name in body), "kind")


def _nodes_named(body: Mapping[str, Any]) -> list[Node]:
    nodes = {node.name: node for node in Node.objects.all()}
    zones = sorted({node.zone for node in nodes.values()})
    for field in ("zone", "from_zone"):
        if field in body and body[field] not in zones:
            raise FaultError(f"There is no zone {body[field]!r}. The zones are {', '.join(zones)}.", field)
    if "zone" in body:
        return [node for node in nodes.values() if node.zone == body["zone"]]
    names = [body["node"]] if "node" in body else body.get("nodes", [])
    for name in names:
        if name not in nodes:
            message = f"There is no node {name!r}. The nodes are {', '.join(nodes)}."
            raise FaultError(message, target_field(body))
    return [nodes[name] for name in names]


def _is_in(table: Table, region: str | None) -> bool:
    return region in (None, region_list.name_of(table.region))


def _check_table(body: Mapping[str, Any]) -> None:
    name = body["table"]
    found = [one for one in entries.in_every_region(name) if _is_in(one, body.get("region"))]
    if not found:
        # A fault on its creation has to come before the table.
        if "CreateTable" in body.get("operations", ()):
            return
        place = f" in {body['region']}" if "region" in body else ""
        raise FaultError(f"There is no table {name!r}{place}.", "table")
    definition = min(found, key=lambda one: one.region != regions.current()).definition
    indexes = [index.name for index in definition.global_indexes]
    if "index" in body and body["index"] not in indexes:
        known = f"It has {', '.join(indexes)}." if indexes else "It has none."
        raise FaultError(f"Table {name} has no global index {body['index']!r}. {known}", "index")
    if "key" in body:
        fault_rules.check_key(definition.keys, body["key"])
