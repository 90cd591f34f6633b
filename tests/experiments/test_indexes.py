import re

import pytest

from tests.support.experiments import run_code, run_experiment
from tests.support.stalls import again_if_stalled

WRITES = 5


def stale_reads(run):
    rows = run["facts"]["staleness"]
    assert {row["found"] for row in rows} == {WRITES}
    return {(row["index"], row["lag_ms"]): row["stale_reads"] for row in rows}


def units(run, work):
    return {index: cost[work] for index, cost in run["facts"]["costs"].items()}


def of_both_kinds(**by_projection):
    return {f"{kind}-{name}": by_projection[name] for kind in ("local", "global") for name in by_projection}


@pytest.mark.long
def test_a_global_index_lags_and_throttles_and_a_wide_projection_costs_writes(cluster):
    run = run_experiment(cluster, "indexes", writes=WRITES, lag_ms=5000, item_kb=20, index_units=1)
    stale = stale_reads(run)
    assert stale["global", 5000] > 0
    assert stale["local", 5000] == stale["local", 0] == 0

    assert units(run, "put") == of_both_kinds(keys=1, price=1, all=20)
    assert units(run, "change_notes") == of_both_kinds(keys=0, price=0, all=20)
    # Ten orders of five 4 KB blocks, at half a unit each, beside one block of entries.
    assert units(run, "read_prices") == of_both_kinds(keys=25.5, price=0.5, all=25)
    assert units(run, "read_whole") == of_both_kinds(keys=25.5, price=25.5, all=25)

    writes = run["facts"]["writes"]
    assert writes["local"] == {"accepted": WRITES}
    assert writes["global"].keys() == {"accepted", "IndexWriteProvisionedThroughputExceeded"}

    printed = run_code(cluster, run["code"])
    for index, cost in run["facts"]["costs"].items():
        line = "put {put:g}, change {change_notes:g}, prices {read_prices:g}, whole {read_whole:g}"
        assert f"{index}: {line.format(**cost)}\n" in printed
    assert re.search(r"5000 ms of added lag: \{'local': 0, 'global': [1-5]\}", printed)
    assert "with a local index: 0 of" in printed
    assert re.search(r"with a global index: [1-4] of", printed)


@again_if_stalled
def test_with_small_orders_and_ample_capacity_projections_cost_the_same_and_nothing_throttles(cluster):
    run = run_experiment(cluster, "indexes", writes=WRITES, lag_ms=0, item_kb=1, index_units=2000)
    stale = stale_reads(run)
    assert stale.keys() == {("local", 0), ("global", 0)}
    assert stale["local", 0] == stale["global", 0] == 0
    assert set(units(run, "put").values()) == {1}
    assert run["facts"]["writes"] == {kind: {"accepted": WRITES} for kind in ("local", "global")}
    assert "Neither table throttled" in run["conclusion"]
