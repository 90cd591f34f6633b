"""Someone else changes another setting, or the same one, while a form is open."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.support.accounts import PASSWORD
from tests.support.dynamodb import index
from tests.support.tables import rest_table

UNITS = {"ReadCapacityUnits": 5, "WriteCapacityUnits": 5}
PROVISIONED = {"BillingMode": "PROVISIONED", "ProvisionedThroughput": UNITS}
DRILL = "name: shared\nseconds: 5\nworkloads:\n  - {kind: sets}\n"


@pytest.fixture(autouse=True)
def refusals_are_expected(console_errors):
    yield
    console_errors[:] = [text for text in console_errors if "409" not in text and "404" not in text]


def call(cluster, method, path, body=None):
    status, reply = cluster.rest(method, path, body)
    assert status < 300, reply
    return reply


@contextmanager
def made(cluster, path, body, identity):
    path += f"{call(cluster, 'POST', path, body)[identity]}/"
    try:
        yield path
    finally:
        cluster.rest("DELETE", path)


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def post(page, title, button="Save"):
    with page.expect_navigation():
        press(page.get_by_label(title, exact=True), button)


def is_refused(page, *rows):
    """Each row is a setting with its old value, theirs and mine."""
    notice = page.get_by_role("group", name="Changed by someone else")
    expect(notice.locator("tbody :is(th, td)")).to_have_text([cell for row in rows for cell in row])


def overrule(page):
    page.get_by_label("Replace theirs with mine").check()


def settings_page(sign_in, cluster, table):
    return sign_in(cluster, f"/tables/{table.name}/settings/")


def change(table, **request):
    call(table.cluster, "PATCH", f"tables/{table.name}/", request)


def test_table_settings_keep_deletion_protection_and_a_billing_change(cluster, sign_in):
    with rest_table(cluster, id="S") as table:
        first, second = (settings_page(sign_in, cluster, table) for _ in range(2))
        change(table, DeletionProtectionEnabled=True)
        change(table, **PROVISIONED)
        first.get_by_label("Table class").select_option("STANDARD_INFREQUENT_ACCESS")
        post(first, "Class and protection")
        found = table.describe()
        change(table, DeletionProtectionEnabled=False)
        assert found["DeletionProtectionEnabled"]
        assert found["TableClassSummary"]["TableClass"] == "STANDARD_INFREQUENT_ACCESS"

        second.get_by_label("Max read units of the table").fill("9")
        for _ in range(2):
            post(second, "Capacity")
            assert table.describe()["ProvisionedThroughput"].items() >= UNITS.items()
            is_refused(
                second,
                ["Billing mode", "On demand", "Provisioned", "On demand"],
                ["Read units of the table", "Not set", "5", "Not set"],
                ["Write units of the table", "Not set", "5", "Not set"],
            )
        overrule(second)
        post(second, "Capacity")
        assert table.describe()["OnDemandThroughput"]["MaxReadRequestUnits"] == 9


@pytest.mark.long
def test_capacity_keeps_the_units_that_were_left_alone_and_names_a_deleted_index(cluster, sign_in):
    indexes = [index("by-a", units=(5, 5), a="S")]
    with rest_table(cluster, id="S", GlobalSecondaryIndexes=indexes, **PROVISIONED) as table:
        page = settings_page(sign_in, cluster, table)
        change(table, ProvisionedThroughput=UNITS | {"WriteCapacityUnits": 50})
        change(table, GlobalSecondaryIndexUpdates=[{"Delete": {"IndexName": "by-a"}}])
        cluster.client().get_waiter("table_exists").wait(TableName=table.name, WaiterConfig={"Delay": 1})
        page.get_by_label("Read units of the table", exact=True).fill("7")
        page.get_by_label("Read units of by-a", exact=True).fill("7")
        post(page, "Capacity")
        expect(page.get_by_text("The index by-a has been deleted")).to_be_visible()
        post(page, "Capacity")
        units = table.describe()["ProvisionedThroughput"]
        assert (units["ReadCapacityUnits"], units["WriteCapacityUnits"]) == (7, 50)


@pytest.mark.long
def test_stream_expiry_throttling_and_tags(cluster, sign_in):
    with rest_table(cluster, id="S") as table:
        client, arn = cluster.client(), table.describe()["TableArn"]
        client.tag_resource(ResourceArn=arn, Tags=[{"Key": "team", "Value": "red"}])
        pages = [settings_page(sign_in, cluster, table) for _ in range(5)]
        theirs = {"team": "blue", "ringside:throttling": "off"}
        client.tag_resource(ResourceArn=arn, Tags=[{"Key": k, "Value": v} for k, v in theirs.items()])
        call(cluster, "PUT", f"tables/{table.name}/ttl/", {"Enabled": True, "AttributeName": "until"})
        change(table, StreamSpecification={"StreamEnabled": True, "StreamViewType": "KEYS_ONLY"})

        post(pages[0], "Stream")
        assert table.describe()["StreamSpecification"]["StreamEnabled"]
        post(pages[1], "Throttling")
        pages[2].get_by_label("Expiry attribute").fill("<b>expires")
        post(pages[2], "Time to live")
        is_refused(pages[2], ["Expiry attribute", "Not set", "until", "<b>expires"])
        post(pages[3], "Tags", "Remove the tag team")
        is_refused(pages[3], ["team", "red", "blue", "No such tag"])
        pages[4].get_by_label("Key", exact=True).fill("team")
        pages[4].get_by_label("Value", exact=True).fill("green")
        post(pages[4], "Tags", "Set tag")
        is_refused(pages[4], ["team", "red", "blue", "green"])

        def tags():
            return {tag["Key"]: tag["Value"] for tag in client.list_tags_of_resource(ResourceArn=arn)["Tags"]}

        assert tags() == theirs
        overrule(pages[4])
        post(pages[4], "Tags", "Set tag")
        assert tags() == theirs | {"team": "green"}


@pytest.mark.long
def test_quorums_are_not_combined_into_something_that_nobody_chose(cluster, sign_in):
    with rest_table(cluster, id="S", Replication={"Mode": "leaderless"}) as table:
        page = settings_page(sign_in, cluster, table)
        change(table, Replication={"R": 1})
        page.get_by_label("Write quorum").fill("1")
        post(page, "Replication")
        assert [table.describe()["Replication"][name] for name in "RW"] == [1, 2]
        is_refused(page, ["Read quorum (R)", "2", "1", "2"])
        expect(page.get_by_label("Write quorum")).to_have_value("1")


def test_a_queues_settings(cluster, sign_in):
    with made(cluster, "queues/", {"name": "shared"}, "name") as path:
        page = sign_in(cluster, f"/{path}")
        press(page, "Edit")
        call(cluster, "PATCH", path, {"delay_s": 7, "visibility_s": 60})
        page.get_by_label("Visibility timeout").fill("90")
        for _ in range(2):
            with page.expect_response(lambda reply: reply.request.method == "PATCH"):
                press(page, "Save")
            assert call(cluster, "GET", path)["visibility_s"] == 60
            is_refused(page, ["Visibility timeout", "30", "60", "90"])
        overrule(page)
        press(page, "Save")
        expect(page.get_by_role("dialog")).to_have_count(0)
        assert call(cluster, "GET", path).items() >= {"delay_s": 7, "visibility_s": 90}.items()


def test_prices(cluster, sign_in):
    one, other = call(cluster, "GET", "prices/")["listed"][:2]
    page = sign_in(cluster, "/prices/")
    mine = page.locator(f"[name={one['name']}]")
    try:
        mine.fill("1")
        call(cluster, "PUT", "prices/", {"overrides": {other["name"]: 2}})
        press(page, "Save prices")
        expect(page.locator("#toasts")).to_contain_text("Saved")
        assert call(cluster, "GET", "prices/")["overrides"] == {one["name"]: 1, other["name"]: 2}
        expect(page.locator(f"[name={other['name']}]")).to_have_value("2")

        call(cluster, "PUT", "prices/", {"overrides": {one["name"]: 3}})
        mine.fill("4")
        press(page, "Save prices")
        is_refused(page, [one["title"], "$1", "$3", "$4"])
        overrule(page)
        press(page, "Save prices")
        expect(page.locator(f"[name={other['name']}]")).to_have_value("")
        assert call(cluster, "GET", "prices/")["overrides"] == {one["name"]: 4}
    finally:
        call(cluster, "PUT", "prices/", {"overrides": {}})


def test_the_drill_editor(cluster, sign_in):
    with made(cluster, "drills/", {"source": DRILL.replace("\n", "\r\n")}, "name") as path:
        page = sign_in(cluster, f"/{path}edit/")
        theirs, mine = DRILL.replace("5", "6"), DRILL.replace("5", "7")
        call(cluster, "PUT", path, {"source": theirs})
        page.get_by_label("The drill, in YAML").fill(mine)
        with page.expect_response(lambda reply: reply.request.method == "PUT"):
            press(page, "Save")
        assert call(cluster, "GET", path)["source"] == theirs
        is_refused(page, ["Lines that differ", "seconds: 5", "seconds: 6", "seconds: 7"])

        call(cluster, "DELETE", path)
        press(page, "Save")
        expect(page.get_by_text("shared has been renamed or deleted")).to_be_visible()
        with page.expect_navigation():
            press(page, "Save")
        assert call(cluster, "GET", path)["source"] == mine


@pytest.mark.long
def test_auto_scaling(cluster, sign_in):
    with rest_table(cluster, id="S", **PROVISIONED) as table:
        page, path = sign_in(cluster, f"/tables/{table.name}/cost/"), f"tables/{table.name}/scaling/"
        writes = {"direction": "write", "min_units": 5, "max_units": 60, "target_percent": 50}
        page.get_by_role("checkbox", name="reads").check()
        call(cluster, "PUT", path, {"policies": [writes]})
        press(page, "Save auto scaling")
        expect(page.locator("#toasts")).to_contain_text("Auto scaling is on")
        assert {one["direction"] for one in call(cluster, "GET", path)["policies"]} == {"read", "write"}

        call(cluster, "PUT", path, {"policies": [writes | {"max_units": 70}]})
        page.get_by_label("writes: Most").fill("80")
        press(page, "Save auto scaling")
        expect(page.locator(".stale td", has_text="5 to 70 units")).to_be_visible()
        overrule(page)
        press(page, "Save auto scaling")
        expect(page.get_by_role("checkbox", name="reads")).not_to_be_checked()
        assert [one["max_units"] for one in call(cluster, "GET", path)["policies"]] == [80]


@pytest.mark.long
def test_a_schedule(cluster, sign_in):
    schedule = {"drill": "leader-crash", "cron": "0 3 * * *", "enabled": False}
    with made(cluster, "schedules/", schedule, "id") as path:
        page = sign_in(cluster, "/schedules/")
        page.locator("[data-action=edit]").click()
        call(cluster, "PATCH", path, {"drill": "zone-split", "every_s": 7200})
        page.get_by_label("Cron expression").fill("0 4 * * *")
        with page.expect_response(lambda reply: reply.request.method == "PATCH"):
            press(page, "Save")
        assert call(cluster, "GET", path)["every_s"] == 7200
        is_refused(
            page,
            ["Cron expression", "0 3 * * *", "Not set", "0 4 * * *"],
            ["Every (seconds)", "Not set", "7200", "Not set"],
        )
        overrule(page)
        press(page, "Save")
        expect(page.get_by_role("dialog")).to_have_count(0)
        expected = {"drill": "zone-split", "cron": "0 4 * * *", "every_s": None}
        assert call(cluster, "GET", path).items() >= expected.items()


@pytest.mark.long
def test_a_users_role(cluster, sign_in):
    with made(
        cluster, "users/", {"username": "ada", "password": PASSWORD, "role": "admin"}, "username"
    ) as path:
        page = sign_in(cluster, "/users/")
        call(cluster, "PATCH", path, {"role": "viewer"})
        press(page, "Change role of ada")
        page.get_by_role("dialog").get_by_role("combobox").select_option("operator")
        with page.expect_response(lambda reply: reply.request.method == "PATCH"):
            press(page, "Change role")
        assert call(cluster, "GET", path)["role"] == "viewer"
        is_refused(page, ["Role", "Admin", "Viewer", "Operator"])


@pytest.mark.long
def test_a_nodes_weight(start_cluster, sign_in):
    cluster = start_cluster("--no-demo", "--nodes", 3)
    page = sign_in(cluster, "/nodes/n1/")
    was = call(cluster, "GET", "nodes/n1/")["weight"]
    press(page, "Reweigh n1")
    call(cluster, "PATCH", "nodes/n1/", {"weight": was + 1})
    page.get_by_role("dialog").get_by_label("Weight", exact=True).fill(str(was + 2))
    press(page, "Change weight")
    is_refused(page, ["Weight", str(was), str(was + 1), str(was + 2)])
