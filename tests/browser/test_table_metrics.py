import pytest
from playwright.sync_api import expect

from tests.support.capacity import sized
from tests.support.dynamodb import index, key, throughput
from tests.support.tables import rest_table

ODD_KEY = "<script>a,/#%  b</script>"


@pytest.mark.long
def test_the_page_names_the_index_that_throttles_its_table(sign_in, cluster):
    client = cluster.client()
    indexes = [index("roomy", units=(50, 50), g="S"), index("starved", units=(1, 1), g="S")]
    options = {"ProvisionedThroughput": throughput(100, 100), "GlobalSecondaryIndexes": indexes}
    with rest_table(cluster, pk="S", **options) as table:
        page = sign_in(cluster, f"/tables/{table.name}/")
        page.get_by_role("link", name="Metrics").click()
        expect(page.locator("#verdict")).to_have_text("No throttling")

        client.put_item(TableName=table.name, Item=sized(key(ODD_KEY) | {"g": {"S": "x"}}, 400 * 1024))
        with pytest.raises(client.exceptions.ProvisionedThroughputExceededException):
            client.put_item(TableName=table.name, Item=key("next"))

        expect(page.locator("#verdict")).to_contain_text("by the index starved")
        expect(page.locator("#throttles strong")).to_have_text(
            ["The index starved ran out of provisioned write capacity, which throttled writes to the table."]
        )
        writes = page.get_by_role("region", name="Index starved").locator("[data-chart=Writes]")
        expect(writes.locator("strong").last).to_have_text("1")
        assert page.locator("#hot-keys .value").first.text_content() == ODD_KEY
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        page.close()
