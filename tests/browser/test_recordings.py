import re

import pytest
from playwright.sync_api import expect

from tests.support.sandboxes import sandbox
from tests.support.tables import rest_table


@pytest.mark.long
def test_record_price_download_upload_and_compare(cluster, sign_in, tmp_path):
    with sandbox(cluster) as inside, rest_table(inside, id="S") as table:
        client, key = inside.client(), {"id": {"S": "ORDER#1"}}
        page = sign_in(cluster, "/traffic/recordings/")
        with page.expect_navigation():
            page.get_by_label("Sandbox", exact=True).select_option(str(inside.id))
        expect(page.get_by_role("region", name="Sandbox in view")).to_be_visible()
        dialog = page.get_by_role("dialog")

        def record(name, *calls):
            page.get_by_role("button", name="Start recording").click()
            dialog.get_by_label("Name (optional)").fill(name)
            dialog.get_by_role("button", name="Start").click()
            row = page.get_by_role("row").filter(has_text=name)
            expect(dialog).to_have_count(0)
            for call, request in calls:
                call(TableName=table.name, **request)
            expect(row.get_by_role("cell", name=str(len(calls)), exact=True)).to_be_visible()
            row.get_by_role("button", name="Stop").click()
            expect(row).to_contain_text("Finished")

        usual = (client.put_item, {"Item": key}), (client.get_item, {"Key": key})
        record("<before>", *usual)
        record("after", *usual, (client.scan, {}))
        with page.expect_download() as download:
            page.get_by_role("link", name="Download after").click()
        download.value.save_as(file := tmp_path / download.value.suggested_filename)
        page.get_by_role("button", name="Upload a file").click()
        dialog.get_by_label("File").set_input_files(file)
        dialog.get_by_role("button", name="Upload").click()
        expect(page.get_by_role("heading", level=1)).to_have_text("after.json")
        expect(page.get_by_text("A file holds no times")).to_be_visible()

        # One of each a second: 2 x 0.5 read units at $0.125 a million, and 1 write unit at $0.625.
        page.get_by_label("Calls a second, in total").fill("3")
        page.get_by_role("button", name="Price", exact=True).click()
        expect(page.get_by_role("row", name="In all")).to_contain_text("$1.94")
        # A Scan of 8,192 KB takes 1,024 units.
        page.get_by_label(re.compile("^Items in")).fill("8,192")
        page.get_by_label(re.compile("^Bytes in an item")).fill("1024")
        page.get_by_label("Calls a second of Scan").fill("0.5")
        page.get_by_role("button", name="Price", exact=True).click()
        expect(page.locator("#patterns").get_by_role("row", name="Scan")).to_contain_text("$165.89")

        page.get_by_label("The old recording").select_option(index=1)
        page.get_by_role("button", name="Compare").click()
        expect(page.locator("#changes")).to_contain_text("It is a new Scan.")

        page.get_by_role("button", name="Delete").click()
        dialog.get_by_role("button", name="Delete").click()
        expect(page.locator("#recordings tbody th")).to_have_text(["after", "<before>"])
        # It would report the sandbox's end.
        page.close()
