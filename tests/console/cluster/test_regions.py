"""The list of Regions, and what each one keeps apart."""

import pytest

from tests.support.regions import ASIA, EUROPE, HOME, client_in, global_table, plain_table, with_regions
from tests.support.sandboxes import sandbox
from tests.support.waiting import wait_for


@pytest.fixture
def inside(cluster):
    with sandbox(with_regions(cluster)) as made:
        yield made


def test_a_region_is_in_force_when_it_is_added_and_goes_only_when_empty(cluster, inside):
    name = "xx-test-1"
    there = client_in(inside, name)
    plain_table(there, "at-home")
    assert inside.rest("POST", "regions/", {"name": name})[0] == 403

    status, added = cluster.rest("POST", "regions/", {"name": name})
    assert (status, there.list_tables()["TableNames"]) == (201, [])
    assert f"no longer those of {HOME}" in added["notice"]
    assert cluster.rest("POST", "regions/", {"name": name})[0] == 409

    plain_table(there, "abroad")
    status, refusal = cluster.rest("DELETE", f"regions/{name}/")
    assert status == 409
    assert f"the table abroad in sandbox {inside.id}" in refusal["detail"]

    there.delete_table(TableName="abroad")
    assert cluster.rest("DELETE", f"regions/{name}/")[0] == 204
    assert there.list_tables()["TableNames"] == ["at-home"]
    assert cluster.rest("DELETE", f"regions/{HOME}/")[0] == 400
    assert cluster.rest("POST", "regions/", {"name": "Europe"})[0] == 400


def test_rest_calls_name_their_region(inside):
    home, _ = global_table(inside, "orders")
    home.put_item(TableName="orders", Item={"pk": {"S": "a"}})
    key = {"Key": {"pk": {"S": "a"}}}

    path = f"tables/orders/get/?region={EUROPE}"
    wait_for(lambda: inside.rest("POST", path, key)[1]["versions"])
    (listed,) = inside.rest("GET", f"tables/?region={EUROPE}")[1]["results"]
    assert f":{EUROPE}:" in listed["TableArn"]
    assert inside.rest("GET", f"tables/orders/?region={ASIA}")[0] == 404


@pytest.mark.parametrize("path", ["tables/", "queues/", "backups/", "sequences/"])
def test_an_unknown_region_is_refused_but_only_to_a_user(cluster, path):
    status, refusal = cluster.rest("GET", f"{path}?region=xx-nowhere-1")
    assert status == 400
    assert HOME in refusal["detail"]
    assert cluster.rest("GET", f"{path}?region=xx-nowhere-1", token=None)[0] == 401
