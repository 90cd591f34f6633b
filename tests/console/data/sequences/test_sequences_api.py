import json
import urllib.request

import pytest
from botocore.exceptions import ClientError

from storeengine.sequences.records import TABLE, counter_key, receipt_key
from tests.support.cluster import ringside
from tests.support.sequences import Takers, pause, sequence
from tests.support.waiting import wait_for


@pytest.fixture
def name(cluster):
    with sequence(cluster) as name:
        yield name


def post(cluster, name, verb, **body):
    return cluster.rest("POST", f"sequences/{name}/{verb}/", body)


def listed(cluster):
    return {one["name"]: one for one in cluster.rest("GET", "sequences/")[1]["results"]}


def test_numbers_and_blocks_follow_each_other_and_keys_replay(cluster):
    with sequence(cluster, start=1000) as name:
        assert post(cluster, name, "next") == (200, {"number": 1000, "replayed": False})
        for replayed in (False, True):
            block = {"first": 1001, "last": 1010, "count": 10, "replayed": replayed}
            assert post(cluster, name, "reserve", count=10, idempotency_key="ø/#<b> ") == (200, block)
        status, refusal = post(cluster, name, "next", idempotency_key="ø/#<b> ")
        assert (status, refusal["code"]) == (400, "IdempotentParameterMismatchException")
        assert listed(cluster)[name]["next"] == 1011


def test_the_key_may_be_a_header(cluster, name):
    headers = {"Authorization": f"Bearer {cluster.env['RINGSIDE_TOKEN']}", "Idempotency-Key": "k"}
    url = f"{cluster.url}/api/v1/sequences/{name}/next/"
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(urllib.request.Request(url, headers=headers, method="POST")) as response:
        assert json.load(response) == {"number": 1, "replayed": False}
    assert post(cluster, name, "next", idempotency_key="k")[1] == {"number": 1, "replayed": True}


def test_a_name_is_taken_until_it_is_deleted_and_then_starts_afresh(cluster, name):
    post(cluster, name, "next", idempotency_key="k")
    assert cluster.rest("POST", "sequences/", {"name": name})[0] == 409
    assert cluster.rest("DELETE", f"sequences/{name}/")[0] == 204
    assert name not in listed(cluster)
    for method, path in [("GET", ""), ("DELETE", ""), ("POST", "next/")]:
        status, refusal = cluster.rest(method, f"sequences/{name}/{path}")
        assert (status, refusal["detail"]) == (404, f"There is no sequence named {name}.")
    cluster.rest("POST", "sequences/", {"name": name, "start": 50})
    assert post(cluster, name, "next", idempotency_key="k")[1] == {"number": 50, "replayed": False}


def test_bad_input_names_its_member_and_takes_nothing(cluster, name):
    for path, body, member in [
        ("", {"name": "#names"}, "name"),
        ("", {"name": "x", "start": 2**53}, "start"),
        ("", {"name": "x", "key_lifetime_s": 0}, "key_lifetime_s"),
        (f"{name}/next/", {"count": 2}, "count"),
        (f"{name}/next/", {"idempotency_key": ""}, "idempotency_key"),
        (f"{name}/next/", {"idempotency_key": "k" * 201}, "idempotency_key"),
        *((f"{name}/reserve/", {"count": count}, "count") for count in (0, 1.5, True, None, 1_000_001)),
    ]:
        status, refusal = cluster.rest("POST", f"sequences/{path}", body)
        assert (status, list(refusal)) == (400, [member])
    assert listed(cluster)[name]["next"] == 1


def test_the_counter_is_an_ordinary_item(cluster, name):
    client, counter = cluster.client(), {"TableName": TABLE, "Key": counter_key(name)}
    client.update_item(
        **counter, UpdateExpression="ADD last_number :n", ExpressionAttributeValues={":n": {"N": "4"}}
    )
    assert post(cluster, name, "next")[1]["number"] == 5
    client.update_item(**counter, UpdateExpression="REMOVE last_number")
    assert post(cluster, name, "next")[0] == 400
    wait_for(lambda: "last_number must be" in (listed(cluster)[name]["problem"] or ""))


