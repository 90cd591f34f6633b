import pytest
from playwright.sync_api import expect

from tests.support.regions import EUROPE, client_in, with_regions
from tests.support.tables import rest_table

pytestmark = pytest.mark.long


def test_a_replica_is_added_and_removed(cluster, sign_in):
    europe = client_in(with_regions(cluster), EUROPE)
    with rest_table(cluster, pk="S") as table:
        page = sign_in(cluster, f"/tables/{table.name}/overview/")
        dialog = page.get_by_role("dialog")
        page.get_by_role("button", name="Add replica").click()
        dialog.get_by_label("Region", exact=True).select_option(EUROPE)
        dialog.get_by_role("button", name="Add replica").click()
        expect(page.get_by_role("link", name=f"Global, also in {EUROPE}")).to_be_visible()
        expect(page.get_by_role("link", name=EUROPE, exact=True)).to_be_visible()
        assert table.name in europe.list_tables()["TableNames"]

        page.get_by_role("button", name=f"Remove {EUROPE}").click()
        dialog.get_by_role("textbox").fill(EUROPE)
        dialog.get_by_role("button", name="Remove").click()
        expect(page.get_by_role("link", name="Global, also in")).to_have_count(0)
        assert table.name not in europe.list_tables()["TableNames"]
