"""The Designer, as an engineer uses it."""

import re
import uuid
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from console.designer.model.design import Pattern
from console.designer.model.documents import to_document
from tests.support.design_files import read
from tests.support.designer_page import button, open_tab, settled_price
from tests.support.designs import BY_TOPIC, notes
from tests.support.replicated_templates import WORLDWIDE
from tests.support.waiting import wait_for


@pytest.fixture
def name(cluster):
    """For a design and its table, neither of which outlives the test."""
    name = f"Shop{uuid.uuid4().hex[:8]}"
    yield name
    cluster.rest("DELETE", f"tables/{name}/")
    for design in cluster.rest("GET", "designs/")[1]["results"]:
        if design["name"].startswith(name):
            cluster.rest("DELETE", f"designs/{design['id']}/")


@pytest.mark.long
def test_from_a_list_of_patterns_to_a_cheaper_index_that_answers_a_query(sign_in, cluster, name):
    page = sign_in(cluster, "/designs/")
    dialog = page.get_by_role("dialog")
    button(page, "New design").click()
    page.keyboard.type(f"{name}\n")

    button(page, "Paste a list").click()
    page.keyboard.insert_text("1. List a customer's orders, 50/s\n2. Place an order (1,200 a minute)")
    button(dialog, "Add patterns").click()
    expect(page.get_by_role("region", name="Pattern Place an order")).to_contain_text("PutItem20/s")

    button(page, "Describe entities").click()
    button(page, "Add entity").click()
    # Each key redraws the page, and so does each reply. None may take the focus or a letter.
    page.keyboard.type("Order", delay=30)
    expect(page.get_by_label("PK of Order")).to_have_value("ORDER#{id}")
    for attribute in ("customer", "total", "notes"):
        button(page, "Add attribute").click()
        page.keyboard.type(attribute, delay=10)
    page.get_by_label("Bytes of attribute 4").fill("3000")

    button(page, "Choose keys").click()
    dialog.get_by_role("checkbox", name="customer").check()
    expect(dialog).to_contain_text("Adds the global index GSI1")
    button(dialog, "Use these keys").click()
    page.get_by_role("checkbox", name="total").check()
    button(page, "Add samples").click()
    button(page, "Make some up").click()
    expect(page.get_by_role("region", name="Samples of GSI1").locator("tbody")).to_have_count(2)

    open_tab(page, "Keys and indexes")
    wide = settled_price(page)
    page.get_by_label("Projection").focus()
    expect(page.get_by_role("region", name="Samples of GSI1")).to_contain_text("notes-1")
    page.get_by_label("Projection").select_option("Keys and some attributes")
    page.get_by_role("checkbox", name="total").check()
    assert settled_price(page) < wide * 0.75
    expect(page.get_by_role("region", name="Samples of GSI1")).not_to_contain_text("notes-1")

    page.get_by_label("Index name").fill("ByCustomer")
    open_tab(page, "Patterns")
    expect(page.locator("#request")).to_contain_text('"IndexName": "ByCustomer"')
    expect(page.get_by_role("region", name="Result")).to_contain_text("total-2")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    button(page, "Deploy").click()
    expect(dialog).to_contain_text(f"{name}New3 samples")
    button(dialog, "Deploy").click()
    page.get_by_role("link", name=name).click()
    expect(page.locator("#rows tbody tr")).to_have_count(3)
    button(page, "Query").click()
    page.get_by_label("Table or index").select_option("ByCustomer")
    page.get_by_label("Partition key GSI1PK").fill("CUSTOMER#customer-1")

    def found():
        with page.expect_response("**/query/"):
            button(page, "Run").click()
        return page.locator("#rows tbody tr").count() == 2

    wait_for(found)
    expect(page.locator("#rows")).to_contain_text("total-1")
    expect(page.locator("#rows")).not_to_contain_text("notes")


@pytest.mark.long
def test_two_peoples_edits_are_merged_and_neither_is_lost(sign_in, cluster, console_errors, name):
    def stored(design_id):
        patterns = cluster.rest("GET", f"designs/{design_id}/")[1]["design"]["patterns"]
        return [(pattern["name"], pattern["rate"]) for pattern in patterns]

    design = {"name": name, "patterns": [{"name": "a"}, {"name": "b"}, {"name": "c"}]}
    saved = cluster.rest("POST", "designs/", {"design": design})[1]
    page = sign_in(cluster, f"/designs/{saved['id']}/")
    page.get_by_role("region", name="Pattern b").get_by_role("button", expanded=False).click()
    page.get_by_label("Pattern name").click()

    theirs = design | {"patterns": [{"name": "b", "rate": 7}, {"name": "c", "rate": 3}, {"name": "d"}]}
    cluster.rest("PUT", f"designs/{saved['id']}/", {"design": theirs, "revision": saved["revision"]})
    page.keyboard.type("ee")
    expect(page.locator("#trouble")).to_contain_text("Somebody else has changed this design")
    page.keyboard.type("s")
    page.get_by_label("Calls a second").fill("9")
    assert stored(saved["id"]) == [("b", 7), ("c", 3), ("d", 1)]

    button(page, "Review and merge").click()
    page.get_by_role("radio", name="9").check()
    button(page, "Merge").click()
    expect(page.locator("#saved")).to_have_text("Saved")
    assert stored(saved["id"]) == [("bees", 9), ("c", 3), ("d", 1)]
    listed = cluster.rest("GET", "designs/")[1]["results"]
    (copy,) = [each for each in listed if each["name"] == f"{name} (not chosen)"]
    assert stored(copy["id"]) == [("bees", 7), ("c", 3), ("d", 1)]
    console_errors[:] = [error for error in console_errors if "409" not in error]


