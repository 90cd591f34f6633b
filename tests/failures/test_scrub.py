"""Scrubs of a real cluster, while it is written to and broken."""

import os
import signal

import pytest

from tests.support.counters import Counters
from tests.support.faults import fault
from tests.support.scrubs import damage, ended, scrub, start_scrub
from tests.support.tables import rest_table
from tests.support.waiting import wait_for

pytestmark = [pytest.mark.long, pytest.mark.timeout(600)]

KEY = {"pk": {"S": "only"}}
ROT = "UPDATE stored_row SET value = replace(encode(value, 'escape'), 'sound', 'rusty')::bytea"
IS_SOUND = "SELECT FROM (SELECT * FROM stored_row WHERE position('sound' IN value) > 0) sound"


@pytest.fixture(scope="module")
def started(three_nodes):
    return three_nodes


def test_under_load_only_real_damage_is_found(cluster):
    with rest_table(cluster, pk="S") as table, Counters(cluster, "scrubbed", count=16, clients=4) as counters:
        table.put(KEY | {"word": {"S": "sound"}})
        counters.wait_until_all_advance()
        for _ in range(3):
            node, _ = damage(cluster, table, KEY, ROT)
            if (first := scrub(cluster))["findings"]:
                break
            # Other upkeep may come upon the row first. A scrub that missed it would leave it rotten.
            damage(cluster, table, KEY, IS_SOUND)
        later = [scrub(cluster) for _ in range(2)]
    assert [(one["node"], one["table"], one["damage"]) for one in first["findings"]] == [
        (node, table.name, "changed")
    ]
    assert [one["verdict"] for one in (first, *later)] == ["repaired", "clean", "clean"]
    assert all(one["row_count"] >= counters.count for one in later)
    counters.check()


def test_a_node_that_is_away_is_named_and_its_lag_is_no_damage(cluster):
    with Counters(cluster, "lagging", count=16, clients=4) as counters:
        with fault(cluster, kind="crash", node="n2"):
            counters.wait_until_all_advance()
            without = scrub(cluster)
        catching_up = scrub(cluster)
        cluster.wait_healthy()
    assert (without["verdict"], without["findings"], catching_up["findings"]) == ("incomplete", [], [])
    assert "n2" in without["unchecked"]
    counters.check()


def test_a_scrub_outlives_its_worker(cluster):
    # A slow node keeps the scrub going for long enough to be cut short.
    with fault(cluster, kind="delay", node="n1", delay_ms=200):
        scrub_id = start_scrub(cluster)
        wait_for(lambda: cluster.rest("GET", f"scrubs/{scrub_id}/")[1]["ranges_done"], 60)
        os.kill(cluster.pids()["worker"], signal.SIGKILL)
        assert cluster.rest("GET", f"scrubs/{scrub_id}/")[1]["verdict"] is None
    done = ended(cluster, scrub_id)
    assert (done["ranges_done"], done["findings"]) == (done["range_count"], [])
