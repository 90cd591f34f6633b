import asyncio
import os
import pwd
import signal
import subprocess
from contextlib import ExitStack

import psutil
import psycopg
import pytest

from console.common.launching.errors import LaunchError
from console.launcher import processes
from console.launcher.installation import find_postgres
from console.launcher.postgres import Server, add_page_checksums, initialize, run_tool
from console.launcher.run import Run
from tests.support.waiting import wait_for


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A copied server, in a closed folder whose path is too long for a socket and awkward for a shell."""
    top = tmp_path_factory.mktemp("postgres") / ('it\'s a "long" $name é ' * 5)
    top.mkdir(mode=0o700)
    (top / "n1.new-abandoned").mkdir()
    installation = find_postgres()
    initialize(installation, [top / "control", top / "n1"])
    run = Run.draw(top)
    with run.guarded():
        yield Server(installation, top / "n1", run.socket_folder / "n1", f"{run.tag}/n1", {})


@pytest.fixture
def start(server):
    with ExitStack() as stack:

        def start():
            postmaster = stack.enter_context(server.start(subprocess.DEVNULL))
            stack.callback(postmaster.send_signal, signal.SIGQUIT)
            wait_for(lambda: server.is_ready(postmaster.pid))
            return postmaster, stack.enter_context(psycopg.connect(server.url(), autocommit=True))

        yield start


def test_only_whole_servers_remain(server):
    assert sorted(path.name for path in server.folder.parent.iterdir()) == ["control", "n1"]


def test_durable_private_and_free_of_locale(server, start):
    _, connection = start()
    assert connection.execute(
        """SELECT current_setting('fsync'), current_setting('listen_addresses'),
                  current_setting('server_encoding'), datcollate
           FROM pg_database WHERE datname = current_database()"""
    ).fetchone() == ("on", "", "UTF8", "C")
    for folder in (server.socket_folder, server.folder, server.folder.parent):
        assert folder.stat().st_mode & 0o777 == 0o700


def test_pages_carry_checksums_and_gain_them_after_a_clean_stop(server, start):
    def checksums_until(stop):
        postmaster, connection = start()
        (setting,) = connection.execute("SHOW data_checksums").fetchone()
        postmaster.send_signal(stop)
        postmaster.wait()
        return setting

    assert checksums_until(signal.SIGINT) == "on"
    run_tool(server.installation, "pg_checksums", server.folder, "--disable")
    assert checksums_until(signal.SIGQUIT) == "off"
    for expected in ("off", "on"):
        asyncio.run(add_page_checksums(server.installation, server.folder))
        assert checksums_until(signal.SIGINT) == expected


@pytest.mark.skipif(os.geteuid() != 0, reason="Only root runs PostgreSQL as another user.")
@pytest.mark.parametrize("name", ["postgres", "nobody"])
def test_programs_of_shared_users_reach_neither_socket_nor_files(server, start, name):
    user = next((one for one in pwd.getpwall() if one.pw_name == name), None) or pytest.skip(f"No {name}.")
    # As earlier releases left a folder.
    for path in (server.folder, *server.folder.rglob("*")):
        os.chown(path, user.pw_uid, user.pw_gid)
    postmaster, _ = start()

    def attempt(*command):
        options = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": [], "env": {"LC_ALL": "C"}}
        return subprocess.run(command, capture_output=True, text=True, cwd="/", **options).stderr

    assert "Permission denied" in attempt(server.installation.folder / "psql", server.url(), "-c", "SELECT")
    assert "Permission denied" in attempt("/bin/cat", f"/proc/{postmaster.pid}/cwd/PG_VERSION")
    assert user.pw_uid not in {path.stat().st_uid for path in (server.folder, *server.folder.rglob("*"))}


def test_recovers_from_a_zombie_postmaster_and_a_stuck_backend(server, start):
    postmaster, connection = start()
    connection.execute("CREATE TABLE kept AS SELECT 7 AS number")
    backend = psutil.Process(connection.info.backend_pid)
    backend.suspend()
    parent = psutil.Process(postmaster.pid)
    parent.kill()
    wait_for(lambda: parent.status() == psutil.STATUS_ZOMBIE)
    assert processes.is_alive(backend)

    server.kill()

    assert not processes.is_alive(backend)
    _, connection = start()
    assert connection.execute("SELECT number FROM kept").fetchall() == [(7,)]


def test_a_cancelled_initdb_is_not_waited_for(tmp_path):
    with pytest.raises(LaunchError, match="initdb failed"):
        initialize(find_postgres(), [tmp_path / "n1"], cancelled=lambda: True)
    assert not (tmp_path / "n1").exists()
