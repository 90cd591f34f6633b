"""Checks of a cluster, through its control database. Django must be set up."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import psycopg
from django.conf import settings
from django.contrib.auth.models import User
from django.core import checks
from django.db import Error, connection
from django.db.migrations.loader import MigrationLoader

from console.cluster import faults
from console.cluster.control import presence, release
from console.cluster.control.disk_records import control_is_behind
from console.cluster.control.startup import NO_SECRET_KEY, has_secret_key
from console.cluster.health import surveys, verdict
from console.cluster.models import Disk, Node
from console.cluster.nodes import outside
from console.commands.doctor import servers
from console.commands.doctor.findings import Finding, ok, problem, warning
from console.common.conninfo import complaint
from console.settings import is_loopback
from storeengine.nodes import migrations
from storeengine.nodes.session import CONNECTION_OPTIONS

_CONTROL = "control"
_PREPARE = "Run `ringside prepare`."


def examine() -> Iterator[Finding]:
    yield from _exposure()
    try:
        connection.ensure_connection()
        yield from servers.examine(_CONTROL, connection.connection)
        loader = MigrationLoader(connection)
        if release.unknown_migrations(loader):
            yield problem(_CONTROL, "It is from a newer release than this one. Upgrade Ringside here.")
            return
        if loader.graph.nodes.keys() - loader.applied_migrations.keys():
            yield problem(_CONTROL, f"It is not migrated to this release. {_PREPARE}")
            return
        yield ok(_CONTROL, f"PostgreSQL {servers.major(connection.connection)}, migrated to this release")
        yield from _ring(list(Node.objects.all()))
        yield from _processes()
        yield from _ranges()
        for fault in faults.in_force():
            yield warning("faults", f"In force: {fault}.")
        if not User.objects.filter(is_superuser=True, is_active=True).exists():
            yield warning("users", "There is no admin. Run `ringside resetadmin`.")
    except (Error, psycopg.Error) as error:
        reason = complaint(error, settings.RINGSIDE_CONTROL_URL)
        yield problem(_CONTROL, f"The control database does not answer: {reason}.")


def _exposure() -> Iterator[Finding]:
    if not has_secret_key():
        yield problem("settings", NO_SECRET_KEY)
    if settings.RINGSIDE_TLS:
        remarks = checks.run_checks(tags=[checks.Tags.security], include_deployment_checks=True)
        yield from (warning("TLS", remark.msg) for remark in remarks)
        if not settings.RINGSIDE_API_URL.startswith("https://"):
            yield warning("TLS", "RINGSIDE_API_URL is not an https:// address, so items travel in the clear.")
        elif not remarks:
            yield ok("TLS", "On, through a proxy")
    elif is_loopback(settings.RINGSIDE_HOST):
        yield ok("TLS", "Off, and only this machine can connect")
    else:
        yield warning("TLS", f"It is off, so passwords reach {settings.RINGSIDE_HOST} in the clear.")


def _ring(nodes: list[Node]) -> Iterator[Finding]:
    if not nodes:
        yield problem("ring", f"There are no nodes. {_PREPARE}")
        return
    zones = sorted({node.zone for node in nodes})
    if len(zones) < 3:
        yield warning("ring", "With fewer than three zones, it does not outlast the loss of one.")
    else:
        yield ok("ring", f"{len(nodes)} nodes in zones {', '.join(zones)}")
    with ThreadPoolExecutor(max_workers=16) as threads:
        for findings in threads.map(lambda node: list(_node(node)), nodes):
            yield from findings


def _node(node: Node) -> Iterator[Finding]:
    try:
        with psycopg.connect(node.url, **CONNECTION_OPTIONS) as server:
            amiss = [*servers.examine(node.name, server), *_contents(node, server)]
            place = f"zone {node.zone}" + ("" if node.managed else f", at {outside.address(node.url)}")
            yield from amiss or [ok(node.name, f"PostgreSQL {servers.major(server)}, {place}")]
    except psycopg.Error as error:
        yield problem(node.name, f"It does not answer this machine: {complaint(error, node.url)}.")


def _contents(node: Node, server: psycopg.Connection) -> Iterator[Finding]:
    try:
        incarnation = server.execute("SELECT incarnation FROM node").fetchall()[0][0]
    except psycopg.errors.UndefinedTable:
        incarnation = None
    if incarnation != node.incarnation:
        yield problem(node.name, "Its database no longer holds this node. Replace it under Cluster > Nodes.")
    elif not migrations.is_current(server):
        yield problem(node.name, f"It was set up by another release. {_PREPARE}")
    else:
        yield from _age(node, server)


def _age(node: Node, server: psycopg.Connection) -> Iterator[Finding]:
    """Each is read after the one that it could be behind, as beats go on."""
    recorded = Disk.objects.filter(incarnation=node.incarnation).values_list("beat", flat=True)
    before = recorded.first() or 0
    [(is_admitted, beat, confirmed)] = server.execute(
        "SELECT is_admitted, beat, confirmed_beat FROM examine(NULL, false, 0)"
    )
    if beat < before:
        yield problem(
            node.name, "Its disk is an older copy. It serves nothing until an engine has it refilled."
        )
    elif confirmed > (recorded.first() or 0):
        yield problem(_CONTROL, control_is_behind([node.name]))
    elif not is_admitted:
        yield problem(node.name, "It has restarted, and serves nothing until an engine has checked its disk.")


def _processes() -> Iterator[Finding]:
    for role, count in presence.count_by_role().items():
        yield ok(role, f"{count} running") if count else problem(role, verdict.WITHOUT[role])


def _ranges() -> Iterator[Finding]:
    report = surveys.recent()
    if report is None:
        yield problem("ranges", "Their state is unknown, as no engine has reported lately.")
        return
    for words in verdict.damage(report):
        yield problem("disks", words)
    if report["unavailable"]:
        yield problem("ranges", f"{report['unavailable']} of {len(report['ranges'])} are unavailable.")
    if lost := report["lost_ranges"]:
        yield problem("ranges", f"{len(lost)} of them have lost most of their disks. {verdict.TO_REBUILD}")
    if report["under_replicated"]:
        yield warning("ranges", f"{report['under_replicated']} of {len(report['ranges'])} lack a replica.")
    if not (report["unavailable"] or report["under_replicated"]):
        yield ok("ranges", f"All {len(report['ranges'])} are healthy")
