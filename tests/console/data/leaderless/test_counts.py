from time import time

import pytest

from console.cluster.catalog.tables import entries
from console.data.leaderless import counts, recorder, thinning
from console.data.leaderless.models import Discard, ReadSample
from storeengine.errors import UnavailableError
from storeengine.items.schema import KeyAttribute, KeySchema, Replication, TableDefinition
from storeengine.items.stored import StoredItem
from storeengine.leaderless.clocks import Clock
from storeengine.leaderless.merging import Reading
from storeengine.leaderless.versions import Version


@pytest.fixture
def table(db):
    keys = KeySchema(KeyAttribute("id", "S"))
    return entries.create(TableDefinition("carts", keys, replication=Replication(merge="last-write-wins")))


def conflict(losers):
    item = StoredItem.of({"id": {"S": "\0"}}, 3)
    versions = [Version(dot, item, Clock(), dot, "a") for dot in range(losers + 1, 0, -1)]
    return Reading("last-write-wins", versions, Clock())


def flush(monkeypatch, process, second, *, loses_reply=False):
    """Without a loop, so that the rows stay in this test's transaction."""

    async def directly(function, *arguments):
        function(*arguments)
        if loses_reply:
            raise UnavailableError("No answer")

    monkeypatch.setattr(recorder, "in_control_database", directly)
    with pytest.raises(StopIteration):
        process.flush(second).send(None)


def test_counts_stay_exact_over_processes_repeats_and_thinning(table, monkeypatch):
    long_ago, losers = int(time()) - 2 * 3600, recorder.SHOWN_DISCARDS + 50
    for process in (recorder.ConflictRecorder(), recorder.ConflictRecorder()):
        for version_count in (1, 1, 2, 9):
            process.read(table, version_count)
        process.conflict(table, conflict(losers))
        flush(monkeypatch, process, long_ago, loses_reply=True)
        flush(monkeypatch, process, long_ago)
    thinning.thin()
    assert ReadSample.objects.get().span_s == 60
    assert counts.reads([table], 6 * 3600)["totals"] == {"one": 4, "two": 2, "three": 0, "more": 2}
    assert counts.discarded([table]) == losers
    assert Discard.objects.exclude(content="").count() == recorder.SHOWN_DISCARDS

    Discard.objects.update(at=0)
    monkeypatch.setattr(thinning.runtime, "run", lambda _: [f"{losers:x}"])
    thinning.thin()
    assert Discard.objects.count() == recorder.SHOWN_DISCARDS + 1
    assert counts.discarded([table]) == losers
