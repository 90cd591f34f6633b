"""The columns by which jobs find the tables that have work for them."""

from dataclasses import replace

import pytest
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from console.archive import tables as archived
from console.cluster.catalog.tables import entries
from console.cluster.catalog.tables.models import CatalogEntry
from storeengine.items.schema import (
    Index,
    IndexKeys,
    KeyAttribute,
    KeySchema,
    Origin,
    Replication,
    TableDefinition,
)

pytestmark = pytest.mark.django_db

PLAIN = TableDefinition("plain", KeySchema(KeyAttribute("p\0k", "S")), tags={"state": "building"})
INDEX = Index(name="by", serial=1, keys=IndexKeys((PLAIN.keys.partition,), ()), is_global=True)
MEMBERS = {
    "is_leaderless": {"replication": Replication()},
    "is_restoring": {"origin": Origin("plain", "label", 1.0)},
    "has_ttl": {"ttl_attribute": "until"},
    "builds_index": {"indexes": (replace(INDEX, state="building"),)},
}
EACH_ITS_OWN = {column: [column] for column in MEMBERS}


def found():
    return {column: [table.name for table in entries.load(**{column: True})] for column in MEMBERS}


@pytest.fixture(autouse=True)
def tables():
    entries.create(PLAIN)
    entries.create(replace(PLAIN, name="done", origin=Origin("plain", "label", 1.0, False), indexes=(INDEX,)))
    for column, members in MEMBERS.items():
        entries.create(replace(PLAIN, name=column, **members))


def test_the_columns_follow_the_definition():
    assert found() == EACH_ITS_OWN
    for name in ("is_restoring", "has_ttl", "builds_index"):
        entries.update(name, lambda table: replace(PLAIN, name=table.name))
    entries.update("plain", lambda _: replace(PLAIN, ttl_attribute="until"))
    assert found() == {**EACH_ITS_OWN, "is_restoring": [], "builds_index": [], "has_ttl": ["plain"]}


def test_the_migration_fills_them_for_older_tables():
    with connection.cursor() as cursor:
        cursor.execute("SET CONSTRAINTS ALL IMMEDIATE")
    MigrationExecutor(connection).migrate([("tables", "0004_deleted_tables")])
    call_command("migrate", verbosity=0)
    assert found() == EACH_ITS_OWN
    call_command("makemigrations", "tables", check=True, verbosity=0)


def test_a_restored_archive_fills_them():
    heads = [archived.head_of(table) for table in archived.listed(())]
    CatalogEntry.objects.all().delete()
    staged = archived.staged({entries.next_id(): head for head in heads})
    for head in heads:
        archived.publish(head, staged[head.id][0])
    # A restore writes each index whole, and a table that is being restored is not archived.
    assert found() == {**EACH_ITS_OWN, "is_restoring": [], "builds_index": []}
