from io import StringIO

import psycopg
import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command

from console.access.accounts.models import Token
from console.access.accounts.tokens import user_for_token
from console.cluster.models import Node, Range
from storeengine.nodes.disks import look_at_disk
from storeengine.nodes.migrations import migrate

pytestmark = pytest.mark.django_db

PASSWORD, TOKEN = "correct horse battery", "t" * 40


@pytest.fixture
def prepare(monkeypatch):
    # The test database is migrated already, and finding that out is slow.
    monkeypatch.setattr("console.cluster.management.commands.prepare.migrate_control", lambda *_, **__: None)

    def run(nodes, password=PASSWORD, token=TOKEN):
        monkeypatch.setenv("RINGSIDE_NODES", nodes)
        monkeypatch.setenv("RINGSIDE_ADMIN_PASSWORD", password)
        monkeypatch.setenv("RINGSIDE_ADMIN_TOKEN", token)
        call_command("prepare", stdout=(output := StringIO()), stderr=output)
        return output.getvalue()

    return run


@pytest.fixture
def url(postgres):
    return postgres.create_database()


def on_node(url, statement):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.description and cursor.fetchone()[0]


def test_it_founds_a_ring_and_an_admin_only_once(prepare, postgres):
    urls = [postgres.create_database() for _ in "abc"]
    # As a run that was cut short leaves it.
    migrate(urls[0], 1)
    said = prepare("a={}\n b={} c={}".format(*urls))
    assert PASSWORD not in said
    assert TOKEN not in said
    ring = [("n1", "a", urls[0], False), ("n2", "b", urls[1], False), ("n3", "c", urls[2], False)]
    assert list(Node.objects.values_list("name", "zone", "url", "managed")) == ring
    assert {len(one.members) for one in Range.objects.all()} == {3}
    assert user_for_token(TOKEN).is_superuser

    Token.objects.all().delete()
    assert "3 of 3" in prepare("", password="another long password")
    assert User.objects.get().check_password(PASSWORD)
    assert user_for_token(TOKEN) is None


def test_it_upgrades_a_node_but_leaves_an_emptied_one_alone(prepare, url, postgres):
    emptied = postgres.create_database()
    assert "fewer than three zones" in prepare(f"a={url} b={emptied}")
    on_node(url, "UPDATE ringside.node SET functions_digest = 'older'")
    on_node(emptied, "DROP SCHEMA ringside, ringside_calls CASCADE")
    assert "n2 was not upgraded" in prepare("")
    assert on_node(url, "SELECT functions_digest FROM ringside.node") != "older"
    assert look_at_disk(emptied) is None


def test_a_node_takes_new_credentials_that_work_but_no_new_address(prepare, url, postgres):
    def with_option(option):
        return f"{url}{'&' if '?' in url else '?'}{option}"

    prepare(f"a={url}")
    renewed = with_option("password=renewed")
    said = prepare(f"nonsense a={renewed} b=postgresql://me:hush/hush@there/db")
    assert "Entry 1 of RINGSIDE_NODES is ignored. It names no zone" in said
    assert "Entry 3 of RINGSIDE_NODES is ignored. Give a URL" in said
    assert "hush" not in said
    assert "n1 has a new URL" in said
    assert Node.objects.get().url == renewed

    said = prepare(f"a={with_option('user=absent&password=hush')}")
    assert "n1 keeps its URL" in said
    assert "hush" not in said
    copy = postgres.create_database()
    migrate(copy, 1)
    on_node(copy, f"UPDATE ringside.node SET incarnation = '{Node.objects.get().incarnation}'")
    prepare(f"a={copy}")
    assert Node.objects.get().url == renewed


def test_bad_settings_are_refused_before_any_node_is_touched(prepare, url, tmp_path):
    absent = f"postgresql://me:hush@{str(tmp_path).replace('/', '%2F')}/db"
    for nodes, secrets, cause in [
        ("", {}, "Set RINGSIDE_NODES"),
        (f"a={url} {absent}?sslmode=require", {}, "Entry 2 .* names no zone"),
        (f"a={url} b!={absent}", {}, "Entry 2 .* A zone's name"),
        (f"a={url} b={absent}", {}, "Entry 2 .* cannot be reached"),
        (f"a={url} " * 65, {}, "at most 64"),
        (f"a={url}", {"token": "hush"}, "RINGSIDE_ADMIN_TOKEN must have at least 32"),
    ]:
        with pytest.raises(CommandError, match=cause) as caught:
            prepare(nodes, **secrets)
        assert "hush" not in str(caught.value)
    assert look_at_disk(url) is None


def test_one_database_is_not_two_nodes(prepare, url):
    with pytest.raises(CommandError, match="n1 and n2 are the same database"):
        prepare(f"a={url} b={url}")
    assert not Range.objects.exists()


def test_the_node_of_another_ring_is_refused(prepare, url):
    migrate(url, 1)
    on_node(url, "UPDATE ringside.replica SET promised = 1")
    with pytest.raises(CommandError, match="another ring"):
        prepare(f"a={url}")


def test_it_gives_the_admin_the_chosen_key(prepare, url, monkeypatch):
    monkeypatch.setenv("RINGSIDE_AWS_KEY", "local:se:cret")
    prepare(f"a={url}")
    assert list(User.objects.get().access_keys.values_list("access_key_id", "secret")) == [
        ("local", "se:cret")
    ]
