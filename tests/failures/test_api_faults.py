"""API faults where the cluster around them is not the usual one."""

from concurrent.futures import ThreadPoolExecutor, wait
from copy import copy

import pytest
from botocore.exceptions import ClientError, EndpointConnectionError

from pytest_ringside.cluster import Cluster
from tests.support.cluster import free_ports, one_more
from tests.support.cluster import ringside as run_command
from tests.support.dynamodb import key
from tests.support.faults import in_force
from tests.support.waiting import wait_for

pytestmark = pytest.mark.long


@pytest.fixture
def ringside_cluster(cluster):
    return Cluster.in_folder(cluster.data)


def status_of_put(client, table):
    try:
        reply = client.put_item(TableName=table, Item=key("a"))
    except ClientError as error:
        reply = error.response
    except EndpointConnectionError:
        return None
    return reply["ResponseMetadata"]["HTTPStatusCode"]


def test_a_count_is_exact_across_two_api_processes(ringside, cluster):
    table, twin, (port,) = ringside.create_table(pk="S"), copy(cluster), free_ports(1)
    twin.api_url = f"http://127.0.0.1:{port}"
    clients = [cluster.client(), twin.client()]
    with one_more(
        cluster, "uvicorn", "--port", port, "--log-level", "warning", "console.processes.api:application"
    ):
        wait_for(lambda: status_of_put(clients[1], table) == 200, 60)
        with ringside.fault("error", table=table, count=25), ThreadPoolExecutor(8) as pool:
            statuses = list(pool.map(lambda number: status_of_put(clients[number % 2], table), range(80)))
    assert (statuses.count(500), statuses.count(200)) == (25, 55)
    assert 500 in statuses[0::2]
    assert 500 in statuses[1::2]


def test_the_last_hit_of_a_latency_is_held_until_its_fault_is_ended(ringside, cluster):
    table, client = ringside.create_table(pk="S"), cluster.client()
    with ThreadPoolExecutor(1) as pool:
        with ringside.fault("latency", table=table, count=1, delay_ms=60_000, seconds=600):
            held = pool.submit(status_of_put, client, table)
            wait_for(lambda: not in_force(cluster))
            assert not wait([held], timeout=3).done
        assert held.result(timeout=30) == 200


def test_a_count_waits_for_the_control_database(ringside, cluster):
    table, client = ringside.create_table(pk="S"), cluster.client()
    with ringside.fault("error", table=table, count=1) as fault:
        with ringside.fault("crash", process="control"):
            assert status_of_put(client, table) == 200
        wait_for(lambda: status_of_put(client, table) == 500)
        assert fault.remaining == 0


def test_a_fault_outlasts_the_control_database_but_not_a_heal(ringside, cluster):
    table, client = ringside.create_table(pk="S"), cluster.client()
    with ringside.fault("error", table=table), ringside.fault("freeze", process="control"):
        assert status_of_put(client, table) == 500
        assert run_command("heal", "--data", cluster.data).returncode == 0
        wait_for(lambda: status_of_put(client, table) == 200)
