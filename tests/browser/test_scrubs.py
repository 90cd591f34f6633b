import pytest
from playwright.sync_api import expect

from tests.support.scrubs import damage
from tests.support.tables import rest_table

ITEM = {"pk": {"S": "only"}, "word": {"S": "sound"}}


@pytest.mark.long
def test_a_row_that_a_leader_lost_is_found_shown_and_repaired(cluster, sign_in):
    key = {"pk": ITEM["pk"]}
    with rest_table(cluster, pk="S") as table:
        table.put(ITEM)
        node, range_id = damage(cluster, table, key, "DELETE FROM stored_row", on_leader=True)
        assert table.items() == []

        page = sign_in(cluster, "/scrubs/")
        page.get_by_role("button", name="Scrub now").click()
        newest = page.locator("tbody tr").first
        expect(newest.get_by_text("Repaired", exact=True)).to_be_visible()
        expect(newest).to_contain_text(f"{node}, range {range_id}: 1 missing row of {table.name}, repaired")
        expect(page.get_by_role("button", name="Scrub now")).to_be_enabled()
        assert table.items() == [ITEM]

    scrub = cluster.rest("GET", "scrubs/")[1]["results"][0]
    assert (scrub["verdict"], scrub["started_by"], scrub["unchecked"]) == ("repaired", cluster.username, {})
    assert scrub["findings"] == [
        {
            "range": range_id,
            "node": node,
            "table": table.name,
            "damage": "missing",
            "rows": 1,
            "repaired": True,
        }
    ]
    assert cluster.rest("GET", f"scrubs/{scrub['id'] + 1}/")[0] == 404
