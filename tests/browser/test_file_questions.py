"""A file with two readings gets a question, and the page has the control that answers it."""

import pytest
from playwright.sync_api import expect

from tests.support.tables import rest_table
from tests.support.values import item_of
from tests.support.workbooks import workbook


def csv_file(data):
    return {"name": "saved.csv", "mimeType": "text/csv", "buffer": data}


def test_an_imports_questions_are_answered_one_by_one(cluster, sign_in):
    text = "Sorted by\tid\nid\tname\tfloors\na\tZoë\t1,2\nTotal\t\t3\n"
    with rest_table(cluster, id="S") as table:
        page = sign_in(cluster, f"/tables/{table.name}/import/")
        card = page.get_by_role("region", name="This import")

        def asked(label):
            expect(card.get_by_label(label)).to_have_attribute("aria-invalid", "true")
            return card.get_by_label(label)

        page.get_by_label("File of items").set_input_files(csv_file(text.encode("cp1252")))
        asked("Encoding").fill("cp1252")
        page.keyboard.press("Tab")
        asked("Header line").fill("2")
        page.keyboard.press("Tab")
        asked("Extra rows").select_option("Skip")
        asked("Type of floors").select_option("S")
        expect(card).to_contain_text("The file has 1 row, and all are valid.")
        card.get_by_label("Delimiter").select_option("Comma")
        expect(card).to_contain_text("The header line does not name the table's key")
        card.get_by_label("Delimiter").select_option("Tab")
        card.get_by_role("button", name="Import 1 row").click()
        expect(card.get_by_role("link", name="See the items")).to_be_visible()
        assert table.items() == [item_of(id="a", name="Zoë", floors="1,2")]


@pytest.mark.long
def test_a_curves_unit_is_asked_for(cluster, sign_in, console_errors):
    page = sign_in(cluster, "/elasticity/")
    page.get_by_label("Shape").select_option("file")
    page.get_by_label("CSV file").set_input_files(csv_file(b"time,count\n23:00,7200\n00:00,3600\n"))
    expect(page.get_by_text("Choose their unit.")).to_be_visible()
    assert "400" in console_errors.pop()
    page.get_by_label("Unit of the requests").select_option("per row")
    expect(page.get_by_text("10,800 requests in 2 hours")).to_be_visible()


@pytest.mark.long
def test_a_workbooks_sheet_is_asked_for(cluster, sign_in):
    data = workbook(May=[["id"], ["a"]], June=[["id", "zip", "price"], ["b", "007", 1.5]])
    with rest_table(cluster, id="S") as table:
        page = sign_in(cluster, f"/tables/{table.name}/import/")
        card = page.get_by_role("region", name="This import")
        page.get_by_label("File of items").set_input_files(csv_file(data) | {"name": "stock.xlsx"})
        card.get_by_label("List or sheet to take").fill("June")
        page.keyboard.press("Tab")
        expect(card.get_by_label("Type of price")).to_have_value("N")
        card.get_by_role("button", name="Import 1 row").click()
        expect(card.get_by_role("link", name="See the items")).to_be_visible()
        assert table.items() == [item_of(id="b", zip="007", price=1.5)]
