"""Timelines, reads as of a moment and changes, over REST."""

import json
import time
from functools import partial
from operator import itemgetter

import pytest

from console.commands.client import RestClient
from tests.support.bulk import keep_history
from tests.support.cluster import ringside
from tests.support.item_history import every_result, table_with_history
from tests.support.regions import EUROPE, HOME, global_table, wait_active, with_regions
from tests.support.sandboxes import sandbox
from tests.support.tables import EVERY_TYPE, RestTable, rest_table
from tests.support.transfers import reach, upload
from tests.support.values import item_of
from tests.support.waiting import wait_for


@pytest.fixture(scope="module")
def inside(cluster):
    with sandbox(with_regions(cluster)) as inside:
        yield inside


@pytest.fixture(scope="module")
def api(inside):
    return RestClient(inside.url, inside.env["RINGSIDE_TOKEN"])


@pytest.fixture(scope="module")
def table(inside):
    earlier = [item_of(id=name, v=0) for name in ("edited", "still")]
    with table_with_history(inside, *earlier, id="S") as table:
        yield table


def timeline(table, name, **parameters):
    return every_result(table, "history", {"Key": item_of(id=name)}, **parameters)


def test_a_timeline_has_each_value_with_its_writer(inside, api, table):
    key, shop = item_of(id="edited"), inside.client(user_agent_appid="shop")
    one = {":one": {"N": "1"}}
    reply = shop.update_item(
        TableName=table.name, Key=key, UpdateExpression="ADD v :one", ExpressionAttributeValues=one
    )
    request = reply["ResponseMetadata"]["RequestId"]
    api.call(
        "POST", "statements/execute/", {"Statement": f"UPDATE \"{table.name}\" SET v = 2 WHERE id = 'edited'"}
    )
    line = json.dumps({"Item": key | EVERY_TYPE})
    imported = reach(api, upload(api, table, line, start=True, overwrite=True), "done")
    table.call("delete", Key=key)

    entries = timeline(table, "edited")
    assert [(one["change"], one["Item"], one["request"]) for one in entries] == [
        ("removed", None, None),
        ("changed", key | EVERY_TYPE, None),
        ("changed", item_of(id="edited", v=2), None),
        ("changed", item_of(id="edited", v=1), request),
        ("held", item_of(id="edited", v=0), None),
    ]
    writers = [one["writer"] for one in entries[:-1]]
    assert [
        (one["kind"], one["operation"], one["user"], one["job"], one["application"]) for one in writers
    ] == [
        ("rest", "item.delete", inside.username, None, None),
        ("import", None, inside.username, str(imported["id"]), None),
        ("rest", "item.partiql", inside.username, None, None),
        ("request", "UpdateItem", None, None, "shop"),
    ]
    assert writers[-1]["access_key"] == inside.env["AWS_ACCESS_KEY_ID"]
    wait_for(lambda: timeline(table, "edited")[3]["writer"]["is_logged"], interval_s=0.2)
    entries = timeline(table, "edited")
    assert "ADD v" in entries[3]["writer"]["pattern_text"]
    assert timeline(table, "edited", page_size=1) == timeline(table, "edited", page_size=4) == entries
    for entry in entries:
        then = table.call("get", Key=key, as_of=entry["at"])["versions"]
        assert then == ([{"Item": entry["Item"]}] if entry["Item"] else [])


def test_an_item_that_was_never_written_since_has_at_most_what_it_held(table):
    assert [one["Item"] for one in timeline(table, "still")] == [item_of(id="still", v=0)]
    assert timeline(table, "absent") == []


def test_a_version_is_put_back_only_over_the_one_that_was_shown(table):
    first, second, third = (item_of(id="back", v=number) for number in range(3))
    table.put(first, second)
    shown = table.call("history", Key=item_of(id="back"))
    table.put(third)
    assert table.attempt("put", Item=first, context=shown["context"])[0] == 409
    table.call("put", Item=first, context=table.call("history", Key=item_of(id="back"))["context"])
    assert [one["Item"] for one in timeline(table, "back")] == [first, third, second, first]


