"""The Tables pages: the list, creating and deleting, and scans and queries."""

import pytest
from playwright.sync_api import expect

from tests.support.tables import fresh_name, rest_table
from tests.support.waiting import wait_for


@pytest.fixture(scope="module")
def orders(cluster):
    with rest_table(cluster, customer="S", number="N") as table:
        for number in range(1, 8):
            state = "open" if number > 5 else "sent"
            table.put({"customer": {"S": "ada"}, "number": {"N": str(number)}, "state": {"S": state}})
        yield table


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def expect_numbers(page, *numbers):
    expect(page.locator("tbody tr > :nth-child(3)")).to_have_text([str(number) for number in numbers])


def test_a_table_is_created_described_and_deleted(cluster, sign_in):
    name = fresh_name()
    page = sign_in(cluster, "/tables/")
    page.get_by_role("link", name="Create table").click()
    page.get_by_label("Table name").fill(name)
    page.get_by_label("Partition key", exact=True).fill("<id>")
    page.get_by_label("Sort key", exact=True).fill("<id>")
    page.get_by_label("Sort key type").select_option("Number")
    page.get_by_label("Provisioned").check()
    page.get_by_label("Read units").fill("7")
    button(page, "Create table").click()
    expect(page.get_by_text("must differ")).to_be_visible()
    page.get_by_label("Sort key", exact=True).fill("at")
    page.keyboard.press("Enter")
    expect(page.get_by_text("This table is empty")).to_be_visible()

    page.get_by_role("link", name="Overview").click()
    for fact in ("<id> String", "at Number", "7 read and 5 write units", f"table/{name}"):
        expect(page.locator(".facts")).to_contain_text(fact)

    page.get_by_role("link", name="Delete").click()
    page.get_by_label("name to confirm").fill("another")
    button(page, "Delete table").click()
    expect(page.get_by_text("Nothing was deleted")).to_be_visible()
    assert cluster.rest("GET", f"tables/{name}/")[1]["TableStatus"] == "ACTIVE"
    page.get_by_label("name to confirm").fill(name)
    button(page, "Delete table").click()
    expect(page.get_by_text(f"Deleted the table {name}")).to_be_visible()
    expect(page.get_by_role("link", name=name)).to_have_count(0)
    assert page.request.get(f"{cluster.url}/tables/{name}/").status == 404


@pytest.mark.long
def test_the_list_counts_items_and_a_taken_name_is_refused(cluster, sign_in, orders):
    page = sign_in(cluster, "/tables/")
    page.get_by_label("Part of a name").fill(orders.name)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="1 table", exact=True)).to_be_visible()
    expect(page.locator("tbody td.number").first).to_have_text("7")
    page.goto(f"{cluster.url}/tables/?search=%3Cb%3E%00")
    expect(page.get_by_text("No table matches")).to_be_visible()

    page.get_by_role("link", name="Create table").click()
    page.get_by_label("Table name").fill(orders.name)
    page.get_by_label("Partition key", exact=True).fill("id")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Table name")).to_have_accessible_description(
        f"3 to 255 letters, digits, dots, hyphens and underscores. Table already exists: {orders.name}"
    )


@pytest.mark.long
def test_a_query_pages_both_ways_and_lives_in_the_address(cluster, sign_in, orders):
    page = sign_in(cluster, f"/tables/{orders.name}/")
    button(page, "Query").click()
    page.keyboard.type("ada")
    page.get_by_label("Sort key number").select_option("is between")
    page.get_by_label("Sort key value").fill("2")
    page.get_by_label("Upper bound").fill("6")
    page.get_by_label("Order").select_option("Descending")
    page.get_by_label("Consistent read").check()
    page.get_by_label("Page size").fill("2")
    page.keyboard.press("Enter")
    expect_numbers(page, 6, 5)
    expect(page.locator("#cost")).to_have_text("2 returned · 2 scanned · 1 read unit · consistent")
    button(page, "Next").click()
    expect_numbers(page, 4, 3)
    button(page, "Next").click()
    expect_numbers(page, 2)
    expect(button(page, "Next")).to_be_disabled()

    page.reload()
    expect(page.get_by_text("Page 3")).to_be_visible()
    expect(page.get_by_label("Upper bound")).to_have_value("6")
    button(page, "Previous").click()
    expect_numbers(page, 4, 3)

    shared = page.context.new_page()
    shared.goto(page.url)
    expect_numbers(shared, 4, 3)
    button(shared, "First page").click()
    expect_numbers(shared, 6, 5)


