"""Changes bytes of live rows in a stopped node's heap files, as a failing disk or bad memory would."""

import shutil
import signal
import struct
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from random import Random

import psycopg
from psycopg import sql

from console.common import waiting
from console.common.launching.errors import LaunchError
from console.launcher.postgres import Server, run_tool
from storeengine.nodes.session import DATA_SCHEMA

_VALUES = {"stored_row": "value", "log": "value", "versioned_row": "versions[1]"}
_PATIENCE_S = 20.0
_PAGE_HEADER_BYTES = 24
# Four bytes for each row of a page: 15 bits of offset, 2 of state, and 15 of length.
_LINE_POINTER = struct.Struct("=I")

# Some rows of each table, or a small table beside a large one would hardly ever be hit.
_CHOICE = """
    SELECT ctid::text, {value} FROM {relation} WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM (
            SELECT ctid, row_number() OVER (PARTITION BY {table} ORDER BY md5(ctid::text || %(seed)s)) AS n
            FROM {relation} WHERE {is_here}
        ) AS numbered WHERE n <= %(rows)s
    )) ORDER BY ctid
"""
_FILE = """
    SELECT pg_relation_filepath(oid), nullif(reltoastrelid, 0)::regclass::text,
           current_setting('block_size')::int, pg_size_bytes(current_setting('segment_size'))
    FROM pg_class WHERE oid = to_regclass(%s)
"""


@dataclass(frozen=True)
class _Row:
    file: str
    page_at: int
    line: int
    value: bytes


def damage(server: Server, output: int, *, rows: int, seed: int, is_silent: bool) -> None:
    """Change one byte in the values of up to `rows` rows of each table, and of as many log entries.

    If it `is_silent`, PostgreSQL's checksums of the pages are made to agree.
    """
    # With its name, or one seed would hit the same rows on every replica.
    chance = Random(f"{seed} {server.folder.name}")
    try:
        with _in_private(server, output) as connection:
            has_checksums = connection.execute("SHOW data_checksums").fetchone() == ("on",)
            chosen = [
                row
                for name, value in _VALUES.items()
                for row in _choose(connection, f"{DATA_SCHEMA}.{name}", value, "table_id", rows, chance)
            ]
    except (psycopg.Error, subprocess.TimeoutExpired) as error:
        raise LaunchError(f"The rows of {server.folder.name} could not be read: {error}") from error
    files = {row.file for row in chosen if _change(server.folder / row.file, row, chance)}
    if not files:
        raise LaunchError(f"{server.folder.name} holds no rows yet.")
    if is_silent and has_checksums:
        _renew_checksums(server, files)


@contextmanager
def _in_private(server: Server, output: int) -> Iterator[psycopg.Connection]:
    """Run it where the cluster does not find it. It stops cleanly, or its WAL would undo the damage."""
    server = replace(
        server,
        socket_folder=server.socket_folder.with_suffix(".private"),
        settings={**server.settings, "ignore_checksum_failure": "on", "autovacuum": "off"},
    )
    postmaster = server.start(output)
    try:
        is_ready = partial(server.is_ready, postmaster.pid)
        if not waiting.until(is_ready, _PATIENCE_S, give_up=lambda: postmaster.poll() is not None):
            raise LaunchError(f"{server.folder.name} does not start, so its rows cannot be found.")
        with psycopg.connect(server.url(), autocommit=True) as connection:
            yield connection
        postmaster.send_signal(signal.SIGINT)
        postmaster.wait(_PATIENCE_S)
    finally:
        postmaster.kill()
        postmaster.wait()
        server.kill()


def _choose(
    connection: psycopg.Connection, relation: str, value: str, table: str, rows: int, chance: Random
) -> Iterator[_Row]:
    found = connection.execute(_FILE, [relation]).fetchone()
    if found is None:
        return
    file, overflow, page_bytes, segment_bytes = found
    parts = {"relation": relation, "value": value, "table": table}
    parts["is_here"] = f"octet_length({value}) BETWEEN 1 AND {page_bytes}"
    query = sql.SQL(_CHOICE).format(**{name: sql.SQL(text) for name, text in parts.items()})
    for place, content in connection.execute(query, {"seed": str(chance.random()), "rows": rows}):
        page, line = map(int, place.strip("()").split(","))
        segment, page_at = divmod(page * page_bytes, segment_bytes)
        yield _Row(f"{file}.{segment}" if segment else file, page_at, line, content)
    if overflow:
        # A value too large for a page is kept in pieces, in a heap of its own.
        yield from _choose(connection, overflow, "chunk_data", "tableoid", rows, chance)


def _change(path: Path, row: _Row, chance: Random) -> bool:
    with path.open("r+b") as file:
        file.seek(row.page_at + _PAGE_HEADER_BYTES + _LINE_POINTER.size * (row.line - 1))
        (pointer,) = _LINE_POINTER.unpack(file.read(_LINE_POINTER.size))
        row_at = file.seek(row.page_at + (pointer & 0x7FFF))
        # From the end, as a log entry's old image comes first and may be the same.
        value_at = file.read(pointer >> 17).rfind(row.value)
        if value_at < 0:
            return False
        # A digit stays a digit, so the item still parses, and only a checksum can tell.
        digits = [place for place, byte in enumerate(row.value) if byte in b"0123456789"]
        place = chance.choice(digits or range(len(row.value)))
        file.seek(row_at + value_at + place)
        file.write(bytes([row.value[place] ^ 1]))
    return True


def _renew_checksums(server: Server, files: set[str]) -> None:
    """pg_checksums gets a stand-in with links to these files, so the node's own checksums are never off."""
    folder = server.folder
    with tempfile.TemporaryDirectory(prefix=f"{folder.name}.summing-", dir=folder.parent) as name:
        stand_in = Path(name)
        for part in ("global", "pg_tblspc", *(str(Path(file).parent) for file in files)):
            (stand_in / part).mkdir(parents=True, exist_ok=True)
        for part in ("PG_VERSION", "global/pg_control"):
            shutil.copyfile(folder / part, stand_in / part)
        for file in files:
            (stand_in / file).hardlink_to(folder / file)
        server.installation.hand_over(stand_in)
        for step in ("--disable", "--enable"):
            run_tool(server.installation, "pg_checksums", stand_in, step)
