import pytest

from console.lab.workloads.base import keyed_by
from tests.support.cluster import another_api
from tests.support.sandboxes import new_sandbox, sandbox


def make_table(inside):
    inside.client().create_table(TableName="orders", BillingMode="PAY_PER_REQUEST", **keyed_by("pk"))


def get(client, times=1):
    for number in range(times):
        client.get_item(TableName="orders", Key={"pk": {"S": f"ORDER#{number}"}})


def start(inside):
    status, recording = inside.rest("POST", "recordings/", {"name": "checkout"})
    assert status == 201, recording
    return f"recordings/{recording['id']}/"


def test_a_recording_counts_what_lies_between_its_start_and_its_stop(cluster):
    with sandbox(cluster) as inside:
        make_table(inside)
        get(client := inside.client())
        path = start(inside)
        get(client, 3)
        assert inside.rest("POST", "recordings/", {})[0] == 409
        assert cluster.rest("GET", path)[0] == 404
        copy = new_sandbox(inside, copy_of=inside.id)
        get(copy.client(), 2)
        assert copy.rest("DELETE", f"sandboxes/{copy.id}/")[0] == 204
        stopped = inside.rest("POST", f"{path}stop/")[1]
        get(client)

        assert (stopped["calls"], stopped["is_complete"], stopped["is_running"]) == (5, True, False)
        assert inside.rest("POST", f"{path}stop/")[1] == stopped
        assert inside.rest("GET", "recordings/")[1]["results"] == [stopped]
        for query in ("diff/?tolerance=nan&old=1", "diff/", "file/?name=orders"):
            assert inside.rest("GET", path + query)[0] == 400
        for volume in ({"calls_per_s": "nan"}, {"rates": {"absent": 1}}, {"items": {"orders": -1}}):
            assert inside.rest("POST", f"{path}price/", volume)[0] == 400
        assert inside.rest("DELETE", path)[0] == 204
        assert inside.rest("GET", path)[0] == 404


@pytest.mark.long
def test_a_recording_is_exact_with_two_processes(cluster):
    with sandbox(cluster) as inside, another_api(inside) as twin:
        make_table(inside)
        clients = inside.client(), twin.client()
        for times in (1, 2, 3):
            for client in clients:
                get(client)
            path = start(inside)
            for client in clients:
                get(client, times)
            stopped = inside.rest("POST", f"{path}stop/")[1]
            assert (stopped["calls"], stopped["is_complete"]) == (2 * times, True)
