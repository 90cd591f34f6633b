import re

import pytest
from playwright.sync_api import expect


@pytest.mark.long
def test_make_a_key_revoke_it_and_find_both_in_the_audit(cluster, sign_in):
    page = sign_in(cluster, "/keys/")
    page.get_by_role("button", name="New key").click()
    page.get_by_label("Name", exact=True).fill("<b>reports</b>")
    page.get_by_label("Only these tables").fill("Shop, Visits")
    page.get_by_label("Read-only").check()
    page.get_by_role("button", name="Make key").click()
    expect(page.locator("#issued")).to_contain_text("AWS_SECRET_ACCESS_KEY=")
    key_id = re.search(r"AWS_ACCESS_KEY_ID=(\w+)", page.locator("#issued").inner_text())[1]
    with page.expect_navigation():
        page.get_by_role("button", name="Done").click()

    row = page.get_by_role("row").filter(has_text=key_id)
    expect(row.get_by_role("cell")).to_contain_text(["admin", "Read", "Shop, Visits"])
    row.get_by_role("button", name="Revoke <b>reports</b>").click()
    with page.expect_navigation():
        page.get_by_role("button", name="Revoke key").click()
    expect(row).to_have_count(0)

    page.goto(f"{cluster.url}/audit/")
    page.get_by_label("Target or detail").fill(key_id)
    page.get_by_role("button", name="Filter").click()
    expect(page.get_by_role("rowheader")).to_have_text(["key.revoke", "key.create"])
    expect(page.get_by_role("table")).to_contain_text("<b>reports</b>")
