"""From a table's traffic to a design, and on to the fix for its hot key."""

import uuid

import pytest
from playwright.sync_api import expect

from console.lab.workloads.base import keyed_by
from tests.support.designer_page import button, open_tab, settled_price
from tests.support.waiting import wait_for

PUTS = 40


@pytest.fixture
def table(cluster):
    name, client = f"votes{uuid.uuid4().hex[:8]}", cluster.client()
    client.create_table(TableName=name, BillingMode="PAY_PER_REQUEST", **keyed_by("pk"))
    for number in range(PUTS):
        client.put_item(TableName=name, Item={"pk": {"S": f"POLL#{max(0, number - 30)}"}})
    wait_for(
        lambda: (
            sum(each["write_units"] for each in cluster.rest("GET", f"patterns/?table={name}")[1]["results"])
            == PUTS
        )
    )
    wait_for(
        lambda: (
            sum(each["write_units"] for each in cluster.rest("GET", f"tables/{name}/metrics/")[1]["hot_keys"])
            > 30
        )
    )
    yield name
    cluster.rest("DELETE", f"tables/{name}/")
    for design in cluster.rest("GET", "designs/")[1]["results"]:
        if design["name"] == name:
            cluster.rest("DELETE", f"designs/{design['id']}/")


@pytest.mark.long
def test_one_click_makes_a_design_and_one_more_shards_its_hot_key(sign_in, cluster, table):
    page = sign_in(cluster, f"/tables/{table}/")
    button(page, "Make a design").click()
    expect(page.get_by_label("Pattern name")).to_have_value("Put poll")
    before = settled_price(page)
    rate = page.get_by_label("Calls a second")
    rate.fill(str(float(rate.input_value()) * 2))
    wait_for(lambda: settled_price(page) == pytest.approx(before * 2, abs=0.02))

    open_tab(page, "Advice")
    button(page, "Spread it over 10 shards").click()
    expect(page.get_by_text("Nothing to advise")).to_be_visible()
    open_tab(page, "Entities")
    expect(page.get_by_label("pk of Poll")).to_have_value("POLL#{pollId}#{shard}")