@pytest.mark.long
def test_a_filter_gets_fields_and_runs_after_the_page_is_read(cluster, sign_in, orders):
    page = sign_in(cluster, f"/tables/{orders.name}/?size=4&consistent=1")
    page.get_by_label("Filter expression").fill("#s = :wanted")
    page.get_by_label("Attribute for #s").fill("state")
    page.get_by_label("Value of :wanted").fill("open")
    button(page, "Run").click()
    expect(page.get_by_text("Nothing on this page matches")).to_be_visible()
    expect(page.locator("#cost")).to_contain_text("0 returned · 4 scanned")
    button(page, "Next").click()
    expect_numbers(page, 6, 7)
    page.reload()
    expect(page.get_by_label("Value of :wanted")).to_have_value("open")


@pytest.mark.long
def test_each_way_to_find_nothing_reads_differently(cluster, sign_in, orders, console_errors):
    page = sign_in(cluster, f"/tables/{orders.name}/")
    for search, words in {
        "partition=nobody": "No item has this key",
        "filter=attribute_exists(nope)": "No item matches the filter",
        "partition=ada&after_partition=ada&after_sort=7": "No more items",
        "values=[": "cannot be read",
        "filter=a+=": "Syntax error",
    }.items():
        page.goto(f"{cluster.url}/tables/{orders.name}/?{search}")
        expect(page.get_by_text(words)).to_be_visible()
    assert "400" in console_errors.pop()


@pytest.mark.parametrize(
    ("kind", "keys"),
    [
        ("S", ["a,b/c#d%20e?f&g=h+ i", "<script>alert(1)</script>", "..", "r\r\nn\0"]),
        ("N", ["9007199254740993", "-0.12345678901234567890123456789012345678"]),
        ("B", ["+/8A/w=="]),
    ],
)
@pytest.mark.long
def test_any_key_is_listed_opened_and_shown_exactly(cluster, sign_in, kind, keys):
    with rest_table(cluster, id=kind) as table:
        table.put(*({"id": {kind: key}, "index": {"N": str(index)}} for index, key in enumerate(keys)))
        page = sign_in(cluster, f"/tables/{table.name}/?consistent=1")
        for index, key in enumerate(keys):
            shown = key.replace("\r", r"\r").replace("\n", r"\n").replace("\0", r"\u0000")
            page.get_by_role("link", name=shown).click()
            expect(page.get_by_label("Value of id")).to_have_value(shown)
            expect(page.get_by_label("Value of index")).to_have_value(str(index))
            page.get_by_role("link", name="Back to items").click()
            expect(page.get_by_label("Consistent read")).to_be_checked()


@pytest.mark.long
def test_the_reference_works_offline_and_can_call_the_api(cluster, sign_in):
    page = sign_in(cluster, "/tables/")
    addresses = []
    page.on("request", lambda request: addresses.append(request.url))
    page.get_by_role("link", name="Connect").click()
    page.get_by_role("link", name="REST API").click()
    page.get_by_label("Find a route").fill("demo zebra")
    expect(page.get_by_text("No route has all of these words.")).to_be_visible()
    page.get_by_label("Find a route").fill("DEMO stop")
    expect(page.get_by_text("No route has all of these words.")).to_be_hidden()
    expect(page.locator(".opblock")).to_have_count(1)
    page.get_by_text("Start or stop the demo traffic").click()
    button(page, "Try it out").click()
    page.locator("textarea").fill('{"running": false}')
    button(page, "Execute").click()
    expect(page.locator(".live-responses-table tbody .response-col_status")).to_have_text("200")
    assert [address for address in addresses if not address.startswith(cluster.url)] == []


@pytest.mark.long
def test_a_draft_does_not_replace_what_was_typed_while_scripts_loaded(cluster, sign_in):
    page = sign_in(cluster, "/tables/~new/")
    page.wait_for_load_state()
    name, key = page.get_by_label("Table name"), page.get_by_label("Partition key", exact=True)
    name.fill("older")
    key.fill("kept")
    held = []
    page.route("**/lib/drafts.js*", lambda route: held.append(route))
    page.reload(wait_until="commit")
    name.fill("newer")
    wait_for(lambda: name.input_value() and held)
    held[0].continue_()
    expect(key).to_have_value("kept")
    expect(name).to_have_value("newer")
