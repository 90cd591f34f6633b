import pytest
from django.contrib.auth.models import User

from console.archive.frames import FORMAT
from console.archive.inventory import Inventory
from console.archive.restoring import Restoration
from console.cluster.catalog.backups.models import BackupEntry
from console.cluster.catalog.queues import entries as queue_entries
from console.cluster.catalog.tables import entries
from console.designer.designs.models import SavedDesign
from console.lab.drills.models import Run
from tests.formats import archives, contents

every_format = pytest.mark.parametrize("version", range(1, FORMAT + 1))


@every_format
def test_an_archive_is_read_and_its_records_are_restored(version, db):
    with archives.path_of(version).open("rb") as source:
        inventory = Inventory.of(source)
        Restoration(source, inventory).publish()
    assert "1 queue, 1 message, 1 on-demand backup" in inventory.summary()
    assert [table.name for table in entries.load()] == ["carts", "orders", "ringside.sequences"]
    assert [table.name for table in entries.load(is_leaderless=True)] == ["carts"]
    assert [table.name for table in entries.load(has_ttl=True)] == ["ringside.sequences"]
    assert [queue.name for queue in queue_entries.load()] == ["jobs"]
    assert (BackupEntry.objects.get().name, SavedDesign.objects.count()) == ("before", 1)
    assert Run.objects.get().histories().keys() == {"sets"}
    assert User.objects.filter(username="ada").exists()


@pytest.mark.long
@every_format
def test_an_archive_fills_a_whole_cluster(version, start_cluster):
    cluster = start_cluster("--no-demo", "--nodes", 3)
    archives.restore_and_check(cluster, version)
    contents.check_console(cluster)
    cluster.remove()
