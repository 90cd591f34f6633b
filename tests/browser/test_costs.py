import pytest
from playwright.sync_api import expect


@pytest.mark.long
def test_the_calculator_keeps_its_inputs_in_the_url(cluster, sign_in):
    page = sign_in(cluster, "/calculator/")
    page.get_by_label("Paste an item").fill('{"id": "<b>7</b>"}')
    page.get_by_label("Writes a second").fill("1000")
    writes = page.get_by_role("row", name="On-demand writes")
    expect(writes).to_contain_text("$1,620.00")
    page.reload()
    expect(writes).to_contain_text("$1,620.00")
    expect(page.get_by_label("Item size, bytes")).to_have_value("10")


@pytest.mark.long
def test_an_uploaded_demand_throttles_a_small_fixed_capacity(cluster, sign_in):
    page = sign_in(cluster, "/elasticity/")
    page.get_by_label("Shape").select_option("file")
    page.get_by_label("Fixed units").fill("10")
    curve = {"name": "day.csv", "mimeType": "text/csv", "buffer": b"time;requests\n9:00;20\n9:30;20\n"}
    page.get_by_label("CSV file").set_input_files(curve)
    # Half of an hour's 72,000 requests, less five minutes of burst.
    expect(page.get_by_role("row", name="Fixed")).to_contain_text("33,000")
