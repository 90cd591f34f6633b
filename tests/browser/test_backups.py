import time

import pytest
from playwright.sync_api import expect

from tests.support.tables import RestTable, rest_table
from tests.support.waiting import wait_for


@pytest.mark.long
def test_back_up_a_table_restore_it_and_delete_the_backup(cluster, sign_in):
    with rest_table(cluster, id="S") as table:
        table.put(item := {"id": {"S": "kept"}})
        page = sign_in(cluster, f"/tables/{table.name}/")
        page.get_by_role("navigation", name="Table").get_by_role("link", name="Backups").click()
        expect(page.get_by_text("No backups of this table")).to_be_visible()
        dialog = page.get_by_role("dialog")

        page.get_by_role("button", name="New backup").click()
        dialog.get_by_label("Name of the backup").fill("nightly")
        dialog.get_by_role("button", name="Back up").click()
        expect(page.locator("#backups tbody tr")).to_contain_text("Available")

        page.get_by_role("button", name="Restore nightly").click()
        dialog.get_by_role("button", name="Restore").click()
        expect(dialog).to_have_count(0)
        copy = RestTable(cluster, f"{table.name}-restored")
        expect(page.get_by_role("link", name=copy.name)).to_be_visible()

        page.get_by_role("button", name="Delete nightly").click()
        dialog.get_by_role("button", name="Delete").click()
        expect(page.get_by_text("No backups of this table")).to_be_visible()
        wait_for(lambda: copy.describe()["TableStatus"] == "ACTIVE")
        assert copy.items() == [item]
        copy.rest("DELETE")


@pytest.mark.long
def test_turn_recovery_on_and_restore_to_a_moment(cluster, sign_in):
    with rest_table(cluster, id="S") as table:
        table.put(item := {"id": {"S": "kept"}})
        page = sign_in(cluster, f"/tables/{table.name}/overview/")
        card = page.get_by_role("region", name="Point-in-time recovery")
        card.get_by_role("button", name="Turn on").click()
        expect(card).to_contain_text("From ")
        at = page.evaluate("(at) => new Date(at * 1000).toLocaleString('sv')", second := int(time.time()) + 1)
        wait_for(lambda: time.time() > second)
        table.put({"id": {"S": "later"}})

        card.get_by_role("link", name="Restore").click()
        dialog = page.get_by_role("dialog")
        dialog.get_by_label("Moment").fill("2026-02-30 10:00")
        dialog.get_by_role("button", name="Restore").click()
        expect(dialog).to_contain_text("Write it as")
        dialog.get_by_label("Moment").fill(at)
        dialog.get_by_role("button", name="Restore").click()
        expect(dialog).to_have_count(0)
        copy = RestTable(cluster, f"{table.name}-restored")
        wait_for(lambda: copy.describe()["TableStatus"] == "ACTIVE", 120)
        assert copy.items() == [item]
        copy.rest("DELETE")

        page.goto(f"{cluster.url}/tables/{table.name}/settings/")
        form = page.get_by_role("form", name="Point-in-time recovery")
        form.get_by_label("Days of history").fill("")
        form.get_by_role("button", name="Save").click()
        expect(page.get_by_text("Saved the point-in-time recovery.")).to_be_visible()
        assert cluster.rest("GET", f"tables/{table.name}/recovery/")[1] == {
            "PointInTimeRecoveryStatus": "DISABLED"
        }