def test_an_old_key_leaves_the_table(cluster):
    client = cluster.client()
    with sequence(cluster, key_lifetime_s=1) as name:
        post(cluster, name, "next", idempotency_key="k")
        receipt = {"TableName": TABLE, "Key": receipt_key(name, "k"), "ConsistentRead": True}
        wait_for(lambda: "Item" not in client.get_item(**receipt))
        assert post(cluster, name, "next", idempotency_key="k")[1] == {"number": 2, "replayed": False}


def test_clients_that_race_with_the_same_keys_meet_no_conflict(cluster, name):
    takers = Takers(cluster, name)
    with takers.taking(f"k{turn // 2}" for turn in range(64)):
        pass
    takers.assert_none_twice_or_skipped(32)
    assert takers.statuses == {200: 64}


def test_a_restored_sequence_gives_no_number_until_it_is_resumed(cluster, name):
    post(cluster, name, "reserve", count=10, idempotency_key="k")
    pause(cluster, name)
    status, refusal = post(cluster, name, "next")
    assert (status, "numbers from 11 on" in refusal["detail"]) == (409, True)
    add = {"UpdateExpression": "ADD last_number :n", "ExpressionAttributeValues": {":n": {"N": "1"}}}
    with pytest.raises(ClientError, match="ValidationException"):
        cluster.client().update_item(TableName=TABLE, Key=counter_key(name), **add)
    assert post(cluster, name, "reserve", count=10, idempotency_key="k")[1]["replayed"]
    assert [post(cluster, name, "resume", **body)[0] for body in ({}, {"next": 10})] == [400, 400]

    for number in (50, 51):
        assert post(cluster, name, "resume", next=50)[1]["paused"] is False
        assert post(cluster, name, "next")[1]["number"] == number
    assert post(cluster, name, "resume", next=900)[0] == 409


def test_a_counter_that_is_imported_arrives_paused(cluster, name, tmp_path):
    older = cluster.client().get_item(TableName=TABLE, Key=counter_key(name), ConsistentRead=True)["Item"]
    (tmp_path / "older.json").write_text(json.dumps({"Item": older}))
    assert post(cluster, name, "next")[1]["number"] == 1
    done = ringside("import", tmp_path / "older.json", "--table", TABLE, "--overwrite", **cluster.env)
    assert done.returncode == 0, done.stderr
    assert post(cluster, name, "next")[0] == 409


@pytest.mark.long
def test_a_backup_of_the_table_comes_back_paused_too(start_cluster):
    cluster = start_cluster("--no-demo", "--nodes", 3)
    client = cluster.client()
    for name in ("invoices", "counter"):
        cluster.rest("POST", "sequences/", {"name": name})
    backup = cluster.rest("POST", "backups/", {"table": TABLE, "name": "before"})[1]
    wait_for(lambda: cluster.rest("GET", f"backups/{backup['id']}/")[1]["status"] == "AVAILABLE", 120)
    assert post(cluster, "invoices", "next")[1]["number"] == 1
    client.update_table(TableName=TABLE, DeletionProtectionEnabled=False)
    client.delete_table(TableName=TABLE)
    wait_for(lambda: TABLE not in client.list_tables()["TableNames"], 120)
    client.restore_table_from_backup(BackupArn=backup["arn"], TargetTableName=TABLE)
    wait_for(lambda: cluster.rest("GET", "sequences/invoices/")[0] == 200, 120)
    assert post(cluster, "invoices", "next")[0] == 409
    assert [one["paused"] for one in listed(cluster).values()] == [True, True]
    assert post(cluster, "invoices", "resume", next=2)[0] == 200
    assert (
        client.describe_time_to_live(TableName=TABLE)["TimeToLiveDescription"]["AttributeName"]
        == "expires_at"
    )
    cluster.remove()
