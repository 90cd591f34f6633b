"""What a restore refuses, as far as the control database alone decides it."""

import io

import pytest
from django.utils import timezone

from console.archive.errors import ArchiveError
from console.archive.frames import FrameWriter
from console.archive.inventory import Inventory
from console.archive.models import Reservation
from console.archive.parts import Start, TableHead, encode
from console.archive.restoring import Restoration, restore
from console.cluster.catalog.tables.models import CatalogEntry
from console.cluster.models import RingChange
from console.designer.designs.models import SavedDesign
from storeengine.items.schema import KeyAttribute, KeySchema, Replication, TableDefinition

pytestmark = pytest.mark.django_db


@pytest.fixture
def archive():
    """It has one leaderless table, without items."""
    definition = TableDefinition("carts", KeySchema(KeyAttribute("pk", "S")), replication=Replication(n=3))
    writer = FrameWriter(file := io.BytesIO())
    writer.write(encode(Start(timezone.now())))
    writer.write(encode(TableHead(7, "0" * 32, timezone.now(), definition)))
    writer.end()
    return file, Inventory.of(file)


def test_a_leaderless_table_needs_its_nodes(archive):
    with pytest.raises(ArchiveError, match="carts keeps each item on 3 nodes, and this cluster has 0"):
        restore(*archive)


def test_a_ring_that_is_changing_is_refused(archive):
    RingChange.objects.create(kind="add", node="n4")
    with pytest.raises(ArchiveError, match="The ring is changing"):
        restore(*archive)


def test_undisturbed_it_makes_the_table(archive):
    Restoration(*archive).publish()
    assert (CatalogEntry.objects.get().name, Reservation.objects.count()) == ("carts", 0)


@pytest.mark.parametrize(
    ("disturb", "cause"),
    [
        (lambda: RingChange.objects.create(kind="add", node="n4", ended_at=timezone.now()), "ring changed"),
        (lambda: SavedDesign.objects.create(name="new"), "this one has 1 design"),
        (lambda: Reservation.objects.all().delete(), "has taken over"),
    ],
)
def test_nothing_is_shown_if_the_cluster_changed_meanwhile(archive, disturb, cause):
    restoration = Restoration(*archive)
    disturb()
    with pytest.raises(ArchiveError, match=cause):
        restoration.publish()
    assert not CatalogEntry.objects.exists()
