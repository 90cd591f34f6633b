import os
import signal

import psycopg
import pytest

from tests.support.bulk import ADD_ONE, BulkEdit, contents, counts, fill
from tests.support.regions import plain_table
from tests.support.values import item_of
from tests.support.waiting import wait_for

ITEMS = 600


@pytest.mark.long
def test_a_bulk_add_changes_each_item_once_though_its_worker_dies_with_writes_uncounted(cluster):
    client = cluster.client()
    plain_table(client, "counters")
    fill(client, "counters", [item_of(pk=f"k{n}", n=0) for n in range(ITEMS)])
    edit = BulkEdit(cluster, "tables/counters/bulk-edits/", Scan={}, Update=ADD_ONE)

    # The worker is held back until its job's row is locked. It can then write items, but not note that.
    with psycopg.connect(cluster.settings["RINGSIDE_CONTROL_URL"]) as control:
        control.execute("SELECT pg_advisory_lock(hashtextextended(%s, 0))", [f"bulk edit {edit.id}"])
        edit.post("start")
        control.execute("SELECT FROM bulk_bulkedit WHERE id = %s FOR UPDATE", [edit.id])
        control.execute("SELECT pg_advisory_unlock_all()")
        wait_for(
            lambda: any(item["n"]["N"] == "1" for item in contents(client, "counters").values()),
            90,
            interval_s=0.5,
        )
        assert edit.reach("running")["written"] == 0
        os.kill(cluster.pids()["worker"], signal.SIGKILL)
        control.rollback()

        done = edit.reach("done")
        assert (counts(done), done["write_units"]) == ((ITEMS, 0, 0), ITEMS)
        assert contents(client, "counters") == {f"k{n}": item_of(pk=f"k{n}", n=1) for n in range(ITEMS)}
        wait_for(lambda: control.execute("SELECT FROM bulk_tallystorage").rowcount == 0, 90)
