"""Brings a node's database up to this release.

Tables change by numbered, append-only migrations, and the last number applied is the node's format.
Functions hold no data, so they are replaced as a whole whenever their text differs.
"""

from hashlib import sha256
from importlib.resources import files
from uuid import UUID

import psycopg
from psycopg import sql

from storeengine.nodes.errors import NotSentError
from storeengine.nodes.session import CONNECTION_OPTIONS, DATA_SCHEMA, FUNCTION_SCHEMA

_MIGRATION_LOCK = 0x52494E47


class NodeFormatError(Exception):
    """The node was written by a newer release."""


def _scripts(folder: str) -> list[str]:
    paths = sorted((files("storeengine.nodes") / "sql" / folder).iterdir(), key=lambda path: path.name)
    return [path.read_text(encoding="utf-8") for path in paths if path.name.endswith(".sql")]


def function_source() -> str:
    return "\n".join(_scripts("functions"))


def migrate(url: str, range_count: int) -> UUID:
    """Prepare a node, in one transaction, and return its incarnation."""
    try:
        with psycopg.connect(url, **CONNECTION_OPTIONS) as connection, connection.transaction():
            connection.execute("SELECT pg_advisory_xact_lock(%s)", [_MIGRATION_LOCK])
            _migrate_tables(connection)
            install_functions(connection, function_source())
            connection.execute(
                "INSERT INTO replica SELECT generate_series(0, %s::bigint - 1) ON CONFLICT DO NOTHING",
                [range_count],
            )
            incarnation: UUID = connection.execute("SELECT incarnation FROM node").fetchall()[0][0]
            return incarnation
    except psycopg.OperationalError as error:
        raise NotSentError(f"the node cannot be reached: {error}") from error


def is_current(connection: psycopg.Connection) -> bool:
    """Whether a node has this release's tables and functions."""
    wanted = len(_scripts("migrations")), sha256(function_source().encode()).hexdigest()
    return connection.execute("SELECT format, functions_digest FROM node").fetchall()[0] == wanted


def _migrate_tables(connection: psycopg.Connection) -> None:
    scripts = _scripts("migrations")
    _use_schema(connection, DATA_SCHEMA)
    is_new = connection.execute("SELECT to_regclass('node') IS NULL").fetchall()[0][0]
    node_format = 0 if is_new else connection.execute("SELECT format FROM node").fetchall()[0][0]
    if node_format > len(scripts):
        raise NodeFormatError(
            f"a node has format {node_format}, and this release reads formats up to {len(scripts)}"
        )
    for number, script in enumerate(scripts[node_format:], node_format + 1):
        connection.execute(script.encode())
        connection.execute("UPDATE node SET format = %s", [number])


def install_functions(connection: psycopg.Connection, source: str) -> None:
    """Make `source` the node's functions. Call it inside a transaction."""
    digest = sha256(source.encode()).hexdigest()
    changed = connection.execute(
        "UPDATE node SET functions_digest = %(digest)s WHERE functions_digest <> %(digest)s",
        {"digest": digest},
    )
    if changed.rowcount:
        connection.execute(
            sql.SQL("DROP SCHEMA IF EXISTS {} CASCADE").format(sql.Identifier(FUNCTION_SCHEMA))
        )
        _use_schema(connection, FUNCTION_SCHEMA)
        connection.execute(source.encode())


def _use_schema(connection: psycopg.Connection, name: str) -> None:
    """Make `name` the schema that new objects go into."""
    connection.execute(sql.SQL("CREATE SCHEMA IF NOT EXISTS {}").format(sql.Identifier(name)))
    connection.execute("SELECT set_config('search_path', %s, true)", [f"{name},{DATA_SCHEMA}"])