def test_each_new_entity_gets_keys_of_its_own_which_find_it_alone(sign_in, cluster, name):
    table = {"name": name, "partition_key": {"name": "PK"}, "sort_key": {"name": "SK"}}
    names = ["Order", "Order item", "order-item"]
    design = {"name": name, "tables": [table], "patterns": [{"name": "a"}, {"name": "b"}, {"name": "c"}]}
    saved = cluster.rest("POST", "designs/", {"design": design})[1]
    page = sign_in(cluster, f"/designs/{saved['id']}/")
    dialog = page.get_by_role("dialog")
    for entity, label in zip(names, ["ORDER", "ORDER_ITEM", "ORDER_ITEM_2"], strict=True):
        open_tab(page, "Entities")
        button(page, "Add entity").click()
        page.keyboard.type(entity)
        expect(page.get_by_label(f"PK of {entity}", exact=True)).to_have_value(f"{label}#{{id}}")
        button(page, "Choose keys").click()
        dialog.get_by_label("It finds").select_option(entity)
        button(dialog, "Use these keys").click()
        expect(dialog).to_have_count(0)
    open_tab(page, "Samples")
    button(page, "Make some up").click()
    expect(page.get_by_role("region", name="Samples of GSI1")).to_be_visible()
    expect(page.locator("#saved")).to_have_text("Saved")

    design = cluster.rest("GET", f"designs/{saved['id']}/")[1]["design"]
    analysis = cluster.rest("POST", "designs/analyze/", {"design": design})[1]
    assert analysis["problems"] == analysis["advice"] == []
    found = [
        [item["PK"]["S"].split("#")[0] for item in row["result"]["items"]] for row in analysis["patterns"]
    ]
    assert found == [["ORDER"] * 3, ["ORDER_ITEM"] * 3, ["ORDER_ITEM_2"] * 3]
    named = """(entities) => import("/static/js/designs/planning.js")
        .then(({ entityNamedIn }) => entityNamedIn("List order items", entities).name)"""
    assert page.evaluate(named, design["tables"][0]["entities"]) == "Order item"


def test_a_deploy_spares_an_index_that_was_added_after_its_dialog_opened(
    sign_in, cluster, console_errors, name
):
    def deployed(design):
        saved = cluster.rest("POST", "designs/", {"design": to_document(replace(design, name=name))})[1]
        path = f"designs/{saved['id']}/"
        assert cluster.rest("POST", f"{path}deploy/", {"update": True})[0] == 200
        return path

    def indexes():
        table = cluster.client().describe_table(TableName=name)["Table"]
        return [each["IndexName"] for each in table.get("GlobalSecondaryIndexes", [])]

    page = sign_in(cluster, "/" + deployed(notes(Pattern("By title"), name=name)))
    dialog = page.get_by_role("dialog")
    button(page, "Choose keys").click()
    dialog.get_by_role("checkbox", name="title").check()
    button(dialog, "Use these keys").click()
    button(page, "Deploy").click()
    expect(dialog).to_contain_text("Create the index GSI1")
    deployed(notes(name=name, indexes=(BY_TOPIC,)))
    button(dialog, "Deploy").click()
    expect(dialog.get_by_role("alert").or_(page.get_by_text("Deployed, and")).first).to_contain_text(
        "eployed"
    )
    assert indexes() == ["by-topic"]

    button(dialog, "Cancel").click()
    button(page, "Deploy").click()
    expect(dialog).to_contain_text("Set the missing GSI1PK, GSI1SK in 3 items.")
    dialog.get_by_role("checkbox", name="data is lost").check()
    button(dialog, "Deploy").click()
    page.get_by_text("What was done").click()
    expect(page.locator("#guide")).to_contain_text("Set index keys in 3 items.")
    assert indexes() == ["GSI1"]
    wait_for(lambda: cluster.client().scan(TableName=name, IndexName="GSI1")["Count"] == 3)
    console_errors[:] = [error for error in console_errors if "409" not in error]


def test_the_export_dialog_names_what_each_format_cannot_carry(sign_in, cluster, name):
    design = to_document(replace(read(WORLDWIDE)[0], name=name))
    page = sign_in(cluster, f"/designs/{cluster.rest('POST', 'designs/', {'design': design})[1]['id']}/")
    dialog = page.get_by_role("dialog")
    button(page, "Export").click()
    expect(dialog.get_by_role("status")).to_have_text("The file carries the whole design.")
    dialog.get_by_role("radio", name="Terraform").check()
    expect(dialog.get_by_role("status")).to_contain_text(re.compile("replica in eu-west-1: .*TableClass"))
    shown = dialog.get_by_role("listitem").all_text_contents()
    with page.expect_download() as download:
        button(dialog, "Download").click()
    assert re.findall("^# - (.*)", download.value.path().read_text(), re.MULTILINE) == shown
