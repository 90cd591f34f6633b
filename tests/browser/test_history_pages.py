"""An item's timeline, the grid as of a moment, and the Changes tab."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.item_history import table_with_history
from tests.support.values import item_of

pytestmark = pytest.mark.long


@pytest.fixture
def prices(cluster):
    with table_with_history(
        cluster, *(item_of(id=name, price=10) for name in ("a/#", "b", "c")), id="S"
    ) as table:
        yield table


def reprice(cluster, table, application, name, price):
    cluster.client(user_agent_appid=application).update_item(
        TableName=table.name,
        Key=item_of(id=name),
        UpdateExpression="SET price = :price",
        ExpressionAttributeValues=item_of(**{":price": price}),
    )


def test_a_version_is_put_back_unless_the_item_has_changed(cluster, sign_in, prices, console_errors):
    reprice(cluster, prices, "deploy", "a/#", 0)
    prices.call("delete", Key=item_of(id="a/#"))
    page = sign_in(cluster, f"/tables/{prices.name}/item/history/")
    page.get_by_label("id (String)").fill("a/#")
    page.get_by_role("button", name="Show", exact=True).click()
    entries = page.locator("#timeline > li")
    expect(entries).to_have_text(
        [re.compile(one) for one in ("Removed", "deploy.*price 10 → 0", "Oldest value")]
    )

    def put_back_the_oldest(says):
        entries.last.get_by_role("button", name="Put back").click()
        page.get_by_role("dialog").get_by_role("button", name="Put back").click()
        expect(page.get_by_text(says)).to_be_visible()

    reprice(cluster, prices, "shop", "a/#", 7)
    put_back_the_oldest("Nothing was written")
    expect(entries.first).to_contain_text("shop")
    assert "409" in console_errors.pop()
    assert item_of(id="a/#", price=7) in prices.items()
    put_back_the_oldest("The version is back.")
    expect(entries.first).to_contain_text(f"{cluster.username} in the console")
    assert item_of(id="a/#", price=10) in prices.items()

    entries.filter(has_text="deploy").get_by_role("link", name="The table then").click()
    row = page.locator("#rows tr", has_text="a/#")
    expect(row.locator("td").last).to_have_text("0")
    row.get_by_role("link", name="a/#", exact=True).click()
    expect(page.locator("#timeline > .marked")).to_contain_text("deploy")


def test_a_key_with_a_line_break_survives_its_field(cluster, sign_in, prices):
    prices.put(item_of(id="a\r\n1", price=1), item_of(id="a\r\n2", price=2))
    page = sign_in(cluster, f"/tables/{prices.name}/item/history/?partition=a%0D%0A1")
    field = page.get_by_label("id (String)")
    expect(field).to_have_value(r"a\r\n1")
    field.fill(r"a\r\n2")
    field.press("Enter")
    expect(page.locator("#timeline > li")).to_contain_text(["price 2"])


def test_changes_name_their_writers_and_the_chosen_are_undone(cluster, sign_in, prices):
    for name in ("a/#", "b", "c"):
        reprice(cluster, prices, "deploy", name, 0)
    reprice(cluster, prices, "shop", "b", 7)
    page = sign_in(cluster, f"/tables/{prices.name}/changes/")
    writers = page.locator("#writers tbody tr")
    expect(writers.filter(has_text="shop").locator(".number")).to_have_text(["1", "1"])
    writers.get_by_role("link", name="deploy").first.click()
    expect(page.locator("#rows tr", has_text="Written since by shop")).to_contain_text("price 10 → 0")
    writers.get_by_role("link", name="shop").click()
    expect(page.locator("#rows .differences")).to_have_text(["price 0 → 7"])
    page.go_back()
    expect(page.locator("#tally")).to_have_text("3 items")

    page.get_by_label("Select all that are shown").check()
    page.get_by_label("Select c", exact=True).uncheck()
    for name in ("Undo 1 selected…", "Revert 1 item", "Start"):
        page.get_by_role("button", name=name, exact=True).click()
    expect(page.locator("#edit [role=status]")).to_have_text("Done")
    assert {one["id"]["S"]: one["price"]["N"] for one in prices.items()} == {"a/#": "10", "b": "7", "c": "0"}
