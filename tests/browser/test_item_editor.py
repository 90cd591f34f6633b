import json

import pytest
from playwright.sync_api import expect

from tests.support.carts import carts_table
from tests.support.tables import EVERY_TYPE, rest_table

KEY = {"id": {"N": "1"}}
ITEM = {**KEY, "colour": {"S": "red"}, "size": {"S": "small"}, "shape": {"S": "round"}}
ADD_ONE = {"Action": "ADD", "Value": {"N": "1"}}


@pytest.fixture
def table(cluster, console_errors):
    with rest_table(cluster, id="N") as table:
        yield table
    # Browsers log every reply that is not a success.
    console_errors[:] = [error for error in console_errors if "409" not in error]


@pytest.fixture
def edit(cluster, sign_in, table):
    def edit(item):
        table.put(item)
        page = sign_in(cluster, f"/tables/{table.name}/item/?partition=1")
        expect(page.get_by_role("heading", name="Edit item")).to_be_visible()
        return page

    return edit


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def save(page, confirm=None):
    press(page, "Save")
    if confirm:
        press(page, confirm)
    expect_saved(page)


def expect_saved(page):
    expect(page.get_by_text("Saved.", exact=True)).to_be_visible()


def value(page, name):
    return page.get_by_label(f"Value of {name}", exact=True)


@pytest.mark.parametrize("views", [[], ["DynamoDB JSON"], ["DynamoDB JSON", "Form"]])
def test_saving_keeps_every_type_and_digit(table, edit, views):
    page = edit({**ITEM, **EVERY_TYPE})
    value(page, "colour").fill("blue")
    for view in views:
        press(page, view)
    save(page)
    assert table.items() == [{**ITEM, **EVERY_TYPE, "colour": {"S": "blue"}}]


@pytest.mark.long
def test_text_with_control_characters_can_be_edited(table, edit):
    page = edit({**KEY, "text": {"S": "a\r\n\0\\"}})
    value(page, "text").press("End")
    page.keyboard.type(r"b\r")
    save(page)
    assert table.items() == [{**KEY, "text": {"S": "a\r\n\0\\b\r"}}]


@pytest.mark.long
def test_an_item_is_added_by_keyboard_and_deleted(cluster, sign_in, table):
    page = sign_in(cluster, f"/tables/{table.name}/item/")
    value(page, "id").fill("1.0")
    keyboard = page.keyboard
    for keys in ("Tab", "Enter", *"tags", "Tab", *"Number s", "Tab", "Tab", "Tab", *"0.10"):
        keyboard.press(keys)
    keyboard.press("Enter")
    expect_saved(page)
    assert table.items() == [{**KEY, "tags": {"NS": ["0.1"]}}]
    press(page, "Delete item")
    press(page.get_by_role("dialog"), "Delete item")
    page.wait_for_url(f"{cluster.url}/tables/{table.name}/")
    assert table.items() == []


@pytest.mark.long
def test_bad_input_is_explained_and_kept(table, edit, console_errors):
    page = edit(ITEM)
    page.get_by_label("Name of size").fill("colour")
    press(page, "Save")
    expect(page.get_by_text("Two attributes are named colour")).to_be_visible()
    press(page, "Remove size")
    press(page, "DynamoDB JSON")
    text = page.get_by_label("The item in DynamoDB JSON")
    for typed, action, words in [
        ("{", "Form", "not JSON"),
        (json.dumps({**KEY, "n": {"N": 9007199254740993}}), "Form", "takes quoted text"),
        ("{}", "Save", "needs its key id"),
        (json.dumps({**KEY, "n": {"N": "1" * 39}}), "Save", "38 significant digits"),
    ]:
        text.fill(typed)
        press(page, action)
        expect(page.get_by_text(words)).to_be_visible()
        expect(text).to_have_value(typed)
    assert table.items() == [ITEM]
    assert "400" in console_errors.pop()


def test_another_writers_change_is_shown_and_merged(table, edit):
    page = edit(ITEM)
    theirs = {**ITEM, "colour": {"S": "green"}, "size": {"S": "large"}, "added": {"N": "1"}}
    table.put(theirs)
    value(page, "colour").fill("blue")
    press(page, "Remove shape")
    press(page, "Save")
    expect(page.get_by_role("dialog").get_by_role("row", name="colour")).to_contain_text("bluegreen")
    press(page, "Cancel")
    expect(value(page, "colour")).to_have_value("blue")

    press(page, "Save")
    press(page, "Save the chosen values")
    expect(page.locator("dialog input:invalid")).to_have_count(2)
    expect(page.get_by_role("dialog").get_by_role("radio")).to_have_count(2)
    assert table.items() == [theirs]
    page.get_by_role("radio", name="blue").check()
    table.put({**theirs, "colour": {"S": "grey"}})
    press(page, "Save the chosen values")
    expect_saved(page)
    assert table.items() == [{**KEY, "colour": {"S": "blue"}, "size": {"S": "large"}, "added": {"N": "1"}}]


