"""Damaging a table with a bulk update, and mending it with Undo."""

import pytest
from playwright.sync_api import expect

from tests.support.bulk import contents, fill, keep_history
from tests.support.regions import plain_table
from tests.support.tables import fresh_name
from tests.support.values import item_of

pytestmark = pytest.mark.long


@pytest.fixture
def table(cluster):
    client, name = cluster.client(), fresh_name()
    plain_table(client, name)
    fill(client, name, [item_of(pk=f"k{n}", price=n + 1) for n in range(1000)])
    keep_history(client, name)
    yield name
    client.delete_table(TableName=name)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def carry_out(page, label, outcome):
    press(page, label)
    press(page, "Start")
    expect(page.locator("#edit [role=status]")).to_have_text(outcome)


def test_a_bulk_update_is_traced_and_undone_but_for_an_item_written_since(cluster, sign_in, table):
    client = cluster.client()
    first = contents(client, table)
    page = sign_in(cluster, f"/tables/{table}/")
    press(page, "Update…")
    page.get_by_label("Update expression").fill("SET #price = :wrong")
    expect(page.get_by_label("Type of :wrong")).to_have_value("N")
    page.get_by_label("Type of :wrong").select_option("S")
    page.get_by_label("Value of :wrong").fill("free")
    press(page, "Preview")
    expect(page.get_by_role("region", name="Items before and after").get_by_text("free")).to_have_count(5)
    assert contents(client, table) == first
    carry_out(page, "Update 1,000 items", "Done")
    assert {item["price"]["S"] for item in contents(client, table).values()} == {"free"}

    mended = item_of(pk="k7", price=70)
    client.put_item(TableName=table, Item=mended)
    writer = page.get_by_role("heading", level=1).inner_text()
    expect(page.get_by_role("button", name="Undo")).to_be_visible()
    page.get_by_role("link", name="See the items").click()
    page.get_by_role("link", name="Changes", exact=True).click()
    most = page.get_by_role("region", name="Writers").locator("tbody tr").first
    expect(most).to_contain_text(f"{writer} by {cluster.username}")
    expect(most).to_contain_text("1,000")
    most.get_by_role("link", name=writer).click()
    expect(page.get_by_role("link", name="Remove the filter Kind: bulk")).to_be_visible()
    press(page, "Undo all…")
    carry_out(page, "Revert 999 items", "Done, with skips")
    expect(page.get_by_role("region", name="Skipped and failed items").locator("tbody tr > *")).to_have_text(
        ["k7", "Skipped", "It was written again since."]
    )
    assert contents(client, table) == first | {"k7": mended}
    page.get_by_role("link", name="k7", exact=True).click()
    expect(page.locator("#timeline > li")).to_have_count(3)
