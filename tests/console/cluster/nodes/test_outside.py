from uuid import uuid4

import psycopg
import pytest

from console.cluster.models import Node
from console.cluster.nodes import outside
from storeengine.nodes.migrations import migrate

pytestmark = pytest.mark.django_db


def refusal(url):
    with pytest.raises(outside.UnusableServerError) as caught:
        outside.check(url)
    return str(caught.value)


@pytest.fixture
def url(postgres):
    return postgres.create_database()


def test_an_empty_database_is_accepted_and_left_untouched(url):
    outside.check(url)
    outside.check(url)


@pytest.mark.parametrize(
    "form",
    [
        "mysql://me:hush@{host}/db",
        "host={host} password=hush",
        "postgresql://me:hush%zz@{host}/db",
        "postgresql://me:hush%ff@{host}/db",
        "postgresql://me:hush@{host}:port/db",
        "postgresql://me:hush@{host}/db?hush",
        "postgresql://me:hush@{host},{host}/db",
        "postgresql://me:hush@{host}/db",
    ],
)
def test_a_malformed_or_unreachable_url_is_refused_without_its_password(tmp_path, form):
    assert "hush" not in refusal(form.format(host=str(tmp_path).replace("/", "%2F")))


@pytest.mark.parametrize(
    "url", ["postgresql:///db", "postgresql://me:hu@sh@there/db", "postgresql://me:12/sh@there/db"]
)
def test_a_url_whose_host_is_in_doubt_is_not_tried(url, monkeypatch):
    monkeypatch.setattr(psycopg, "connect", lambda *_, **__: pytest.fail("It was tried."))
    assert "percent-encoded" in refusal(url)


def test_an_old_server_is_refused(url, monkeypatch):
    monkeypatch.setattr(outside, "OLDEST_MAJOR", 99)
    assert "too old. A node needs 99 or newer" in refusal(url)


def test_a_database_in_use_is_refused(url, settings):
    assert "control database" in refusal(settings.RINGSIDE_CONTROL_URL)
    incarnation = migrate(url, 1)
    Node.objects.create(name="n1", zone="a", url="postgresql://other/db", incarnation=uuid4())
    assert "another ring" in refusal(url)
    Node.objects.create(name="n4", zone="a", url="postgresql://alias/db", incarnation=incarnation)
    assert "this ring, as n4" in refusal(url)


def test_the_empty_disk_of_a_member_is_refused(url):
    Node.objects.create(name="n4", zone="a", url=url, incarnation=uuid4())
    assert "this ring, as n4" in refusal(url)


def test_a_database_that_cannot_be_written_is_refused(url):
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("CREATE ROLE onlooker LOGIN")
        assert "Grant it CREATE" in refusal(url.replace("ringside@", "onlooker@"))
        connection.execute(f"ALTER DATABASE {connection.info.dbname} SET default_transaction_read_only = on")
    assert "read-only" in refusal(url)
