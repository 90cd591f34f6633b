import pytest

from tests.support.dynamodb import index
from tests.support.tables import rest_table
from tests.support.waiting import wait_for


@pytest.fixture(scope="module")
def table(cluster):
    with rest_table(cluster, pk="N", GlobalSecondaryIndexes=[index("by-bytes", g="B")]) as table:
        yield table


def test_keys_come_back_exactly_and_an_index_has_a_lag(cluster, table):
    number, binary = {"N": "-9007199254740993.25"}, {"B": "AAH/gAABAgMEBQ=="}
    table.put({"pk": number, "g": binary})

    def settled():
        metrics = cluster.rest("GET", f"tables/{table.name}/metrics/?window_s=60")[1]
        of_table, of_index = metrics["sources"]
        has_lag = any(lag is not None for lag in of_index["lag_ms"])
        return has_lag and sum(of_table["write"]["consumed"]) == 1 and metrics

    keys = [(load["index"], load["key"]) for load in wait_for(settled)["hot_keys"]]
    assert keys == [(None, {"pk": number}), ("by-bytes", {"g": binary})]


def test_refusals(cluster, table):
    path = f"tables/{table.name}/metrics/"
    assert cluster.rest("GET", path, token=None)[0] == 401
    assert cluster.rest("GET", "tables/no-such-table/metrics/")[0] == 404
    status, reply = cluster.rest("GET", f"{path}?window_s=1")
    assert (status, list(reply)) == (400, ["window_s"])
