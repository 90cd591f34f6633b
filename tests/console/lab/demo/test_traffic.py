"""The demo in a real cluster, where the worker sends its traffic."""

import os
import signal
from random import Random

import psycopg
import pytest
from botocore.exceptions import ClientError

from console.lab.demo import items, traffic
from console.lab.demo.shoppers import Shoppers
from console.lab.demo.tasks import run_traffic
from tests.support.backups import recovery_of
from tests.support.drill_runs import finished, start
from tests.support.dynamodb import table_request
from tests.support.waiting import wait_for


@pytest.fixture(scope="module")
def demo(start_cluster):
    return start_cluster("--nodes", 3)


def scan(demo):
    pages = demo.client().get_paginator("scan").paginate(TableName="Shop", ConsistentRead=True)
    return {(item["PK"]["S"], item["SK"]["S"]): item for page in pages for item in page["Items"]}


def next_seconds(demo, holds):
    """Wait for two seconds in a row, both from now on, of whose request counts `holds` is true."""
    since = demo.rest("GET", "metrics/?window_s=60")[1]["at"][-1] + 2

    def found():
        columns = demo.rest("GET", f"metrics/?window_s=60&since={since}")[1]
        last = columns["requests"][-2:]
        return len(last) == 2 and all(map(holds, last)) and columns

    return wait_for(found, timeout_s=60, interval_s=0.25)


def wait_busy(demo):
    return next_seconds(demo, lambda requests: requests > 0)


def wait_quiet(demo):
    return next_seconds(demo, lambda requests: requests == 0)


def switch(demo, running):
    assert demo.rest("PUT", "demo/", {"running": running})[0] == 200


def test_the_shop_keeps_a_day_of_history(demo):
    wait_for(lambda: demo.rest("GET", "demo/")[1]["installed"], 120)
    assert recovery_of(demo.client(), "Shop")["RecoveryPeriodInDays"] == 1


def test_traffic_changes_items_but_adds_none(demo):
    before = scan(demo)
    assert len(before) == len(list(items.first_items("shop")))
    columns = wait_busy(demo)
    assert columns["p50_ms"][-1] > 0
    wait_for(lambda: scan(demo) != before, interval_s=0.5)
    assert scan(demo).keys() == before.keys()


def test_it_fills_the_traffic_page_and_only_vouchers_are_refused(demo):
    def patterns(application):
        return demo.rest("GET", f"patterns/?application={application}")[1]["results"]

    operations = {"Scan", "Query", "ExecuteStatement"}
    wait_for(lambda: {one["operation"] for one in patterns("demo-back-office")} == operations, timeout_s=120)
    for pattern in patterns("demo-back-office") + patterns("demo-storefront"):
        (part, *_) = pattern["parts"]
        # A busy machine may fail a request, but only the voucher's may be refused.
        refusals = pattern["errors"].keys() - {"ServiceUnavailable", "InternalServerError"}
        assert refusals <= ({"ConditionalCheckFailedException"} if ">=" in part["condition"] else set())
        if part["filter"] and not pattern["errors"]:
            assert pattern["scanned"] > 5 * pattern["returned"] > 0


@pytest.mark.long
def test_a_watch_does_not_pass_on_the_demos_traffic(demo):
    wait_busy(demo)
    run = finished(demo, start(demo, "name: watch\nseconds: 15\nwatch: true\nobjectives: {error_rate: 0.5}"))
    assert (run["verdict"], "Too little traffic" in run["summary"]) == ("unknown", True), run["summary"]
    wait_busy(demo)


@pytest.mark.long
def test_the_index_lists_only_products_and_the_stream_has_records(demo):
    wait_for(lambda: demo.client().scan(TableName="Shop", IndexName="ByCategory")["Count"] == items.PRODUCTS)
    assert demo.rest("POST", "tables/Shop/stream/", {"start": "oldest", "limit": 1})[1]["records"]


@pytest.mark.long
def test_traffic_resumes_after_the_control_database_is_killed(demo):
    before = demo.pids()
    os.kill(before["control"], signal.SIGKILL)
    wait_for(lambda: demo.pids()["control"] not in (None, before["control"]))
    demo.wait_healthy()
    wait_busy(demo)
    assert demo.pids()["worker"] == before["worker"]


@pytest.mark.long
def test_the_switch_stops_it_and_outlasts_a_restart(demo):
    switch(demo, False)
    wait_quiet(demo)
    before = scan(demo)
    demo.stop()
    demo.start()
    assert demo.rest("GET", "demo/")[1] == {"installed": True, "running": False, "table": "Shop"}
    assert scan(demo) == before
    switch(demo, True)
    wait_busy(demo)


@pytest.mark.long
def test_a_replaced_table_is_left_alone(demo):
    dynamodb = demo.client()
    shop_id = next(iter(scan(demo).values()))["ShopId"]["S"]
    dynamodb.delete_table(TableName="Shop")
    dynamodb.get_waiter("table_not_exists").wait(
        TableName="Shop", WaiterConfig={"Delay": 0.1, "MaxAttempts": 300}
    )

    dynamodb.create_table(**table_request("Shop", PK="S", SK="S"))
    dynamodb.get_waiter("table_exists").wait(
        TableName="Shop", WaiterConfig={"Delay": 0.1, "MaxAttempts": 300}
    )
    dynamodb.put_item(TableName="Shop", Item=items.product_key(1))
    assert demo.rest("GET", "demo/")[1]["installed"] is False
    wait_quiet(demo)

    # These stand for requests that were already on their way when the table was replaced.
    late, refusals = Shoppers(dynamodb, shop_id, Random(1)), set()
    for _ in range(100):
        try:
            late.visit()
        except ClientError as error:
            refusals.add((error.operation_name, error.response["Error"]["Code"]))
    writes = {(name, "ConditionalCheckFailedException") for name in ("PutItem", "UpdateItem")}
    assert refusals == {*writes, ("Query", "ValidationException")}
    assert list(scan(demo).values()) == [items.product_key(1)]


@pytest.mark.long
def test_only_one_run_sends(db, settings, monkeypatch):
    asked = []
    monkeypatch.setattr(traffic, "run", asked.append)
    with psycopg.connect(settings.RINGSIDE_CONTROL_URL) as other_worker:
        other_worker.execute("SELECT pg_advisory_xact_lock(hashtextextended('run_traffic', 0))")
        run_traffic()
        assert not asked
    run_traffic()
    assert asked
