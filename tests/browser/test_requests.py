from playwright.sync_api import expect

from tests.support.request_records import make_shop, records_of
from tests.support.sandboxes import sandbox

KEY = "ORDER#1/<script>%"


def test_from_an_id_to_its_reason_its_item_and_that_items_requests(cluster, sign_in, console_errors):
    with sandbox(cluster) as inside:
        dynamodb = inside.client()
        make_shop(dynamodb, indexed=False)

        def put(key=KEY):
            item = {"PK": {"S": key}}
            return dynamodb.put_item(
                TableName="Shop", Item=item, ConditionExpression="attribute_not_exists(PK)"
            )

        _, refused, _ = records_of(inside, put, put, lambda: put("other"))
        page = sign_in(cluster, f"/requests/{refused['id']}/")
        page.get_by_role("button", name="Open it there").click()
        expect(page.locator("#why")).to_contain_text("did not meet the condition attribute_not_exists(PK)")
        console_errors[:] = [error for error in console_errors if "404" not in error]
        page.get_by_role("link", name="The item").click()
        page.get_by_role("main").get_by_role("link", name="Requests").click()
        rows = page.locator("#requests tbody tr")
        expect(rows).to_have_count(2)

        page.get_by_role("button", name="Pause").click()
        records_of(inside, put)
        expect(page.locator("#state")).to_have_text("Paused")
        expect(rows).to_have_count(2)
        page.get_by_role("button", name="Resume").click()
        expect(rows).to_have_count(3)

        page.get_by_label("Outcome", exact=True).select_option("*")
        expect(rows).to_have_count(2)
        page.get_by_label("Request id or item key").fill(refused["id"])
        expect(rows).to_have_count(1)
        page.set_viewport_size({"width": 375, "height": 1200})
        expect(rows.locator(".why")).to_be_in_viewport(ratio=1)
        page.set_viewport_size({"width": 1280, "height": 800})
        page.reload()
        expect(page.get_by_label("Request id or item key")).to_have_value(refused["id"])
        expect(rows).to_have_count(1)

        fault = inside.rest("POST", "faults/", {"kind": "throttle", "count": 1, "seconds": 120})[1]
        page.goto(f"{cluster.url}/requests/{records_of(inside, put)[0]['id']}/")
        page.get_by_role("link", name="The throttle fault").click()
        expect(page.locator("#linked")).to_contain_text(f"Fault {fault['id']}")
        expect(page.locator("#linked")).to_contain_text("Throttle fault")
        page.close()
