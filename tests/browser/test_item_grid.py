"""Working in the grid of the Items tab."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.dynamodb import index
from tests.support.tables import EVERY_TYPE, rest_table
from tests.support.waiting import wait_for

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def orders(cluster):
    with rest_table(cluster, customer="S", number="N") as table:
        for number in range(1, 8):
            state = "open" if number > 5 else "sent"
            table.put({"customer": {"S": "ada"}, "number": {"N": str(number)}, "state": {"S": state}})
        yield table


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def expect_selected(page, *numbers):
    expect(page.locator("tbody tr:has(:checked) > :nth-child(3)")).to_have_text(list(map(str, numbers)))
    expect(page.locator("#acted-on")).to_have_text(f"{len(numbers)} selected" if numbers else "All pages")


def test_rows_are_selected_by_mouse_and_keyboard(cluster, sign_in, orders):
    page = sign_in(cluster, f"/tables/{orders.name}/?consistent=1&size=5")
    page.get_by_label("Select ada, 2").click()
    page.get_by_label("Select ada, 4").click(modifiers=["Shift"])
    expect_selected(page, 2, 3, 4)
    for key, numbers in [
        ("Escape", []),
        ("Shift+ArrowDown", [4, 5]),
        ("ArrowRight", [4, 5]),
        ("Space", [4]),
        ("Control+a", [1, 2, 3, 4, 5]),
    ]:
        page.keyboard.press(key)
        expect_selected(page, *numbers)
    button(page, "Next").click()
    expect_selected(page)
    page.get_by_label("Select every row").check()
    expect_selected(page, 6, 7)
    button(page, "Clear selection").click()
    expect_selected(page)


def cell(page, name, row=0):
    page.locator("#rows tbody").wait_for()
    place = page.locator("#rows thead tr > *").all_text_contents().index(name)
    return page.locator("#rows tbody tr").nth(row).locator("> *").nth(place)


def retype(page, name, text):
    cell(page, name).dblclick()
    page.get_by_label(f"Value of {name}").fill(text)
    page.keyboard.press("Enter")


def test_a_cell_changes_its_attribute_alone_and_overwrites_nothing_unseen(cluster, sign_in, console_errors):
    indexes = [index("by-size", "KEYS_ONLY", size="N")]
    with rest_table(cluster, id="S", GlobalSecondaryIndexes=indexes) as table:
        item = {"id": {"S": "a"}, "size": {"N": "1"}, **EVERY_TYPE}
        table.put(item)
        page = sign_in(cluster, f"/tables/{table.name}/?index=by-size")

        def shows_the_row():
            page.reload()
            return page.locator("#cost:not(:empty)").inner_text().startswith("1 returned")

        wait_for(shows_the_row, 60)
        retype(page, "size", "9007199254740993.0")
        expect(cell(page, "size")).to_have_text("9007199254740993")
        item["size"] = {"N": "9007199254740993"}
        assert table.items() == [item]

        table.put(item | {"size": {"N": "5"}})
        retype(page, "size", "many")
        expect(page.locator(".cell-editor")).to_contain_text("It now has 5 here")
        button(page, "Run").click()
        expect(page.get_by_label("Type of size")).to_be_focused()
        expect(page.get_by_label("Value of size")).to_have_value("many")
        button(page, "Save").click()
        expect(page.locator(".cell-editor [role=alert]")).to_contain_text(re.compile("numeric|number"))
        assert "400" in console_errors.pop()
        page.get_by_label("Value of size").fill("6")
        page.keyboard.press("Enter")
        expect(cell(page, "size")).to_have_text("6")

        page.goto(f"{cluster.url}/tables/{table.name}/?consistent=1")
        retype(page, "digits as text", "008")
        expect(cell(page, "digits as text")).to_have_text("008")
        cell(page, "numbers").focus()
        page.keyboard.press("Enter")
        page.get_by_label("Member 1 of numbers", exact=True).fill("0.2")
        page.keyboard.press("Enter")
        expect(cell(page, "numbers")).to_be_focused()
        cell(page, "__proto__").dblclick()
        button(page, "Remove attribute").click()
        expect(cell(page, "__proto__")).to_have_text("")
        del item["__proto__"]
        item |= {"size": {"N": "6"}, "digits as text": {"S": "008"}}
        assert table.items() == [item | {"numbers": {"NS": ["0.2", "9007199254740993"]}}]

        table.call("delete", Key={"id": item["id"]})
        retype(page, "size", "7")
        expect(page.get_by_text("This item has been deleted")).to_be_visible()
        page.keyboard.press("Escape")
        expect(cell(page, "size")).to_have_text("6")
        assert table.items() == []


def test_a_cell_of_a_leaderless_table_keeps_the_rest_of_a_newer_item(cluster, sign_in):
    with rest_table(cluster, id="S", Replication={"Mode": "leaderless"}) as table:
        item = {"id": {"S": "a"}, "colour": {"S": "red"}}
        context = table.call("put", Item=item)["context"]
        page = sign_in(cluster, f"/tables/{table.name}/?consistent=1")
        expect(cell(page, "colour")).to_have_text("red")
        table.call("put", Item=item | {"size": {"N": "1"}}, context=context)
        retype(page, "colour", "blue")
        expect(cell(page, "colour")).to_have_text("blue")
        assert table.call("get", Key={"id": item["id"]})["versions"] == [
            {"Item": item | {"size": {"N": "1"}, "colour": {"S": "blue"}}}
        ]


def expect_numbers(page, *numbers):
    expect(page.locator("#rows tbody tr > :nth-child(3)")).to_have_text(list(map(str, numbers)))


def test_a_filter_is_built_around_a_typed_one_then_saved_exported_and_shown_as_code(cluster, sign_in, orders):
    page = sign_in(cluster, f"/tables/{orders.name}/?consistent=1")
    expression = page.get_by_label("Filter expression")
    expect_numbers(page, *range(1, 8))
    expression.fill("#s = :s or attribute_exists(nope)")
    page.get_by_label("Attribute for #s").fill("state")
    page.get_by_label("Value of :s").fill("sent")
    for number, comparison, value in [(1, "is less than", "2"), (2, "is at least", "5")]:
        button(page, "Add condition").click()
        page.keyboard.type("number")
        page.get_by_label(f"Comparison of #f{number}").select_option(comparison)
        page.get_by_label(f"Value of :f{number}").fill(value)
    page.get_by_label("Join the conditions").select_option("or")
    expect(expression).to_have_value("(#s = :s or attribute_exists(nope)) AND (#f1 < :f1 OR #f2 >= :f2)")

    button(page, "Save search").click()
    page.get_by_label("Name", exact=True).fill("<b>Edges")
    button(page, "Save").click()
    expect_numbers(page, 1, 5)
    page.goto(f"{cluster.url}/tables/{orders.name}/")
    page.get_by_role("link", name="<b>Edges").click()
    expect_numbers(page, 1, 5)
    expect(page.get_by_label("Comparison of #f2")).to_have_value("is at least")

    button(page, "Show as code").click()
    button(page, "AWS CLI").click()
    expect(page.locator("#program")).to_contain_text('":f2": {"N": "5"}')
    button(page, "Done").click()
    button(page, "Export").click()
    page.get_by_label("Format").select_option("JSON")
    button(page, "Start export").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert [item["number"] for item in json.loads(download.value.path().read_text())] == [1, 5]

    button(page, "Remove the saved search <b>Edges").click()
    button(page, "Remove").click()
    expect(page.get_by_role("link", name="<b>Edges")).to_have_count(0)
    button(page, "Remove condition 1").click()
    expect(expression).to_have_value("(#s = :s or attribute_exists(nope)) AND #f2 >= :f2")
    # What the builder cannot show stays in the expression, and its values get fields of their own.
    expression.fill("NOT #f2 >= :f2")
    expect(page.get_by_role("group", name="Condition 1")).to_have_count(0)
    button(page, "Run").click()
    expect_numbers(page, 1, 2, 3, 4)
