import pytest

from console.designer.model.documents import to_document
from tests.support.costs import NOTES
from tests.support.waiting import wait_for


def verified(cluster, **source):
    design = cluster.rest("POST", "designs/", source)[1]["id"]
    status, run = cluster.rest("POST", f"designs/{design}/verifications/", {})
    assert status == 202, run

    def current():
        return cluster.rest("GET", f"verifications/{run['id']}/")[1]

    wait_for(lambda: current()["state"] in ("done", "failed"), 240, interval_s=0.2)
    cluster.rest("DELETE", f"designs/{design}/")
    tables = cluster.rest("GET", "tables/")[1]["results"]
    assert not [one for one in tables if one["TableName"].startswith("ringside-verify")]
    return current()


def test_verify_measures_each_pattern_and_names_one_that_cannot_run(cluster):
    design = to_document(NOTES)
    design["patterns"][-1] = {"name": "Keyless", "operation": "Query"}
    run = verified(cluster, design=design)
    *ran, keyless = run["patterns"]
    assert [(one["measured"], one["agrees"]) for one in ran] == [
        (units, True) for units in (2, 6.5, 4.5, 11, 22, 11)
    ]
    assert [one["measured"] for one in run["storage"]] == [250_000, 250_000, 2350]
    assert "key condition" in keyless["error"]
    assert run["agrees"] is False


@pytest.mark.long
def test_verify_agrees_on_the_examples(cluster):
    for example in cluster.rest("GET", "designs/examples/")[1]["results"]:
        run = verified(cluster, example=example["name"])
        assert run["agrees"], run


def test_a_live_table_is_priced_and_scaled_on_its_traffic(cluster):
    client = cluster.client()
    client.create_table(
        TableName="metered",
        KeySchema=[{"AttributeName": "id", "KeyType": "HASH"}],
        AttributeDefinitions=[{"AttributeName": "id", "AttributeType": "S"}],
        ProvisionedThroughput={"ReadCapacityUnits": 1, "WriteCapacityUnits": 10},
    )
    try:
        scaling = {"time_scale": 60, "policies": [{"direction": "write", "min_units": 10, "max_units": 12}]}
        assert cluster.rest("PUT", "tables/metered/scaling/", scaling)[0] == 200

        def has_scaled():
            client.put_item(TableName="metered", Item={"id": {"S": "a"}, "text": {"S": "x" * 9000}})
            table = client.describe_table(TableName="metered")["Table"]
            return table["ProvisionedThroughput"]["WriteCapacityUnits"] == 12

        wait_for(has_scaled, 90, interval_s=0.3)
        cost = cluster.rest("GET", "tables/metered/cost/")[1]
        assert cost["monthly_usd"] == pytest.approx(720 * (0.00013 + 12 * 0.00065), abs=0.001)
        assert cost["sources"][0]["storage_bytes"] == 9107
        assert cost["sources"][0]["write_units"] > 0
    finally:
        client.delete_table(TableName="metered")


def test_own_prices_last_until_they_are_replaced(cluster):
    def usd():
        return cluster.rest("POST", "costs/calculate/", {"item_bytes": 924, "item_count": 1 << 20})[1][
            "monthly_usd"
        ]

    try:
        assert cluster.rest("PUT", "prices/", {"overrides": {"storage": 2}})[0] == 200
        assert cluster.rest("PUT", "prices/", {"overrides": {"storage": -2}})[0] == 400
        assert usd() == 2
    finally:
        cluster.rest("PUT", "prices/", {"overrides": {}})
    assert usd() == 0.25


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("calculate", {}, "an item or its size"),
        ("calculate", {"item": "{"}, "Not valid JSON"),
        ("calculate", {"item": '{"a": {"SS": []}}'}, "empty"),
        ("calculate", {"item_bytes": 1, "reads_per_s": "nan"}, "reads_per_s"),
        ("calculate", {"item_bytes": 1, "assumptions": {"region": 2}}, "region"),
        ("elasticity", {"shape": "spike", "min_units": 9, "max_units": 2}, "above the maximum"),
        ("elasticity", {"rates": [1, -1]}, "rates"),
        ("estimate", {"design": {"tables": 1}}, "tables"),
    ],
)
def test_bad_input_names_its_cause(cluster, path, body, cause):
    status, reply = cluster.rest("POST", f"costs/{path}/", body)
    assert (status, cause in str(reply)) == (400, True), reply
