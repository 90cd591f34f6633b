"""Indexes, settings, the PartiQL editor and the stream's tail."""

import pytest
from playwright.sync_api import expect

from tests.support.dynamodb import index
from tests.support.tables import RestTable, fresh_name, rest_table
from tests.support.waiting import wait_for

EXACT = "12345678901234567890123456789012345678"


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def column(page, place):
    return page.locator(f"#rows tbody tr > :nth-child({place})")


@pytest.fixture(scope="module")
def parcels(cluster):
    indexes = [index("keys", "KEYS_ONLY", depot="S"), index("some", ["weight"], depot="S")]
    stream = {"StreamEnabled": True, "StreamViewType": "NEW_AND_OLD_IMAGES"}
    with rest_table(cluster, id="S", GlobalSecondaryIndexes=indexes, StreamSpecification=stream) as table:
        yield table


def parcel(name, depot):
    return {"id": {"S": name}, "depot": {"S": depot}, "weight": {"N": EXACT}, "marks": {"SS": ["fragile"]}}


def wait_indexed(table, name, depot, count):
    query = {"KeyConditionExpression": "depot = :d", "ExpressionAttributeValues": {":d": {"S": depot}}}
    wait_for(lambda: table.call("query", IndexName=name, **query)["Count"] == count)


@pytest.mark.parametrize("name", ["keys", "some"])
@pytest.mark.long
def test_saving_an_index_row_keeps_the_other_attributes(cluster, sign_in, parcels, name):
    item = parcel(f"in {name}", name)
    parcels.put(item)
    wait_indexed(parcels, name, name, 1)
    page = sign_in(cluster, f"/tables/{parcels.name}/")
    page.get_by_label("Table or index").select_option(name)
    expect(page.get_by_label("Consistent read")).to_be_disabled()
    button(page, "Query").click()
    page.keyboard.type(name)
    page.keyboard.press("Enter")
    expect(page.locator("#cost")).to_have_text(
        "1 returned · 1 scanned · 0.5 read units · eventually consistent"
    )
    expect(page.get_by_role("columnheader", name="marks")).to_have_count(0)
    page.get_by_role("link", name=f"in {name}").click()
    page.get_by_label("Value of depot").fill("moved")
    button(page, "Save").click()
    expect(page.locator("#toasts")).to_have_text("Saved.")
    stored = parcels.call("get", Key={"id": item["id"]})["versions"]
    assert stored == [{"Item": {**item, "depot": {"S": "moved"}}}]


@pytest.mark.long
def test_a_table_gets_indexes_that_are_paged_and_deleted(cluster, sign_in):
    table = RestTable(cluster, fresh_name())
    page = sign_in(cluster, "/tables/~new/")
    page.get_by_label("Table name").fill(table.name)
    page.get_by_label("Partition key", exact=True).fill("id")
    page.get_by_label("Stream").select_option("Keys only")
    button(page, "Add local index").click()
    page.keyboard.type("by-size")
    page.get_by_label("Sort key attribute 1", exact=True).fill("<size>")
    page.get_by_label("Type of sort key attribute 1").select_option("Number")
    button(page, "Create table").click()
    expect(page.locator(".notice.error")).to_contain_text("range key")
    page.get_by_label("Sort key", exact=True).fill("at")
    button(page, "Create table").click()
    expect(page.get_by_text("This table is empty")).to_be_visible()
    assert table.describe()["StreamSpecification"]["StreamViewType"] == "KEYS_ONLY"
    shared = {"id": {"S": "a"}, "city": {"S": "Leeds"}, "<size>": {"N": "1"}}
    table.put(*({**shared, "at": {"S": at}, "day": {"S": day}} for at, day in ("x2", "y2", "z1")))

    page.get_by_role("link", name="Indexes").click()
    page.get_by_role("link", name="Add global index").click()
    page.get_by_label("Index name").fill("by-city")
    page.get_by_label("Partition key attribute 1", exact=True).fill("city")
    for part, attribute in (("partition", "id"), ("sort", "<size>"), ("sort", "day")):
        button(page, f"Add attribute to {part} key").click()
        page.keyboard.type(attribute)
    button(page, "Add index").click()
    expect(page.locator(".notice.error")).to_contain_text("<size> must have the same type")
    page.get_by_label("Type of sort key attribute 1").select_option("Number")
    button(page, "Add index").click()
    page.get_by_role("link", name="by-city").click()
    # The buttons are there before the script that makes them work.
    expect(page.locator("#cost")).to_contain_text("returned")

    button(page, "Query").click()
    page.keyboard.type("Leeds")
    page.get_by_label("Partition key id").fill("a")
    expect(page.get_by_label("Sort key day")).to_be_hidden()
    page.get_by_label("Sort key <size>").select_option("equals")
    page.get_by_label("Sort key value", exact=True).fill("1")
    page.get_by_label("Sort key day").select_option("is more than")
    page.get_by_label("Sort key value 2").fill("1")
    page.get_by_label("Page size").fill("1")
    page.keyboard.press("Enter")
    expect(column(page, 3)).to_have_text(["x"])
    button(page, "Next").click()
    expect(column(page, 3)).to_have_text(["y"])

    page.get_by_role("link", name="Indexes").click()
    button(page, "Delete by-city").click()
    page.get_by_label("to confirm").fill("by-city")
    button(page, "Delete index").click()
    expect(page.locator("#indexes tbody th")).to_have_text(["by-sizeLocal"])
    wait_for(lambda: table.rest("DELETE")[0] == 204)


