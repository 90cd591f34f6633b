import pytest
from playwright.sync_api import expect

from tests.support.carts import cart_key, carts_table
from tests.support.faults import fault
from tests.support.tables import RestTable, fresh_name


@pytest.fixture
def carts(cluster):
    with carts_table(cluster) as carts:
        yield carts


def press(page, *names):
    for name in names:
        page.get_by_role("button", name=name, exact=True).click()


@pytest.mark.long
def test_a_conflict_from_a_split_appears_without_a_reload_and_is_merged(start_cluster, sign_in):
    cluster = start_cluster("--no-demo")
    with carts_table(cluster) as carts:
        context = carts.put("<b>/#%", "A")
        page = sign_in(cluster, "/conflicts/")
        expect(page.get_by_text("No conflicts")).to_be_visible()
        with fault(cluster, kind="split", zone="a"):
            carts.put("<b>/#%", "AB", context, zone="a")
            carts.put("<b>/#%", "AC", context, zone="b")

        expect(page.locator("#inbox a")).to_contain_text(["<b>/#%2 versions"])
        expect(page.locator("#conflict ins")).to_have_text(["C", "B"])
        expect(page.locator(".descent g")).to_have_count(3)
        press(page, "Merge", "Save the merged item")
        expect(page.get_by_text("This item has one version now.")).to_be_visible()
        expect(page.get_by_text("No conflicts")).to_be_visible()
        assert carts.get("<b>/#%")[0] == ["ABC"]
        page.close()


@pytest.mark.long
def test_picking_keeps_a_version_that_arrived_meanwhile(cluster, sign_in, carts):
    context = carts.diverge("mine", "A", "AB", "AC")
    page = sign_in(cluster, f"/conflicts/?table={carts.name}")
    press(page, "Keep version 2")
    carts.put("mine", "AD", context)
    expect(page.get_by_text("This item has changed since it was opened.")).to_be_visible()
    press(page, "Keep it")
    expect(page.get_by_text("Another version had arrived meanwhile")).to_be_visible()
    assert carts.get("mine")[0] == ["AB", "AD"]
    page.close()


@pytest.mark.long
def test_the_items_page_marks_siblings_and_the_editor_resolves_them(cluster, sign_in, carts):
    carts.diverge("mine", "A", "AB", "AC")
    page = sign_in(cluster, f"/tables/{carts.name}/")
    expect(page.get_by_role("link", name="2 versions")).to_be_visible()
    page.get_by_role("link", name="mine").click()
    press(page, "Start from version 2", "Save")
    expect(page.get_by_text("Saved.", exact=True)).to_be_visible()
    expect(page.locator("#siblings")).to_be_empty()
    assert carts.get("mine")[0] == ["AB"]


@pytest.mark.long
def test_the_forms_say_what_a_choice_risks(cluster, sign_in):
    table = RestTable(cluster, fresh_name())
    page = sign_in(cluster, "/tables/~new/")
    page.get_by_label("Table name").fill(table.name)
    page.get_by_label("Partition key", exact=True).fill("id")
    page.get_by_label("Leaderless").check()
    page.get_by_label("Write quorum").fill("4")
    expect(page.locator("#risks")).to_contain_text("W is 4 and N is 3")
    page.get_by_label("Write quorum").fill("1")
    expect(page.locator("#risks p")).to_contain_text(["With W=1", "R+W is 3"])
    press(page, "Create table")
    expect(page.get_by_text("N=3 R=2 W=1, siblings")).to_be_visible()

    page.get_by_role("link", name="Settings").click()
    page.get_by_label("Write quorum").fill("2")
    page.get_by_label("Sloppy quorum").uncheck()
    press(page.get_by_role("form", name="Replication"), "Save")
    expect(page.get_by_text("Saved the replication settings.")).to_be_visible()
    saved = table.describe()["Replication"]
    assert (saved["W"], saved["Sloppy"], saved["Risks"]) == (2, False, [])
    table.rest("DELETE")


def test_a_conflict_whose_homes_are_down_is_not_taken_for_resolved(cluster, sign_in, console_errors):
    with carts_table(cluster, N=1, R=1, W=1) as carts:
        carts.diverge("mine", "A", "AB", "AC")
        page = sign_in(cluster, f"/conflicts/?table={carts.name}")
        expect(page.locator("#inbox a")).to_have_count(1)
        dot = carts.table.call("siblings", Key=cart_key("mine"))["siblings"][0]["dot"]
        home = dot.partition(".")[0]
        with fault(cluster, kind="slow", node=home, delay_ms=5000):
            expect(page.locator("#inbox")).to_contain_text(f"do not answer: {home}.")
            expect(page.get_by_text("No conflicts")).to_have_count(0)
            assert carts.table.attempt("siblings", Key=cart_key("mine"))[0] == 503
        expect(page.locator("#inbox a")).to_have_count(1)
        page.close()
    console_errors[:] = [error for error in console_errors if "503" not in error]