def test_changes_are_filtered_and_summed_up_by_writer(inside, table):
    shop, deploy = (inside.client(user_agent_appid=name) for name in ("shop", "deploy"))
    for name in "abc":
        shop.put_item(TableName=table.name, Item=item_of(id=name, v=0))
    since = time.time()
    for name in "abd":
        deploy.put_item(TableName=table.name, Item=item_of(id=name, v=1))
    deploy.delete_item(TableName=table.name, Key=item_of(id="c"))
    shop.put_item(TableName=table.name, Item=item_of(id="b", v=2))

    found = every_result(table, "changes", since=since, application="deploy", page_size=3)
    assert sorted(
        (one["Key"]["id"]["S"], one["change"], one["Item"], (one["overwritten_by"] or {}).get("application"))
        for one in found
    ) == [
        ("a", "changed", item_of(id="a", v=1), None),
        ("b", "changed", item_of(id="b", v=1), "shop"),
        ("c", "removed", None, None),
        ("d", "added", item_of(id="d", v=1), None),
    ]
    shares = every_result(table, "changes/summary", since=since)
    assert sorted(
        (one["writer"]["application"], one["writer"]["operation"], one["items"]) for one in shares
    ) == [
        ("deploy", "DeleteItem", 1),
        ("deploy", "PutItem", 3),
        ("shop", "PutItem", 1),
    ]
    pattern = next(one["writer"]["pattern"] for one in shares if one["writer"]["operation"] == "DeleteItem")
    assert [one["OldItem"] for one in every_result(table, "changes", since=since, pattern=pattern)] == [
        item_of(id="c", v=0)
    ]


def test_tables_indexes_and_exports_are_read_as_they_were(inside):
    def index(name, *keys):
        schema = [
            {"AttributeName": one, "KeyType": kind} for one, kind in zip(keys, ("HASH", "RANGE"), strict=True)
        ]
        return {"IndexName": name, "KeySchema": schema, "Projection": {"ProjectionType": "ALL"}}

    inside.client().create_table(
        TableName="past",
        KeySchema=index("", "id", "n")["KeySchema"],
        AttributeDefinitions=[{"AttributeName": one, "AttributeType": "N"} for one in ("id", "n", "v", "g")],
        LocalSecondaryIndexes=[index("near", "id", "v")],
        GlobalSecondaryIndexes=[index("far", "g", "v")],
        BillingMode="PAY_PER_REQUEST",
    )
    table, items = RestTable(inside, "past"), [item_of(id=1, n=n, v=9 - n, g=5) for n in range(4)]
    keep_history(inside.client(), "past")
    table.put(*items)
    at = time.time()
    table.call("delete", Key=item_of(id=1, n=0))
    table.put(item_of(id=1, n=1, v=0, g=6), item_of(id=1, n=7, v=7, g=5))

    def read(verb, **request):
        page = table.call(verb, as_of=at, Limit=3, **request)
        rest = table.call(verb, as_of=at, ExclusiveStartKey=page["LastEvaluatedKey"], **request)
        return page["Items"] + rest["Items"]

    def where(name, number):
        return {
            "KeyConditionExpression": f"{name} = :n",
            "ExpressionAttributeValues": item_of(**{":n": number}),
        }

    assert read("scan") == read("query", **where("id", 1)) == items
    assert read("query", IndexName="far", ScanIndexForward=False, **where("g", 5)) == items
    assert read("query", IndexName="near", **where("id", 1)) == items[::-1]
    assert read("scan", IndexName="far") == read("scan", IndexName="near") == items[::-1]
    exported = ringside("export", "--table", "past", "--as-of", str(at), **inside.env)
    assert [json.loads(line)["Item"] for line in exported.stdout.splitlines()] == items, exported.stderr