@pytest.mark.long
def test_every_setting_is_saved(cluster, sign_in):
    with rest_table(cluster, id="S", GlobalSecondaryIndexes=[index("by-a", a="S")]) as table:
        page = sign_in(cluster, f"/tables/{table.name}/settings/")

        def save(title, outcome="Saved the"):
            with page.expect_navigation():
                button(page.get_by_role("form", name=title), "Save").click()
            expect(page.get_by_text(outcome).first).to_be_visible()

        page.get_by_label("Max write units of by-a").fill("9")
        save("Capacity")
        assert (
            table.describe()["GlobalSecondaryIndexes"][0]["OnDemandThroughput"]["MaxWriteRequestUnits"] == 9
        )
        page.get_by_label("Provisioned").check()
        save("Capacity", "Needs at least 1")
        for units, field in enumerate(page.locator(".throughput input").all(), 1):
            field.fill(str(units))
        save("Capacity")
        page.get_by_label("Strict").check()
        save("Throttling")
        for view in ("Keys only", "New image"):
            page.get_by_label("What a record holds").select_option(view)
            save("Stream")
        for attribute in ("until", "expires"):
            page.get_by_label("Expiry attribute").fill(attribute)
            save("Time to live")
        page.get_by_label("Table class").select_option("STANDARD_INFREQUENT_ACCESS")
        page.get_by_label("Protect this table").check()
        save("Class and protection")

        found = table.describe()
        assert found["ProvisionedThroughput"]["WriteCapacityUnits"] == 2
        assert found["GlobalSecondaryIndexes"][0]["ProvisionedThroughput"]["ReadCapacityUnits"] == 3
        assert found["StreamSpecification"]["StreamViewType"] == "NEW_IMAGE"
        assert found["TableClassSummary"]["TableClass"] == "STANDARD_INFREQUENT_ACCESS"
        assert found["DeletionProtectionEnabled"] is True
        assert table.rest("GET", "ttl/")[1]["AttributeName"] == "expires"
        assert table.rest("GET", "tags/")[1]["results"] == [{"Key": "ringside:throttling", "Value": "strict"}]

        page.get_by_label("Protect this table").uncheck()
        save("Class and protection")
        page.get_by_label("Key", exact=True).fill("team")
        page.keyboard.press("Enter")
        expect(page.get_by_text("Saved the tag")).to_be_visible()
        button(page, "Remove the tag ringside:throttling").click()
        expect(page.locator(".tags li")).to_have_text(["team"])


def test_statements_take_parameters_and_page(cluster, sign_in, parcels, console_errors):
    parcels.put(parcel("q1", "what?"), parcel("q2", "what?"))
    wait_indexed(parcels, "some", "what?", 2)
    page = sign_in(cluster, f"/tables/{parcels.name}/partiql/")
    button(page, "Insert").click()
    page.keyboard.type("q3")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_text("The statement ran")).to_be_visible()
    expect(page.locator("#cost")).to_contain_text("1 write unit")
    button(page, "Run").click()
    expect(page.locator("#rows [role=alert]")).to_contain_text("Duplicate primary key")
    assert "409" in console_errors.pop()

    page.get_by_label("Statement").fill(f"""SELECT * FROM "{parcels.name}"."some" WHERE depot = 'what?'""")
    expect(page.locator("#parameters > *")).to_have_count(0)
    page.get_by_label("Page size").fill("1")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#rows tbody tr > *")).to_have_text(["q1", "what?", EXACT])
    for name, first in (("Next", "q2"), ("Previous", "q1")):
        button(page, name).click()
        expect(column(page, 1)).to_have_text([first])


@pytest.mark.long
def test_the_tail_marks_changes_misses_nothing_in_a_pause_and_is_bounded(cluster, sign_in, parcels):
    page = sign_in(cluster, f"/tables/{parcels.name}/stream/")
    expect(page.locator("#state")).to_have_text("Live")
    parcels.put(parcel("<b>", "here"), {"id": {"S": "<b>"}, "depot": {"S": "there"}, "weight": {"N": EXACT}})
    lines = page.locator("#records summary")
    expect(lines.locator(".badge")).to_have_text(["Modify", "Insert"])
    lines.first.click()
    expect(page.locator("#state")).to_have_text("Paused")
    expect(page.locator("#records tbody th")).to_have_text(["id", "depotchanged", "marksremoved", "weight"])

    for batch in range(3):
        puts = [
            {"Put": {"TableName": parcels.name, "Item": {"id": {"S": f"{batch} {n}"}}}} for n in range(70)
        ]
        assert cluster.rest("POST", "transactions/write/", {"TransactItems": puts})[0] == 200
    expect(lines).to_have_count(2)
    button(page, "Resume").click()
    expect(page.locator("#tally")).to_have_text("the newest 200 of 212 records")
    expect(lines).to_have_count(200)
