import pytest
from botocore.exceptions import ClientError
from playwright.sync_api import expect

from tests.support.dynamodb import table_request
from tests.support.sandboxes import sandbox


def send_traffic(inside):
    web, office = (inside.client(user_agent_appid=name) for name in ("web", "office"))
    web.create_table(**table_request("Orders", PK="S"))
    for number in range(3):
        web.put_item(TableName="Orders", Item={"PK": {"S": f"ORDER#{number}"}})
    with pytest.raises(ClientError):
        web.delete_item(
            TableName="Orders", Key={"PK": {"S": "ORDER#1"}}, ConditionExpression="attribute_exists(paid)"
        )
    for _ in range(4):
        office.scan(
            TableName="Orders",
            FilterExpression="attribute_exists(#odd)",
            ExpressionAttributeNames={"#odd": "<b>late"},
        )
    queues = inside.client(service="sqs")
    queues.send_message(QueueUrl=queues.create_queue(QueueName="jobs")["QueueUrl"], MessageBody="x")


def test_from_an_empty_page_to_a_patterns_errors(cluster, sign_in):
    with sandbox(cluster) as inside:
        page = sign_in(cluster, "/traffic/")
        with page.expect_navigation():
            page.get_by_label("Sandbox", exact=True).select_option(str(inside.id))
        expect(page.get_by_role("region", name="Sandbox in view")).to_be_visible()
        expect(page.get_by_role("heading", name="No requests in this window")).to_be_visible()

        send_traffic(inside)
        rows = page.locator(".ranking tbody tr")
        expect(rows.filter(has_text="SendMessage")).to_contain_text("not priced")
        expect(rows.first).to_contain_text("PK = ORDER#{}")
        expect(rows.first).to_contain_text("PutItem")
        page.get_by_role("button", name="Scanned").click()
        expect(rows.first).to_contain_text("attribute_exists(<b>late)")
        expect(rows.first).to_contain_text("0 returned")

        page.get_by_label("Application", exact=True).select_option("office")
        expect(rows).to_have_count(1)
        page.reload()
        expect(rows).to_have_count(1)
        expect(page.get_by_label("Application", exact=True)).to_have_value("office")
        expect(page.get_by_role("columnheader", name="Scanned")).to_have_attribute("aria-sort", "descending")

        page.goto(f"{cluster.url}/tables/Orders/")
        page.get_by_role("navigation", name="Table").get_by_role("link", name="Traffic").click()
        expect(page.get_by_label("Table", exact=True)).to_have_value("Orders")
        page.get_by_label("Find a pattern").fill("PAID")
        expect(rows).to_have_count(1)
        rows.get_by_role("link").click()
        expect(page.get_by_role("heading", level=1)).to_have_text("DeleteItem Orders")
        expect(page.locator("#breakdowns")).to_contain_text("ConditionalCheckFailedException")
        expect(page.locator("#breakdowns")).to_contain_text("Failed calls")
        expect(page.locator("#calls-chart canvas")).to_be_visible()
        expect(page.locator("#examples")).to_contain_text("ORDER#1")
        # The page would go on asking for what is about to be deleted.
        page.close()
