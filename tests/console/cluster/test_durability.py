"""Servers and URLs that would acknowledge a write which is not safe on disk."""

import psycopg
import pytest
from django.core.management import CommandError, call_command
from django.db import connection as django_connection

from console.cluster.nodes import outside
from console.cluster.nodes.bootstrap import NodeServer, found_ring, register_nodes
from console.cluster.ring import disks
from console.commands.doctor import servers
from console.common.conninfo import control_conninfo
from console.launcher import postgres as launcher_postgres
from storeengine.nodes.calls import Probe
from storeengine.nodes.disks import look_at_disk
from storeengine.ring.plans import RingError
from tests.support.cluster import ringside
from tests.support.nodes import DirectNode
from tests.support.postgres import running_postgres
from tests.support.waiting import wait_for


@pytest.fixture(scope="module")
def reckless(tmp_path_factory):
    with running_postgres(tmp_path_factory.mktemp("reckless"), fsync="off", full_page_writes="off") as server:
        yield server


def with_default(url, setting):
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"ALTER DATABASE {connection.info.dbname} SET {setting}")
    return url


@pytest.mark.parametrize("suffix", ["", "&options=-c%20synchronous_commit%3Doff"])
def test_a_connection_to_the_control_database_waits_for_the_disk(postgres, suffix):
    url = with_default(postgres.create_database(), "synchronous_commit = off")
    with psycopg.connect(control_conninfo(url + suffix)) as connection:
        assert connection.execute("SHOW synchronous_commit").fetchone() == ("on",)


def test_djangos_connection_sets_it_too(db):
    with django_connection.cursor() as cursor:
        cursor.execute("SELECT setting, source FROM pg_settings WHERE name = 'synchronous_commit'")
        assert cursor.fetchone() == ("on", "client")


def test_such_a_node_is_not_added_and_is_left_untouched(db, reckless):
    url = reckless.create_database()
    with pytest.raises(outside.UnusableServerError, match=r"Set fsync=on\..*Set full_page_writes=on"):
        outside.check(url)
    with pytest.raises(RingError, match="fsync=off"):
        disks.admit(url)
    assert look_at_disk(url) is None
    with psycopg.connect(url) as connection:
        assert [one.grade for one in servers.examine("n1", connection) if "fsync" in one.words] == ["problem"]


@pytest.mark.parametrize("name", ["zero_damaged_pages", "ignore_checksum_failure"])
def test_a_server_that_hides_damage_is_refused_also_to_an_ordinary_user(db, postgres, name):
    url = with_default(postgres.create_database(), f"{name} = on")
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE ROLE {name} LOGIN")
        connection.execute(f"GRANT CREATE ON DATABASE {connection.info.dbname} TO {name}")
    with pytest.raises(outside.UnusableServerError, match=f"Set {name}=off"):
        outside.check(url.replace("ringside@", f"{name}@"))


def test_a_member_that_has_become_such_a_node_is_refused_at_the_start(db, reckless, monkeypatch):
    monkeypatch.setattr("console.cluster.management.commands.prepare.migrate_control", lambda **_: None)
    found_ring([NodeServer("n1", "a", reckless.create_database())], managed=False)
    with pytest.raises(CommandError, match=r"n1 is refused.*fsync=off"):
        call_command("prepare")
    with pytest.raises(RingError, match=r"n1 is refused.*fsync=off"):
        register_nodes([])


def test_a_node_refuses_calls_on_an_open_connection_once_it_stops_flushing(tmp_path, monkeypatch):
    # What the launcher puts on the command line cannot be changed.
    monkeypatch.delitem(launcher_postgres._SETTINGS, "fsync")
    with running_postgres(tmp_path) as server:
        node = DirectNode(server.create_database())
        node.reset()
        assert node.call(Probe())
        node.run("ALTER SYSTEM SET fsync = off")
        node.run("SELECT pg_reload_conf()")
        wait_for(lambda: node.query("SHOW fsync") == [("off",)])
        with pytest.raises(psycopg.Error, match="can lose a commit"):
            node.call(Probe())
        node.connection.close()


@pytest.mark.parametrize("command", ["prepare", pytest.param("engine", marks=pytest.mark.long)])
def test_nothing_starts_on_such_a_control_database(reckless, command):
    run = ringside(command, RINGSIDE_CONTROL_URL=reckless.create_database(), RINGSIDE_SECRET_KEY="secret")
    assert run.returncode == 1
    assert "The control database's server is refused. It runs with fsync=off" in run.stderr
    assert "Traceback" not in run.stderr