@pytest.mark.long
def test_a_deleted_item_comes_back_only_if_asked(table, edit):
    page = edit(ITEM)
    table.call("delete", Key=KEY)
    press(page, "Save")
    expect(page.get_by_text("Another writer deleted this item")).to_be_visible()
    assert table.items() == []
    press(page, "Save it again")
    expect_saved(page)
    assert table.items() == [ITEM]


@pytest.mark.long
def test_a_delete_notices_another_writers_change(table, edit):
    page = edit(ITEM)
    table.put({**ITEM, "colour": {"S": "green"}})
    press(page, "Delete item")
    press(page.get_by_role("dialog"), "Delete item")
    expect(page.get_by_role("row", name="colour")).to_contain_text("redgreen")
    table.put({**ITEM, "colour": {"S": "grey"}})
    with page.expect_navigation():
        press(page, "Delete it anyway")
    assert table.items() == []


def test_adding_under_a_taken_key_is_a_conflict(cluster, sign_in, table):
    table.put(ITEM)
    page = sign_in(cluster, f"/tables/{table.name}/item/")
    value(page, "id").fill("1.0")
    press(page, "Save")
    expect(page.get_by_text("already exists")).to_be_visible()
    expect(page.get_by_role("row", name="colour")).to_contain_text("absentred")
    assert table.items() == [ITEM]


@pytest.mark.long
def test_another_spelling_of_the_key_is_no_move(table, edit):
    page = edit(ITEM)
    value(page, "id").fill("1.00")
    save(page)
    assert table.items() == [ITEM]


def test_a_changed_key_moves_the_item_but_never_onto_another(table, edit):
    page = edit(ITEM)
    neighbour = {"id": {"N": "2"}}
    table.put(neighbour)
    value(page, "id").fill("2")
    press(page, "Save")
    expect(page.get_by_text("already exists")).to_be_visible()
    value(page, "id").fill("3")
    save(page, confirm="Move item")
    assert sorted(table.items(), key=lambda item: item["id"]["N"]) == [neighbour, {**ITEM, "id": {"N": "3"}}]
    assert page.url.endswith("partition=3")


def test_a_move_takes_along_what_another_writer_changes_meanwhile(table, edit):
    page = edit(ITEM)
    value(page, "id").fill("2")
    press(page, "Save")
    expect(page.get_by_text("Move this item?")).to_be_visible()
    table.put({**ITEM, "size": {"S": "large"}})
    theirs = {**ITEM, "colour": {"S": "green"}}
    page.route("**/delete/", lambda route: (table.put(theirs), route.continue_()), times=1)
    press(page, "Move item")
    expect_saved(page)
    assert table.items() == [{**theirs, "id": {"N": "2"}}]


@pytest.mark.long
def test_an_interrupted_move_says_so_and_can_be_finished(table, edit, console_errors):
    page = edit(ITEM)
    page.route("**/delete/", lambda route: route.abort(), times=1)
    value(page, "id").fill("2")
    press(page, "Save")
    press(page, "Move item")
    expect(page.get_by_text("Save again to finish")).to_be_visible()
    save(page, confirm="Move item")
    assert table.items() == [{**ITEM, "id": {"N": "2"}}]
    assert "ERR_FAILED" in console_errors.pop()


def test_an_item_is_saved_though_another_writer_comes_before_every_request(table, edit):
    page = edit({**ITEM, **EVERY_TYPE, "hits": {"N": "0"}})
    hits = []

    def write_first(route):
        hits.append(table.call("update", Key=KEY, AttributeUpdates={"hits": ADD_ONE}))
        route.continue_()

    page.route("**/api/v1/tables/**", write_first)
    value(page, "colour").fill("blue")
    for name in ("shape", *EVERY_TYPE.keys() - KEY.keys()):
        press(page, f"Remove {name}")
    save(page)
    mine = {**KEY, "colour": {"S": "blue"}, "size": ITEM["size"]}
    assert table.items() == [{**mine, "hits": {"N": str(len(hits))}}]


def test_a_leaderless_item_keeps_both_writers_changes_in_one_version(cluster, sign_in):
    with carts_table(cluster) as carts:
        table = carts.table
        item = {"id": {"S": "mine"}, "colour": {"S": "red"}, "size": {"S": "small"}}
        context = table.call("put", Item=item)["context"]
        page = sign_in(cluster, f"/tables/{table.name}/item/?partition=mine")
        value(page, "colour").fill("blue")
        table.call("put", Item={**item, "size": {"S": "large"}}, context=context)
        save(page)
        assert table.items() == [{**item, "colour": {"S": "blue"}, "size": {"S": "large"}}]
        expect(page.locator("#siblings")).to_be_empty()
