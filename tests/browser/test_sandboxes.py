import re

from playwright.sync_api import expect

from tests.support.regions import EUROPE, HOME, client_in, plain_table, with_regions
from tests.support.sandboxes import sandbox
from tests.support.tables import fresh_name, rest_table
from tests.support.waiting import wait_for


def test_the_switch_changes_the_pages_but_not_one_that_is_open(sign_in, cluster):
    name = fresh_name()
    with (
        sandbox(cluster, name="<checkout>") as inside,
        rest_table(cluster, name, pk="S") as outer,
        rest_table(inside, name, pk="S") as inner,
        rest_table(inside, "OnlyInside", pk="S"),
    ):
        page = sign_in(cluster, "/sandboxes/")
        expect(page.get_by_role("button", name="Open <checkout>")).to_be_visible()
        page.get_by_role("button", name="Open <checkout>").click()
        expect(page.get_by_role("region", name="Sandbox in view")).to_contain_text("<checkout>")
        expect(page.get_by_role("link", name="OnlyInside")).to_be_visible()
        page.goto(f"{cluster.url}/tables/{name}/delete/")
        page.get_by_role("textbox").fill(name)

        other = sign_in(cluster, "/tables/")
        other.get_by_label("Sandbox", exact=True).select_option("0")
        expect(other.get_by_role("region", name="Sandbox in view")).to_have_count(0)
        expect(other.get_by_role("link", name="OnlyInside")).to_have_count(0)

        # With no pointer or focus event, which would switch the browser back.
        page.locator("main form").evaluate("form => form.requestSubmit()")
        page.wait_for_url(f"{cluster.url}/tables/")
        wait_for(lambda: inner.rest("GET")[0] == 404)
        assert outer.describe()["TableStatus"] == "ACTIVE"
        # It would report the sandbox's end.
        page.close()


def test_a_page_stays_in_the_region_that_its_link_named(sign_in, cluster):
    with sandbox(with_regions(cluster), name="abroad") as inside:
        home, europe = (client_in(inside, region) for region in (HOME, EUROPE))
        for client, name in ((home, "Both"), (europe, "Both"), (europe, "OnlyThere")):
            plain_table(client, name)
        page = sign_in(cluster, "/sandboxes/")
        page.get_by_role("button", name="Open abroad").click()
        expect(page.get_by_role("link", name="Both")).to_be_visible()
        page.goto(f"{cluster.url}/tables/?region={EUROPE}")
        expect(page.get_by_label("Region in view")).to_have_value(EUROPE)
        expect(page.get_by_role("link", name="OnlyThere")).to_be_visible()
        page.goto(f"{cluster.url}/tables/Both/delete/")
        page.get_by_role("textbox").fill("Both")

        other = sign_in(cluster, "/tables/")
        other.get_by_label("Region in view").select_option(HOME)
        expect(other.get_by_role("link", name="OnlyThere")).to_have_count(0)
        other.close()

        page.locator("main form").evaluate("form => form.requestSubmit()")
        wait_for(lambda: europe.list_tables()["TableNames"] == ["OnlyThere"])
        assert home.list_tables()["TableNames"] == ["Both"]
        page.close()


def test_a_page_says_that_its_sandbox_is_gone(sign_in, cluster, console_errors):
    with sandbox(cluster, name="brief"):
        page = sign_in(cluster, "/sandboxes/")
        page.get_by_role("button", name="Open brief").click()
        banner = page.get_by_role("region", name="Sandbox in view")
        expect(banner).to_contain_text("You are in brief")
    expect(banner).to_contain_text("brief has been deleted")
    page.reload()
    expect(page.locator(".banners")).to_contain_text("This page shows the default sandbox.")
    console_errors[:] = [error for error in console_errors if "404" not in error]


def test_a_sandbox_is_saved_reset_made_stale_and_copied(sign_in, cluster):
    kept = {"pk": {"S": "kept"}}
    with sandbox(cluster, name="seeded") as inside, rest_table(inside, pk="S") as table:
        page = sign_in(cluster, "/sandboxes/")

        def press(label, confirmation):
            page.get_by_role("button", name=f"{label} seeded").click()
            page.get_by_role("dialog").get_by_role("button", name=confirmation).click()

        row = page.get_by_role("row", name="seeded")
        expect(row).to_contain_text("Never")
        table.put(kept)
        press("Save", "Save")
        expect(page.locator("#toasts")).to_contain_text("Saved.")
        expect(row).to_contain_text(" ago")
        table.put({"pk": {"S": "later"}})
        press("Reset", "Reset")
        expect(page.locator("#toasts")).to_contain_text("It is reset.")
        assert table.items() == [kept]

        for shown, stale_ms in (("1 s stale", 1000), ("Current", 0)):
            page.get_by_role("button", name="Change the reads of seeded").click()
            page.get_by_role("checkbox").set_checked(stale_ms > 0)
            page.get_by_role("button", name="Apply").click()
            expect(row).to_contain_text(shown)
            assert inside.rest("GET", f"sandboxes/{inside.id}/")[1]["stale_ms"] == stale_ms

        press("Copy", "Create")
        expect(page.locator("#issued")).to_contain_text("RINGSIDE_TOKEN")
        token = re.search("RINGSIDE_TOKEN='(.*)'", page.locator("#issued").inner_text())[1]
        try:
            assert cluster.rest("POST", f"tables/{table.name}/scan/", {}, token)[1]["Items"] == [kept]
        finally:
            (copy,) = cluster.rest("GET", "sandboxes/", token=token)[1]["results"]
            cluster.rest("DELETE", f"sandboxes/{copy['id']}/")
