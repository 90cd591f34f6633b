"""The Replication page and the Key inspector, on a cluster that stays healthy."""

import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.support.tables import rest_table
from tests.support.waiting import wait_for

KEY = {"id": {"S": "<b>a & b</b>"}}


@pytest.fixture
def table(cluster):
    """Named before `sign_in`, so that it outlives the page that asks about it."""
    with rest_table(cluster, id="S") as table:
        yield table


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def shows_marks(page):
    return page.locator("#marks").evaluate(
        "(one) => one.getContext('2d').getImageData(0, 0, one.width, one.height).data.some(Boolean)"
    )


def test_real_writes_travel_and_the_page_can_be_filtered_and_paused(table, sign_in, cluster):
    page = sign_in(cluster, "/replication/")
    page.get_by_label("Table").select_option(table.name)
    expect(page).to_have_url(f"{cluster.url}/replication/?table={table.name}")
    expect(page.locator("#wires .wire")).to_have_count(18)
    expect(page.locator("#lag .lag")).to_have_count(96)
    expect(page.locator("#samples")).to_contain_text("No writes yet")
    appended = page.locator("#kinds [data-key=append] td").nth(1)
    written = []

    def write():
        written.append(table.call("put", Item=KEY, zone="b"))

    wait_for(lambda: write() or shows_marks(page), interval_s=0.2)
    expect(appended).to_have_text(str(len(written)))
    expect(page.locator("#samples tbody tr").first).to_contain_text("b → n")
    assert fits(page)

    page.get_by_role("button", name="Pause").click()
    write()
    page.evaluate(
        """([name, writes]) => import("/static/js/lib/feed.js").then(({ follow }) => new Promise((resolve) =>
            follow("flows", ({ counts }) =>
                counts.some((count) => count.table === name && count.writes === writes) && resolve())))""",
        [table.name, len(written)],
    )
    expect(appended).to_have_text(str(len(written) - 1))

    page.emulate_media(reduced_motion="reduce")
    page.get_by_role("button", name="Resume").click()
    write()
    expect(appended).to_have_text(str(len(written)))
    assert not shows_marks(page)


def test_a_key_is_written_from_a_zone_and_appears_on_its_replicas(table, sign_in, cluster):
    page = sign_in(cluster, f"/inspector/?table={table.name}")
    page.get_by_label("Partition key").fill(KEY["id"]["S"])
    page.keyboard.press("Enter")
    expect(page.locator(".holding")).to_contain_text(["Holds nothing"] * 3)

    page.get_by_label("Attributes to write").fill("{")
    page.get_by_role("button", name="Write").click()
    expect(page.locator("#request-problem")).to_contain_text("not JSON")

    page.get_by_label("From zone").select_option("c")
    page.get_by_label("Attributes to write").fill('{"text": {"S": "<i>hi</i>"}}')
    page.get_by_role("button", name="Write").click()
    expect(page.locator("#trace .call th")).to_have_text(["Append", "Shipment", "Shipment"])
    expect(page.locator("#trace .call")).to_contain_text(["c → n"] * 3)
    expect(page.locator("#trace")).to_contain_text("Quorum reached")
    expect(page.locator(".holding")).to_contain_text([re.compile("Committed.*<i>hi</i>")] * 3)
    assert table.items() == [KEY | {"text": {"S": "<i>hi</i>"}}]
    assert fits(page)

    page.reload()
    expect(page.get_by_label("From zone")).to_have_value("c")
    page.get_by_role("button", name="Read").click()
    expect(page.locator("#returned")).to_contain_text("<i>hi</i>")


@pytest.mark.long
def test_replicas_with_one_version_and_different_values_do_not_agree(table, sign_in, cluster):
    table.call("put", Item={"id": {"S": "k"}, "balance": {"N": "100"}})

    def with_one_value_changed(route):
        reply = route.fetch().json()
        for version in reply["nodes"][1]["versions"]:
            version["Item"]["balance"] = {"N": "900"}
        route.fulfill(json=reply)

    page = sign_in(cluster, f"/inspector/?table={table.name}&partition=k")
    expect(page.locator("#agreement")).to_have_text("Replicas agree")
    page.route("**/inspect/", with_one_value_changed)
    expect(page.locator("#holdings")).to_contain_text("900")
    expect(page.locator("#agreement")).to_have_text("Replicas differ")
    page.unroute_all(behavior="ignoreErrors")


def test_two_writes_from_one_read_show_as_siblings(sign_in, cluster):
    with rest_table(cluster, id="S", Replication={"Mode": "leaderless"}) as table:
        table.put(KEY)
        page = sign_in(
            cluster, "/inspector/?" + urlencode({"table": table.name, "partition": KEY["id"]["S"]})
        )
        page.get_by_role("button", name="Read").click()
        expect(page.locator("#returned")).to_contain_text("1 version")
        for colour in ("red", "blue"):
            page.get_by_label("Attributes to write").fill(f'{{"colour": {{"S": "{colour}"}}}}')
            page.get_by_role("button", name="Write").click()
            expect(page.locator(".holding:not(.spare)")).to_contain_text([colour] * 3)
            expect(page.locator("#request")).to_have_attribute("aria-busy", "false")
        expect(page.locator(".holding:not(.spare)")).to_contain_text(["2 siblings"] * 3)
        page.close()


@pytest.mark.long
def test_a_table_that_does_not_exist_is_named(sign_in, cluster):
    page = sign_in(cluster)
    for path in ("replication", "inspector"):
        page.goto(f"{cluster.url}/{path}/?table=%3Cgone%3E")
        expect(page.locator("main")).to_contain_text("There is no table named <gone>")
