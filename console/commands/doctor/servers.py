"""Checks of one PostgreSQL server, be it the control database or a node."""

import time
from collections.abc import Iterator
from typing import Any

import psycopg

from console.cluster.nodes.outside import OLDEST_MAJOR
from console.commands.doctor.findings import Finding, problem, warning
from storeengine.nodes import durability

MAX_SKEW_S = 1.0
_CROWDED = 0.8
_CONNECTIONS = """
    SELECT sum(numbackends), current_setting('max_connections')::int FROM pg_stat_database
"""


def examine(subject: str, connection: psycopg.Connection[Any]) -> Iterator[Finding]:
    """Only what is amiss."""

    def row(query: str, *parameters: Any) -> Any:
        return connection.execute(query.encode(), parameters).fetchall()[0]

    row("SELECT set_config('statement_timeout', '3s', false)")
    if major(connection) < OLDEST_MAJOR:
        yield problem(subject, f"PostgreSQL {major(connection)} is older than {OLDEST_MAJOR}.")
    if row("SELECT pg_is_in_recovery() OR current_setting('transaction_read_only')::boolean")[0]:
        yield problem(subject, "It is read-only, as a standby is.")
    if hazards := durability.hazards(connection):
        yield problem(subject, hazards)
    if row("SELECT current_setting('autovacuum')")[0] != "on":
        yield warning(subject, "autovacuum is off, so dead rows pile up.")
    used, allowed = row(_CONNECTIONS)
    if used > _CROWDED * allowed:
        yield warning(subject, f"{used} of {allowed} connections are in use. Raise max_connections.")
    before = time.time()
    theirs = row("SELECT extract(epoch FROM clock_timestamp())::float8")[0]
    # The time that the query took is no evidence against the clock.
    if (skew_s := max(before - theirs, theirs - time.time())) > MAX_SKEW_S:
        yield warning(subject, f"Its clock is {skew_s:.0f} s from this machine's. Run NTP on both.")


def major(connection: psycopg.Connection[Any]) -> int:
    return connection.info.server_version // 10_000
