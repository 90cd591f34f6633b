"""Working in the grid of the Items tab."""

import pytest
from playwright.sync_api import expect

from tests.support.tables import rest_table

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
