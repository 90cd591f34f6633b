"""The shopping cart of the Dynamo paper, written on both sides of a split."""

import pytest

from tests.support.carts import carts_table
from tests.support.faults import fault
from tests.support.waiting import wait_for

NAMES = [f"cart-{number}" for number in range(12)]


@pytest.mark.long
def test_both_sides_of_a_split_write_and_both_versions_survive(cluster):
    with carts_table(cluster, N=3, R=2, W=2, Merge="siblings") as carts:
        contexts = {}
        for name in NAMES:
            carts.put(name, "A")
            _, contexts[name] = carts.get(name)
        with fault(cluster, kind="split", zone="a"):
            for name in NAMES:
                carts.put(name, "AB", contexts[name], zone="a")
                carts.put(name, "AC", contexts[name], zone="b")
            assert carts.get(NAMES[0], zone="a")[0] == ["AB"]
            assert carts.get(NAMES[0], zone="b")[0] == ["AC"]

        wait_for(lambda: cluster.rest("GET", "cluster/")[1]["hints"] == 0)
        assert sorted(entry["Key"]["id"]["S"] for entry in carts.report()["results"]) == sorted(NAMES)
        for name in NAMES:
            versions, context = carts.get(name)
            assert versions == ["AB", "AC"]
            carts.put(name, "ABC", context)
            assert carts.get(name)[0] == ["ABC"]
        wait_for(lambda: carts.report()["count"] == 0)
