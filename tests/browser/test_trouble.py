"""The console while its cluster is being broken."""

import os
import re
import signal
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.support.cluster import ringside
from tests.support.faults import fault
from tests.support.tables import rest_table


@pytest.fixture(scope="module")
def victim(start_cluster):
    return start_cluster()


@pytest.fixture
def page(take_turn, sign_in, victim):
    page = sign_in(take_turn(victim))
    expect(page.locator("#verdict")).to_contain_text("Healthy")
    return page


@contextmanager
def frozen(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def start_fault(page, name):
    page.get_by_role("button", name=name).click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Duration in seconds").fill("240")
    dialog.get_by_role("button", name=name).click()
    expect(dialog).to_have_count(0)


def save(page):
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Unsaved changes")).to_have_count(0)


@pytest.mark.long
def test_create_edit_crash_and_see_the_new_leader(page, victim):
    page.get_by_role("navigation", name="Main").get_by_role("link", name="Tables").click()
    page.get_by_role("link", name="Create table").click()
    page.get_by_label("Table name").fill("Notes")
    page.get_by_label("Partition key", exact=True).fill("id")
    page.get_by_role("button", name="Create table").click()
    page.get_by_role("link", name="Add item").first.click()
    page.get_by_label("Value of id").fill("first")
    page.get_by_role("button", name="Add attribute").click()
    page.get_by_label("Name of new attribute").fill("text")
    page.get_by_label("Value of new attribute").fill("draft")
    save(page)
    page.get_by_label("Value of text").fill("final")
    save(page)

    page.get_by_role("link", name="Cluster", exact=True).click()
    leader = page.locator('#ring [data-range="0"] .leader')
    old = leader.text_content()
    page.evaluate("window.neverReloaded = true")
    start_fault(page, f"Crash {old}")

    expect(leader).to_have_text(re.compile(rf"^(?!{old}$)n\d$"))
    expect(page.locator(f'#nodes tr[data-node="{old}"]')).to_contain_text("Down")
    expect(page.locator(f'#nodes tr[data-node="{old}"] .leads')).to_have_text("0")
    expect(page.locator("#events").get_by_role("link", name="Range 0", exact=True).first).to_be_attached()
    expect(page).to_have_title(re.compile("^Degraded"))
    expect(page.get_by_role("button", name=f"Crash {old}")).to_be_focused()
    assert victim.rest("GET", "cluster/")[1]["ranges"][0]["leader"] == leader.text_content()
    stored = victim.client().get_item(TableName="Notes", Key={"id": {"S": "first"}}, ConsistentRead=True)
    assert stored["Item"]["text"] == {"S": "final"}

    page.get_by_role("button", name="End now").click()
    expect(page).to_have_title("Cluster · Ringside")
    assert page.evaluate("window.neverReloaded")


@pytest.mark.long
def test_a_split_shows_on_every_page_until_it_is_ended(page):
    start_fault(page, "Split zone b")
    expect(page.locator("#verdict")).to_contain_text("Zone b cannot reach a majority")
    expect(page.locator("#ring .unreachable")).to_have_count(32)
    page.get_by_role("button", name="Crash n1").click()
    expect(page.get_by_role("dialog")).to_contain_text("16 ranges will have no majority")
    page.get_by_role("button", name="Cancel").click()

    page.get_by_role("link", name="Connect").click()
    banner = page.get_by_role("region", name="Faults in force")
    expect(banner).to_contain_text(re.compile(r"Zone b is split off.*Ends in \d min"))
    banner.get_by_role("button", name="End now").click()
    expect(banner).to_be_empty()


@pytest.mark.long
def test_a_split_shows_as_cut_links_and_hints_and_in_traces(page, victim):
    key = {"id": {"S": "cart"}}
    with rest_table(victim, id="S", Replication={"Mode": "leaderless"}) as table:
        page.goto(f"{victim.url}/replication/?table={table.name}")
        hints_carried = page.locator("#kinds [data-key=hint] td").nth(1)
        with fault(victim, kind="split", zone="a"):
            expect(page.locator(".wire.cut")).to_have_count(8)
            written = table.call("trace", operation="put", Item=key, zone="a")
            assert written["error"] is None
            assert {call["outcome"] for call in written["calls"]} - {"ok"} <= {"not_sent", "no_reply"}
            expect(hints_carried).not_to_have_text("0")
            expect(page.locator("#counts .warning", has_text="Hints waiting")).to_be_visible()

            inspector = page.context.new_page()
            inspector.goto(f"{victim.url}/inspector/?table={table.name}&partition=cart")
            expect(inspector.locator("#agreement")).to_have_text("Replicas differ")
            expect(inspector.locator(".holding", has_text="Hint")).to_contain_text("zone a")
        expect(page.locator(".wire.cut")).to_have_count(0)
        expect(inspector.locator("#agreement")).to_have_text("Replicas agree")
        expect(inspector.locator(".holding", has_text="Hint")).to_have_count(0)
        inspector.close()


@pytest.mark.long
@pytest.mark.parametrize(
    ("kind", "process", "state"),
    [("crash", "api", "unavailable"), ("freeze", "worker", "degraded"), ("crash", "engine", "degraded")],
)
def test_without_one_of_its_processes_the_cluster_is_healthy_nowhere(page, victim, kind, process, state):
    words = f"No {process} process is running"
    with fault(victim, kind=kind, process=process):
        if process != "engine":
            expect(page.locator("#verdict")).to_contain_text(words)
        page.goto(f"{victim.url}/tables/")
        expect(page.locator("#pulse")).to_have_text("Stale" if process == "engine" else state.capitalize())
        report = victim.rest("GET", "cluster/")[1]
        assert (report["state"], report["processes"][process]) == (state, 0)
        assert words in report["reason"]
        assert re.search(f"{words}|Unknown: no engine", ringside("status", "--data", victim.data).stdout)
        doctor = ringside("doctor", "--data", victim.data)
        assert (doctor.returncode, words in doctor.stdout) == (1, True)
    expect(page.locator("#pulse")).to_have_text("Healthy")
    assert "Healthy: Every node" in ringside("status", "--data", victim.data).stdout


@pytest.mark.long
def test_the_demo_switch_stops_the_traffic(page, victim):
    switch = page.get_by_role("switch", name="Demo traffic")
    expect(switch).to_be_checked()
    switch.click()
    expect(switch).not_to_be_checked()
    assert victim.rest("GET", "demo/")[1]["running"] is False


@pytest.mark.long
def test_a_silent_engine_makes_the_page_stale(page, victim):
    with frozen(victim.pids()["engine"]):
        expect(page.locator("#stale")).to_contain_text("The engine process is not reporting")
        expect(page.locator("#verdict")).to_contain_text("Unknown")
    expect(page.locator("#stale")).to_be_empty()


@pytest.mark.long
def test_the_page_reconnects_and_catches_up(page, victim, console_errors):
    with frozen(web := victim.pids()["web"]):
        victim.client().create_table(
            TableName="Missed",
            AttributeDefinitions=[{"AttributeName": "id", "AttributeType": "S"}],
            KeySchema=[{"AttributeName": "id", "KeyType": "HASH"}],
            BillingMode="PAY_PER_REQUEST",
        )
        expect(page.locator("#stale")).to_contain_text("Reconnecting")
    os.kill(web, signal.SIGKILL)
    expect(page.locator("#events")).to_contain_text("Missed")
    expect(page.locator("#stale")).to_be_empty()
    console_errors[:] = [error for error in console_errors if not re.search("net::ERR|WebSocket", error)]


@pytest.mark.long
def test_pages_wait_for_the_control_database(page, victim, console_errors):
    with fault(victim, kind="crash", process="control"):
        assert page.goto(f"{victim.url}/ranges/").status == 503
        expect(page.get_by_role("heading")).to_have_text("The control database is down")
    expect(page.get_by_role("heading", name="Ranges")).to_be_visible()
    console_errors[:] = [error for error in console_errors if "503" not in error]
