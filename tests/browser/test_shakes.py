import pytest
from playwright.sync_api import expect

from tests.support.saved_shakes import runner_on


@pytest.mark.long
def test_the_grid_fills_in_live_and_leads_to_the_finding(cluster, sign_in):
    page = sign_in(cluster, "/shakes/")
    with runner_on(cluster) as runner:
        # Here the shake waits for the test, and must not seem abandoned while the browser is slow.
        page.on("request", lambda request: "/shakes/" in request.url and runner.call("renew/"))
        page.locator(f"a[href='/shakes/{runner.id}/']").click()
        verdict, grid = page.get_by_role("region", name="Verdict"), page.get_by_role("group", name="The grid")
        expect(verdict).to_contain_text("Learning")
        page.evaluate("window.isSameLoad = true")

        while runner.report()["state"] == "learning":
            runner.run_once()
        expect(grid.get_by_role("img", name="Waiting")).to_have_count(6)
        while runner.run_once():
            pass
        expect(verdict).to_contain_text("1 finding.")
        expect(grid.get_by_role("img", name="Survived")).to_have_count(2)
        expect(grid.get_by_role("img", name="Gave up")).to_have_count(3)

        grid.get_by_role("link", name="Finding 1").click()
        finding = page.locator("article:target")
        expect(finding.get_by_role("heading", level=2)).to_contain_text("was applied twice")
        expect(finding.get_by_role("row", name="points 5 10")).to_be_visible()
        expect(finding).to_contain_text("--repeat lost-reply:UpdateItem:")
        expect(finding.get_by_role("heading", name="The usual fix, in boto3")).to_be_visible()
        assert page.evaluate("window.isSameLoad")

        page.get_by_role("button", name="Delete this shake").click()
        page.get_by_role("dialog").get_by_role("button", name="Delete").click()
        page.wait_for_url("**/shakes/")
        assert cluster.rest("GET", f"shakes/{runner.id}/")[0] == 404
