import pytest
from playwright.sync_api import expect

from tests.support.cluster import ringside
from tests.support.sandboxes import sandbox
from tests.support.triggers import TEMPLATE, bodies_in, function, streamed_table
from tests.support.waiting import wait_for

pytestmark = pytest.mark.long


def refuse(event, context):
    raise ValueError("no <b>such</b> customer")


def test_a_trigger_is_made_and_its_blocking_batch_is_skipped(cluster, sign_in, tmp_path):
    with sandbox(cluster) as inside, function(refuse) as server:
        write = streamed_table(inside, "Orders")
        assert inside.rest("POST", "queues/", {"name": "failed"})[0] == 201
        page = sign_in(cluster, "/triggers/")
        with page.expect_navigation():
            page.locator("#sandbox-switch").select_option(str(inside.id))
        page.get_by_role("button", name="New trigger").click()
        typed = {"Name": "invoices", "Table or queue": "Orders", "URL (optional)": server.url}
        for label, text in (typed | {"Failure queue": "failed"}).items():
            page.get_by_label(label, exact=True).fill(text)
        page.get_by_role("button", name="Save").click()
        row = page.get_by_role("row", name="invoices")
        expect(row).to_contain_text("Up to date")

        write("o-17", 1)
        expect(row).to_contain_text("Blocked")
        expect(page.locator(".blocking")).to_contain_text("ValueError: no <b>such</b> customer")
        page.get_by_role("button", name="Skip").click()
        page.get_by_role("dialog").get_by_role("button", name="Skip").click()
        expect(row).to_contain_text("Up to date")
        assert "Skipped" in wait_for(lambda: bodies_in(inside, "failed"))[0]

        row.get_by_role("button", name="Edit").click()
        page.get_by_label("Most retries").fill("3")
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_role("dialog")).to_have_count(0)
        changed = inside.rest("GET", "triggers/invoices/")[1]
        assert (changed["max_retries"], changed["failure_queue"], bool(changed["url"])) == (3, "failed", True)

        (tmp_path / "template.yaml").write_text(TEMPLATE)
        assert "Bill-Changes" in ringside("import", tmp_path / "template.yaml", **inside.env).stderr
        page.get_by_role("row", name="Bill-Changes").get_by_role("button", name="Add").click()
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_role("row", name="Bill-Changes")).to_contain_text("No handler")
        added = inside.rest("GET", "triggers/Bill-Changes/")[1]
        assert (added["batch_size"], added["bisect"], added["filters"]) == (
            25,
            True,
            [{"eventName": ["INSERT"]}],
        )
        page.close()
