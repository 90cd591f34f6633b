"""Whether a PostgreSQL that Ringside did not start can become a node. Checking writes nothing to it.

No message quotes the URL, or libpq's complaint about its form, as either may hold the password.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

import psycopg
from psycopg.conninfo import conninfo_to_dict

from console.cluster.models import Node, RingChange
from console.common.conninfo import URL_FORM, complaint, is_well_formed
from storeengine.nodes import durability
from storeengine.nodes.session import CONNECTION_OPTIONS, DATA_SCHEMA, FUNCTION_SCHEMA

OLDEST_MAJOR = 15

_FACTS = """
    SELECT pg_is_in_recovery() OR current_setting('transaction_read_only')::boolean,
           has_database_privilege(current_database(), 'CREATE'),
           to_regclass(%(control_table)s) IS NOT NULL,
           EXISTS (SELECT FROM pg_namespace WHERE nspname = ANY (%(schemas)s))
"""
_HAS_SERVED = "SELECT EXISTS (SELECT FROM replica WHERE promised > 0)"


class UnusableServerError(Exception):
    pass


def address(url: str) -> str:
    """Where a node is, for showing: host, port and database, and no user or password."""
    parts = conninfo_to_dict(url)
    host = parts.get("host") or parts.get("hostaddr")
    return f"{host}:{parts.get('port', 5432)}/{parts.get('dbname') or parts.get('user', '')}"


def checked_address(url: str) -> str:
    _check_form(url)
    return address(url)


def check(url: str, *, replacing: Node | None = None) -> None:
    """Raise UnusableServerError, with the reason, unless the database at `url` can join or found the ring."""
    wanted = checked_address(url)
    for node in Node.objects.all():
        if node != replacing and address(node.url) == wanted:
            raise UnusableServerError(f"This database is in use by this ring, as {node.name}.")
    with _connected(url) as connection:
        _examine(connection)


def check_holds(url: str, node: Node) -> None:
    """Raise UnusableServerError, with the reason, unless `url` is a way to the disk of `node`."""
    with _connected(url) as connection:
        if node.incarnation not in _incarnations(connection):
            raise UnusableServerError("This database does not hold that node, or this user cannot read it.")


@contextmanager
def _connected(url: str) -> Iterator[psycopg.Connection]:
    _check_form(url)
    try:
        with psycopg.connect(url, **CONNECTION_OPTIONS) as connection:
            connection.execute("SET statement_timeout = '3s'")
            yield connection
    except (psycopg.Error, UnicodeError) as error:
        raise UnusableServerError(f"This PostgreSQL cannot be reached: {complaint(error, url)}.") from None


def _check_form(url: str) -> None:
    is_url = url.startswith(("postgresql://", "postgres://")) and is_well_formed(url)
    parts = conninfo_to_dict(url) if is_url else {}
    host = parts.get("host") or parts.get("hostaddr")
    if not host:
        raise UnusableServerError(f"Give a URL such as {URL_FORM}.")
    if "," in f"{host}{parts.get('port', '')}":
        raise UnusableServerError("A node is one server, so its URL names one host.")


def _examine(connection: psycopg.Connection) -> None:
    major = connection.info.server_version // 10_000
    if major < OLDEST_MAJOR:
        raise UnusableServerError(f"PostgreSQL {major} is too old. A node needs {OLDEST_MAJOR} or newer.")
    names = {"control_table": f"public.{Node._meta.db_table}", "schemas": [DATA_SCHEMA, FUNCTION_SCHEMA]}
    is_read_only, may_create, is_control, has_schemas = connection.execute(_FACTS, names).fetchall()[0]
    if is_control:
        raise UnusableServerError("This database is in use as a ring's control database.")
    if has_schemas:
        _check_unused(connection)
    if is_read_only:
        raise UnusableServerError("This database is read-only, as a standby is. A node must take writes.")
    if not may_create:
        raise UnusableServerError("This user may not create schemas in this database. Grant it CREATE.")
    if hazards := durability.hazards(connection):
        raise UnusableServerError(f"This PostgreSQL is not safe for a node. {hazards}")


def _incarnations(connection: psycopg.Connection) -> list[UUID]:
    try:
        return [row[0] for row in connection.execute("SELECT incarnation FROM node")]
    except psycopg.ProgrammingError:
        return []


def _check_unused(connection: psycopg.Connection) -> None:
    incarnations = _incarnations(connection)
    if node := Node.objects.filter(incarnation__in=incarnations).first():
        raise UnusableServerError(f"This database is in use by this ring, as {node.name}.")
    # A founding that was cut short leaves disks that have never served.
    if incarnations and not Node.objects.exists() and not connection.execute(_HAS_SERVED).fetchall()[0][0]:
        return
    # A node that this ring emptied as it left may come back.
    if not RingChange.objects.filter(emptied_disk__in=incarnations).exists():
        raise UnusableServerError(
            "This database is in use by another ring, or holds what an earlier node left. "
            f"If nothing needs that data, drop the schemas {DATA_SCHEMA} and {FUNCTION_SCHEMA} first."
        )
