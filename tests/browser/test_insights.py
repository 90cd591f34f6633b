"""From an insight on the Traffic page to its pattern and its evidence."""

import uuid

import pytest
from playwright.sync_api import expect

from tests.support.dynamodb import key, table_request


@pytest.mark.long
def test_an_insight_opens_and_leads_to_its_pattern(sign_in, cluster):
    name, client = f"carts{uuid.uuid4().hex[:8]}", cluster.client()
    client.create_table(**table_request(name, pk="S", sk="N"))
    for _ in range(20):
        client.get_item(TableName=name, Key=key("a", 1))
        client.put_item(TableName=name, Item=key("a", 1))
    page = sign_in(cluster, f"/traffic/?table={name}")
    insight = page.locator("[data-kind=read_then_put]")
    insight.get_by_text("Can lose updates").click()

    client.scan(TableName=name)
    expect(page.locator("[data-kind=scan]")).to_be_visible()
    expect(insight.get_by_text("Change the item with UpdateItem")).to_be_visible()

    insight.get_by_role("link", name="Open the pattern").click()
    expect(insight.get_by_role("link", name="Open the related pattern")).to_be_visible()
    expect(page.locator("[data-kind=scan]")).to_have_count(0)
    cluster.rest("DELETE", f"tables/{name}/")
