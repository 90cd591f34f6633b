import pytest
from playwright.sync_api import expect

from tests.support.webhooks import SECRET, mock_webhook

RUN_PATIENCE_MS = 180_000
# Its fault touches only its own scratch table, so the shared cluster stays whole.
DRILL = """\
name: gentle
description: <b>Slow</b> calls
seconds: 5
workloads:
  - {kind: sets, rate: 120, clients: 24}
faults:
  - {at: 1, kind: latency, workload: sets, delay_ms: 20, seconds: 1}
objectives:
  lost_writes: 0
"""


@pytest.mark.long
def test_a_drill_is_written_and_run_and_its_report_opens_anywhere(cluster, sign_in, console_errors, tmp_path):
    cluster.wait_healthy()
    page = sign_in(cluster, "/drills/new/")
    editor = page.get_by_label("The drill, in YAML")
    editor.fill(DRILL.replace("latency", "lateness"))
    expect(page.get_by_role("button", name="Go to line 7")).to_be_visible()
    editor.fill(DRILL)
    expect(page.locator("#finding")).to_contain_text("gentle is valid")
    assert "400" in console_errors.pop()

    page.get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Run gentle").click()
    page.get_by_role("dialog").get_by_role("button", name="Run").click()
    page.get_by_role("link", name="HTML").wait_for(timeout=RUN_PATIENCE_MS)
    expect(page.get_by_role("status", name="Verdict")).to_contain_text("Passed")
    expect(page.get_by_role("img", name="Throughput over time")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="HTML").click()
    download.value.save_as(tmp_path / "report.html")
    assert cluster.rest("DELETE", "drills/gentle/")[0] == 204

    page.context.set_offline(True)
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.get_by_role("row", name="Lost writes")).to_contain_text("Passed")
    expect(page.locator(".summary")).to_have_text("<b>Slow</b> calls")


@pytest.mark.long
def test_a_drill_is_scheduled_and_its_webhook_tested(cluster, sign_in):
    page = sign_in(cluster, "/drills/")
    page.get_by_role("link", name="Schedule zone-split").click()
    with mock_webhook() as hook:
        page.get_by_label("At an interval").check()
        page.get_by_label("Unit").select_option("day")
        page.get_by_label("Webhook URL").fill(hook.url)
        page.get_by_role("button", name="Save").click()
        row = page.get_by_role("row", name="zone-split")
        expect(row).to_contain_text("Every 6 days")
        row.get_by_role("button", name="Test webhook").click()
        expect(page.locator("#toasts")).to_contain_text("Delivered")
    assert SECRET not in page.content()
    row.get_by_role("button", name="Delete").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.get_by_text("Nothing is scheduled")).to_be_visible()
