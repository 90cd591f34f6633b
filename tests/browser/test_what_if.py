import json
import threading

import pytest
from playwright.sync_api import expect

from tests.support.sandboxes import sandbox
from tests.support.waiting import wait_for
from tests.support.what_if import LATE, open_shop, order


@pytest.mark.long
def test_a_costly_scan_leads_to_its_index_and_a_measured_saving(sign_in, cluster):
    with sandbox(cluster, name="late orders") as inside:
        client, is_over = inside.client(), threading.Event()
        open_shop(client)

        def run_shop():
            while not is_over.wait(0.5):
                client.put_item(TableName="Orders", Item=order(1))
                client.scan(**LATE)

        shop = threading.Thread(target=run_shop)
        shop.start()
        try:
            page = sign_in(cluster, "/sandboxes/")
            page.get_by_role("button", name="Open late orders").click()
            expect(page.get_by_role("region", name="Sandbox in view")).to_contain_text("late orders")
            page.goto(f"{cluster.url}/traffic/")
            insight = page.locator(".insight[data-kind=scan]")
            insight.locator("summary").click()
            insight.get_by_role("button", name="Try an index").click()
            measurement = page.get_by_role("region", name="Measurement", exact=True)
            expect(measurement).to_contain_text("Measured saving", timeout=120_000)
        finally:
            is_over.set()
            shop.join()
        expect(measurement).to_contain_text("No request would fail or answer differently.")
        expect(measurement.get_by_role("row").filter(has_text="Scan")).to_contain_text("Now a Query")
        proposal = page.get_by_role("region", name="Proposed index: by-status")
        expect(proposal).to_contain_text("The keys and amount")

        # What the page offers to copy works on the real table.
        query, update = (json.loads(text) for text in proposal.locator("pre").all_text_contents())
        client.update_table(**update)

        def indexes():
            return client.describe_table(TableName="Orders")["Table"]["GlobalSecondaryIndexes"]

        wait_for(lambda: all(one["IndexStatus"] == "ACTIVE" for one in indexes()), 90)
        found = [sorted(reply["Items"], key=str) for reply in (client.query(**query), client.scan(**LATE))]
        assert found[0] == found[1] != []

        page.get_by_role("button", name="Change the billing").click()
        page.get_by_label("Read units").fill("1")
        page.get_by_role("dialog").get_by_role("button", name="Measure").click()
        expect(measurement).to_contain_text("would be throttled", timeout=120_000)
        page.get_by_role("button", name="Change a projection").click()
        page.get_by_role("dialog").get_by_role("button", name="Measure").click()
        expect(measurement).to_contain_text("Let by-customer hold keys only")
        page.get_by_role("button", name="Add an index").click()
        page.get_by_label("Partition key", exact=True).fill("amount")
        page.get_by_role("dialog").get_by_role("button", name="Measure").click()
        expect(measurement).to_contain_text("would now fail", timeout=120_000)
        # It would report the sandbox's end.
        page.close()
