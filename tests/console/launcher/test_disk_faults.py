"""What `corrupt` and `roll-back` do to the files of a real node, with no cluster to mend them."""

import asyncio
import signal
import time

import psycopg
import pytest

from console.common.launching.errors import LaunchError
from console.common.launching.protocol import ProcessFault
from console.launcher.faults import ProcessFaults
from console.launcher.folder import DataFolder
from console.launcher.installation import find_postgres
from console.launcher.nodes import Nodes
from console.launcher.postgres import Server
from console.launcher.run import Run
from tests.support.waiting import wait_for

TABLES = """
    CREATE SCHEMA ringside;
    CREATE TABLE stored_row AS SELECT n % 2 AS table_id, n, ('item ' || n)::bytea AS value
        FROM generate_series(1, 400) n;
    ALTER TABLE stored_row ALTER value SET STORAGE EXTERNAL;
    UPDATE stored_row SET value = value || '!';
    CREATE TABLE log AS TABLE stored_row;
    CREATE TABLE versioned_row AS SELECT table_id, n, ARRAY[value] AS versions FROM stored_row;
    INSERT INTO stored_row VALUES (2, 0, repeat('large 1', 9000)::bytea);
"""
VALUES = {"stored_row": "value", "log": "value", "versioned_row": "versions[1]"}


class Launcher:
    """Of one node."""

    def __init__(self, folder, run):
        self.folder = folder
        self.server = Server(
            find_postgres(), folder.nodes / "n1", run.socket_folder / "n1", f"{run.tag}/n1", {}
        )

    async def start(self):
        self.nodes = Nodes(self.folder, lambda _: self.server)
        self.service = self.nodes.services["n1"]
        self.faults = ProcessFaults(self.folder.faults, self.nodes.services)
        await self.faults.take_over()
        self.service.start()

    async def stop(self):
        await self.service.stop(signal.SIGQUIT, grace_s=30)
        self.service.close()

    async def begin(self, number, kind, seconds=600, **settings):
        await self.faults.begin(ProcessFault(number, kind, "n1", time.time() + seconds, **settings))

    async def end(self, number):
        self.faults.end(number)
        await self.faults.settle()

    async def sql(self, statement):
        await asyncio.to_thread(wait_for, lambda: self.nodes.is_ready("n1"), 90)
        with psycopg.connect(self.server.url(), options="-c search_path=ringside,public") as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    async def values(self):
        return {
            name: set(await self.sql(f"SELECT table_id, n, {value} FROM {name}"))
            for name, value in VALUES.items()
        }


@pytest.fixture
async def launcher(tmp_path):
    folder = DataFolder(tmp_path)
    folder.lay_out({"n1": "a"})
    run = Run.draw(folder.path)
    with run.guarded():
        launcher = Launcher(folder, run)
        await launcher.start()
        yield launcher
        await launcher.stop()


async def test_corruption_changes_live_rows_once_and_postgresql_sees_it_unless_it_is_silent(launcher):
    await launcher.sql(TABLES)
    before = await launcher.values()
    await launcher.begin(1, "corrupt", rows=3, silent=True)
    assert launcher.service.describe()["state"] == "crashed"
    await launcher.stop()
    await launcher.start()
    await launcher.end(1)
    after = await launcher.values()
    hit = {name: sorted(row[0] for row in after[name] - before[name]) for name in VALUES}
    small = [0, 0, 0, 1, 1, 1]
    assert hit == {"stored_row": [*small, 2], "log": small, "versioned_row": small}
    assert await launcher.sql("SHOW data_checksums") == [("on",)]
    assert list(launcher.folder.nodes.iterdir()) == [launcher.server.folder]

    await launcher.begin(2, "corrupt", rows=1)
    await launcher.end(2)
    for name in VALUES:
        with pytest.raises(psycopg.errors.DataCorrupted):
            await launcher.sql(f"SELECT count(*) FROM {name}")


async def test_a_roll_back_lets_it_serve_and_then_loses_what_it_took(launcher):
    await launcher.sql("CREATE TABLE kept AS SELECT 1 AS n")
    pid = launcher.service.pid
    await launcher.begin(1, "roll-back")
    await launcher.sql("INSERT INTO kept VALUES (2)")
    await launcher.begin(2, "roll-back")
    await launcher.end(1)
    assert (await launcher.sql("TABLE kept"), launcher.service.pid) == ([(1,), (2,)], pid)
    await launcher.end(2)
    assert await launcher.sql("TABLE kept") == [(1,)]
    assert list(launcher.folder.nodes.iterdir()) == [launcher.server.folder]
    assert launcher.service.deaths == 0


@pytest.mark.long
async def test_a_roll_back_ends_rightly_without_the_launcher_that_began_it(launcher):
    await launcher.sql("CREATE TABLE kept AS SELECT 1 AS n")
    await launcher.begin(1, "roll-back")
    await launcher.sql("INSERT INTO kept VALUES (2)")
    await launcher.stop()
    await launcher.start()
    assert await launcher.sql("TABLE kept") == [(1,), (2,)]
    await launcher.stop()
    # As `ringside heal` does while no launcher runs.
    launcher.folder.faults.unlink()
    await launcher.start()
    assert await launcher.sql("TABLE kept") == [(1,)]


@pytest.mark.long
async def test_disk_faults_among_other_faults(launcher):
    await launcher.sql("CREATE TABLE kept ()")
    with pytest.raises(LaunchError, match="holds no rows"):
        await launcher.begin(1, "corrupt", rows=1)
    await launcher.end(1)
    await launcher.sql("TABLE kept")

    await launcher.begin(2, "freeze")
    await launcher.begin(3, "roll-back")
    assert {process.status() for process in launcher.server.find()} == {"stopped"}
    await launcher.end(2)
    await launcher.begin(4, "wipe")
    for kind in ("corrupt", "roll-back"):
        with pytest.raises(LaunchError, match="is empty"):
            await launcher.begin(5, kind)
    for number in (4, 5, 3):
        await launcher.end(number)
    with pytest.raises(psycopg.errors.UndefinedTable):
        await launcher.sql("TABLE kept")


@pytest.mark.long
async def test_a_roll_back_needs_room_for_its_copy(launcher, monkeypatch):
    await launcher.sql("SELECT")
    monkeypatch.setenv("RINGSIDE_MIN_FREE_BYTES", str(2**60))
    with pytest.raises(LaunchError, match="no room"):
        await launcher.begin(1, "roll-back")
    pid = launcher.service.pid
    await launcher.end(1)
    assert launcher.service.pid == pid
