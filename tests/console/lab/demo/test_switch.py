import pytest

from console.cluster.catalog.tables.models import CatalogEntry
from console.lab.demo import shop, switch
from console.lab.demo.models import Demo

ABSENT = {"installed": False, "running": False, "table": "Shop"}


@pytest.fixture
def table(db):
    table = CatalogEntry.objects.create(name="Shop")
    Demo.objects.create(table_uuid=table.uuid, filled=True)
    return table


def test_nothing_runs_without_the_demo(db):
    switch.set_running(True)
    assert switch.state() == ABSENT


def test_switches_off_and_on(table):
    switch.set_running(False)
    assert switch.state() == {"installed": True, "running": False, "table": "Shop"}
    switch.set_running(True)
    assert switch.state() == {"installed": True, "running": True, "table": "Shop"}


def test_ends_once_its_table_is_being_deleted(table):
    CatalogEntry.objects.update(deleting=True)
    assert switch.state() == ABSENT


def test_another_table_of_that_name_is_not_the_demo(table):
    table.delete()
    CatalogEntry.objects.create(name="Shop")
    assert switch.state() == ABSENT


@pytest.fixture
def no_requests(monkeypatch):
    monkeypatch.setattr(shop.own_client, "access_key", lambda: pytest.fail("went on to install"))


def test_a_deleted_table_is_not_made_again(table, no_requests):
    table.delete()
    shop.install()
    assert switch.state() == ABSENT


def test_a_later_install_leaves_the_switch_off(table, no_requests):
    switch.set_running(False)
    shop.install()
    assert switch.state() == {"installed": True, "running": False, "table": "Shop"}


def test_install_leaves_a_users_table_alone(db, no_requests):
    CatalogEntry.objects.create(name="Shop")
    shop.install()
    assert switch.state() == ABSENT
