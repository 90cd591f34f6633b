from urllib.request import Request, urlopen

import pytest
from playwright.sync_api import expect

from tests.support.faults import in_force
from tests.support.regions import EUROPE, HOME, client_in, global_table, with_regions
from tests.support.sandboxes import sandbox
from tests.support.waiting import wait_for

KEY = {"pk": {"S": "<b>/#%"}}


def press(page, *names):
    for name in names:
        page.get_by_role("button", name=name, exact=True).click()


def read(client, table, key):
    return client.get_item(TableName=table, Key=key, ConsistentRead=True).get("Item")


@pytest.mark.long
def test_a_write_lost_to_an_isolation_appears_without_a_reload_and_is_restored(cluster, sign_in):
    with sandbox(with_regions(cluster)) as inside:
        home, europe = global_table(inside, "orders")
        regions, conflicts = sign_in(cluster, "/regions/"), sign_in(cluster, "/conflicts/")
        for page in (regions, conflicts):
            with page.expect_navigation():
                page.locator("#sandbox-switch").select_option(str(inside.id))
        expect(conflicts.get_by_text("No write has been lost")).to_be_visible()

        press(regions, f"Isolate {EUROPE}")
        regions.get_by_label("Duration in seconds").fill("300")
        press(regions.get_by_role("dialog"), f"Isolate {EUROPE}")
        expect(regions.get_by_role("dialog")).to_be_hidden()
        loser = KEY | {"count": {"N": "9007199254740993"}}
        request = europe.put_item(TableName="orders", Item=loser)["ResponseMetadata"]["RequestId"]
        home.put_item(TableName="orders", Item=KEY | {"count": {"N": "1"}})
        expect(regions.locator(f'[data-stranded="{EUROPE}"]')).to_have_text("1")
        expect(regions.locator("#pairs .status")).to_have_text(["Cut off", "Cut off"])
        expect(regions.locator("#stranded tbody th")).to_have_text(["<b>/#%", "<b>/#%"])

        [isolation] = in_force(inside)
        assert inside.rest("DELETE", f"faults/{isolation['id']}/")[0] == 204
        expect(regions.locator("#pairs .status")).to_have_text(["Keeping up", "Keeping up"])
        expect(regions.locator("#samples")).to_contain_text(f"{HOME} → {EUROPE}")
        regions.close()

        expect(conflicts.locator("#lost-list a")).to_contain_text([f"<b>/#%Lost in {EUROPE}"])
        opened = conflicts.locator("#lost-write")
        expect(opened.get_by_role("row", name="count").locator("td")).to_have_text(["9007199254740993", "1"])
        expect(opened.locator(f'a[href="/requests/{request}/"]')).to_be_visible()
        press(conflicts, "Restore", "Restore it")
        expect(conflicts.locator("#lost-list .badge")).to_have_text("Restored")
        wait_for(lambda: read(home, "orders", KEY) == read(europe, "orders", KEY) == loser)
        actions = [entry["action"] for entry in cluster.rest("GET", "audit/")[1]["results"]]
        assert "lost_write.restore" in actions

        opened.get_by_role("link", name="Inspect").click()
        expect(conflicts.get_by_text("Regions agree")).to_be_visible()
        expect(conflicts.locator("#copies strong")).to_have_text([HOME, EUROPE])
        conflicts.close()


@pytest.mark.long
def test_one_click_makes_a_second_region_and_a_conflict_to_merge(start_cluster, sign_in):
    cluster = start_cluster("--no-demo", "--nodes", 3)
    page = sign_in(cluster, "/regions/")
    press(page, "Show me a conflict between Regions")
    press(page, "Merge")
    page.get_by_role("radio", name="Zaragoza").check()
    page.get_by_role("radio", name="ada.lovelace@").check()
    press(page, "Save the merged item")
    key = {"Customer": {"S": "ada"}}
    merged = key | {"Address": {"S": "7 Calle del Sol, Zaragoza"}, "Email": {"S": "ada.lovelace@example.com"}}
    abroad = client_in(cluster, "eu-south-2")
    wait_for(lambda: read(abroad, "Profiles", key) == merged)
    assert in_force(cluster) == []

    scrape = Request(
        f"{cluster.url}/metrics", headers={"Authorization": f"Bearer {cluster.env['RINGSIDE_TOKEN']}"}
    )
    labels = f'receiving_region="eu-south-2",region="{HOME}",table="Profiles"'

    def scraped():
        with urlopen(scrape) as reply:
            return reply.read().decode()

    wait_for(lambda: f"ringside_replication_latency_seconds_count{{{labels}}} 3.0" in scraped())

    page.goto(f"{cluster.url}/regions/")
    press(page, "Add a Region")
    page.get_by_label("Name").fill("sa-east-1")
    press(page, "Add it", "Remove sa-east-1", "Remove it")
    expect(page.locator(".region h2")).to_have_text([HOME, "eu-south-2"])
    page.close()
