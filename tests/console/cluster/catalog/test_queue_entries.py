from dataclasses import replace

import pytest

from console.cluster.catalog.queues import entries
from console.cluster.catalog.queues.models import AbandonedStorage
from console.cluster.catalog.tables import entries as tables
from console.cluster.catalog.tables.models import CatalogEntry
from storeengine.queues.definitions import DeadLetterPolicy, QueueSettings
from storeengine.queues.errors import QueueNotFoundError

SETTINGS = QueueSettings(delay_s=5, dead_letters=DeadLetterPolicy("dead", 3))


def test_a_queue_is_kept_as_given_and_made_once(db):
    queue = entries.create("q", SETTINGS, {"a\0": "é"})
    assert (queue.settings, queue.tags) == (SETTINGS, {"a\0": "é"})
    assert entries.create("q", QueueSettings(), {}) == queue
    retagged = entries.update("q", lambda old: replace(old, tags={}))
    assert entries.load() == [retagged]
    assert retagged.modified_at == queue.modified_at
    assert tables.names("", 10) == []


def test_no_storage_shares_its_id_with_a_table_or_an_earlier_storage(db):
    queue = entries.create("q", SETTINGS, {})
    table = CatalogEntry.objects.create(name="q")
    _, purged = entries.abandon("q", keep_queue=True)
    assert queue.storage_id < table.id < purged.storage_id
    assert purged.id == queue.id
    entries.abandon("q", keep_queue=False)
    assert set(AbandonedStorage.objects.values_list("id", flat=True)) == {queue.storage_id, purged.storage_id}
    with pytest.raises(QueueNotFoundError):
        entries.abandon("q", keep_queue=False)