@pytest.mark.long
def test_an_export_of_the_past_outlasts_a_change_of_its_table_but_not_its_history(inside, api):
    client, items = inside.client(), [item_of(id=n) for n in range(20)]

    def export_during(change):
        """Its first reading of a moment writes to every range, so it is seldom over before the change."""
        path = f"transfers/{api.call('POST', f'tables/{table.name}/exports/', {'as_of': time.time()})['id']}/"
        wait_for(lambda: api.call("GET", path)["rows_total"] is not None, 90, interval_s=0.02)
        change(TableName=table.name)
        wait_for(lambda: api.call("GET", path)["state"] != "running", 90)
        return itemgetter("state", "written", "error")(api.call("GET", path))

    with table_with_history(inside, *items, id="N") as table:
        stream = {"StreamEnabled": True, "StreamViewType": "KEYS_ONLY"}
        assert export_during(partial(client.update_table, StreamSpecification=stream)) == ("done", 20, "")
        wait_active(table.name, client)
        off = {"PointInTimeRecoveryEnabled": False}
        ended = export_during(partial(client.update_continuous_backups, PointInTimeRecoverySpecification=off))
        assert ended in [("failed", 0, f"The history of {table.name} was switched off."), ("done", 20, "")]


def test_a_replica_names_the_region_that_a_write_came_from(inside):
    home, europe = global_table(inside, "shared")
    keep_history(europe, "shared")
    table, body = RestTable(inside, "shared"), {"Key": item_of(pk="a")}
    request = home.put_item(TableName="shared", Item=item_of(pk="a", v=1))["ResponseMetadata"]["RequestId"]
    wait_for(lambda: every_result(table, "history", body, region=EUROPE))
    europe.put_item(TableName="shared", Item=item_of(pk="a", v=2))
    own, replicated = every_result(table, "history", body, region=EUROPE, page_size=1)
    assert (own["writer"]["from_region"], replicated["writer"]["from_region"]) == (None, HOME)
    assert replicated["request"] == request
    (change,) = every_result(table, "changes", region=EUROPE, from_region=HOME)
    assert (change["Item"], change["overwritten_by"]["request"]) == (item_of(pk="a", v=1), own["request"])


def test_a_deploy_is_named_as_the_writer_of_its_samples(inside, api):
    design = api.call("POST", "designs/", {"example": "sensors"})["id"]
    name = api.call("POST", f"designs/{design}/deploy/", {})["tables"][0]
    keep_history(inside.client(), name)
    table = RestTable(inside, name)
    table.call("put", Item=table.items()[0] | item_of(spoilt=1))
    api.call("POST", f"designs/{design}/deploy/", {"overwrite": True})
    writers = [one["writer"] for one in every_result(table, "changes/summary")]
    assert {(one["kind"], one["user"]) for one in writers} == {
        ("rest", inside.username),
        ("deploy", inside.username),
    }


@pytest.mark.parametrize(
    ("method", "path", "body", "says"),
    [
        ("POST", "scan/", {"as_of": 1}, "must be between"),
        ("POST", "scan/", {"as_of": "2100-01-01T00:00Z"}, "must be between"),
        ("POST", "scan/", {"as_of": "2030-01-01T00:00"}, "with its offset"),
        ("POST", "scan/", {"as_of": "nan"}, "with its offset"),
        ("POST", "scan/", {"AsOf": 1}, "no such member"),
        ("POST", "put/", {"Item": item_of(id="x"), "as_of": 1}, "no such member"),
        ("POST", "exports/", {"as_of": 1}, "must be between"),
        ("POST", "history/", {"Key": item_of(id=1)}, "does not match the schema"),
        ("GET", "changes/?since=1", None, "must be between"),
        ("GET", "changes/?job=1", None, "kind of job"),
        ("GET", "changes/?app=shop", None, "no such member"),
        ("GET", "changes/summary/?cursor=%C3%A9", None, "cursor is damaged"),
    ],
)
def test_what_cannot_be_read_is_refused(table, method, path, body, says):
    status, reply = table.rest(method, path, body)
    assert (status, says in json.dumps(reply)) == (400, True), reply


def test_a_table_without_recovery_has_no_history(inside):
    with rest_table(inside, id="S") as table:
        replies = [
            table.attempt("history", Key=item_of(id="a")),
            table.attempt("scan", as_of=time.time()),
            table.rest("GET", "changes/"),
        ]
    assert {(status, reply["code"]) for status, reply in replies} == {
        (400, "PointInTimeRecoveryUnavailableException")
    }
