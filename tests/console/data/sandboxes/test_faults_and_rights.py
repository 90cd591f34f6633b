from copy import copy
from datetime import timedelta
from types import SimpleNamespace

from botocore.exceptions import ClientError
from django.utils import timezone

from console.cluster.client.link_faults import LinkFaults
from console.cluster.models import Fault
from tests.support.accounts import person_on
from tests.support.dynamodb import key
from tests.support.sandboxes import sandbox
from tests.support.tables import rest_table
from tests.support.waiting import wait_for

REFUSE_LISTS = {"kind": "error", "operations": "ListTables", "seconds": 600}


def is_hit(inside):
    try:
        inside.client().list_tables()
    except ClientError as error:
        return error.response["Error"]["Code"] == "InternalServerError"
    return False


def listed(inside):
    return [fault["id"] for fault in inside.rest("GET", "faults/")[1]["results"]]


def test_a_fault_on_requests_stays_in_its_sandbox(cluster):
    with sandbox(cluster) as one, sandbox(cluster) as other:
        fault = one.rest("POST", "faults/", REFUSE_LISTS)[1]["id"]
        for outside in (other, cluster):
            assert fault not in listed(outside)
            assert outside.rest("DELETE", f"faults/{fault}/")[0] == 404
            assert outside.rest("POST", "faults/heal/")[0] == 204
        assert [is_hit(each) for each in (one, other, cluster)] == [True, False, False]
        assert listed(one) == [fault]
        assert one.rest("POST", "faults/heal/")[0] == 204
        assert not is_hit(one)


def test_a_token_ends_neither_the_default_sandboxs_faults_nor_the_clusters(cluster):
    slow = {"kind": "slow", "node": "n1", "delay_ms": 1, "seconds": 600}
    limits = {**REFUSE_LISTS, "operations": "DescribeLimits"}
    shared, own = (cluster.rest("POST", "faults/", body)[1]["id"] for body in (slow, limits))
    try:
        with sandbox(cluster) as inside:
            assert inside.client().describe_limits()["TableMaxReadCapacityUnits"]
            assert inside.rest("POST", "faults/", slow)[0] == 403
            assert inside.rest("DELETE", f"faults/{shared}/")[0] == 403
            assert inside.rest("POST", "faults/heal/")[0] == 204
            assert listed(inside) == [shared]
        assert listed(cluster) == [own, shared]
    finally:
        for fault in (shared, own):
            cluster.rest("DELETE", f"faults/{fault}/")


def test_designs_and_transfers_work_inside_a_sandbox(cluster):
    with sandbox(cluster) as inside, rest_table(inside, "Users", pk="S"):
        design = inside.rest("POST", "designs/", {"table": "Users"})[1]["id"]
        assert inside.rest("POST", f"designs/{design}/deploy/", {})[0] == 200
        inside.client().put_item(TableName="Users", Item=key("a"))
        _, transfer = inside.rest("POST", "tables/Users/exports/", {"format": "typed-csv"})
        export = f"transfers/{transfer['id']}/"
        wait_for(lambda: inside.rest("GET", export)[1]["state"] != "running")
        assert inside.rest("GET", export)[1].items() >= {"state": "done", "rows_done": 1}.items()
        for path in (export, f"designs/{design}/"):
            assert cluster.rest("GET", path)[0] == 404


def test_an_operator_manages_tables_only_in_a_sandbox_of_their_own(cluster):
    with person_on(cluster, "operator") as operator:
        as_operator = copy(cluster)
        as_operator.env = {**cluster.env, "RINGSIDE_TOKEN": operator.token}
        with sandbox(as_operator) as inside, rest_table(inside, "Users", pk="S"):
            assert inside.client(service="sqs").create_queue(QueueName="jobs")["QueueUrl"]
            assert as_operator.rest("DELETE", "tables/Users/")[0] == 403


def test_index_lag_holds_back_only_its_own_sandboxs_index():
    faults, now = LinkFaults("api"), timezone.now()
    settings = {"table": "Users", "index": "by-name", "delay_ms": 500}
    ends_at = now + timedelta(minutes=5)
    faults._take(
        [Fault(id=1, kind="index-lag", sandbox=2, settings=settings, started_at=now, ends_at=ends_at)]
    )
    definition = SimpleNamespace(global_indexes=[SimpleNamespace(name="by-name")])
    tables = [
        SimpleNamespace(
            sandbox=one, region="", name="Users", definition=definition, storage_id=lambda _, one=one: one
        )
        for one in range(3)
    ]
    assert faults.index_lags_s(lambda: tables) == {2: 0.5}
    settings["region"] = "eu-north-1"
    assert faults.index_lags_s(lambda: tables) == {}
    tables[2].region = "eu-north-1"
    assert faults.index_lags_s(lambda: tables) == {2: 0.5}
