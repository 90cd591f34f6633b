from tests.support.dynamodb import key, puts, table_request
from tests.support.sandboxes import sandbox
from tests.support.waiting import wait_for


def test_insights_follow_the_filters_of_patterns(cluster):
    with sandbox(cluster) as inside:
        dynamodb = inside.client()
        dynamodb.create_table(**table_request("orders", pk="S", sk="N"))
        for _ in range(20):
            dynamodb.get_item(TableName="orders", Key=key("a", 1))
            dynamodb.put_item(TableName="orders", Item=key("a", 1))
        dynamodb.scan(TableName="orders")

        def found(search=""):
            return inside.rest("GET", f"insights/{search}")[1]["results"]

        wait_for(lambda: [one["kind"] for one in found()] == ["read_then_put", "scan"])
        risk, scan = found()
        assert (risk["is_risk"], risk["usd_a_month"]) == (True, None)
        assert inside.rest("GET", f"requests/{risk['requests'][1]}/")[1]["operation"] == "PutItem"
        patterns = {one["id"]: one for one in inside.rest("GET", "patterns/")[1]["results"]}
        assert scan["usd"] == 0.5 * 0.125 / 1e6
        assert patterns[scan["patterns"][0]]["operation"] == "Scan"
        assert [one["id"] for one in found(f"?table=orders&pattern={scan['patterns'][0]}")] == [scan["id"]]
        assert found("?table=other") == found("?application=other") == []


def test_a_recording_keeps_its_insights_and_knows_of_a_resend_through_another_client(cluster):
    with sandbox(cluster) as inside:
        first, second = inside.client(), inside.client()
        first.create_table(**table_request("orders", pk="S", sk="N"))
        first.scan(TableName="orders")

        def insights_of_run(resends):
            fault = {"kind": "unprocessed", "entries": 1, "count": 1, "seconds": 300}
            assert inside.rest("POST", "faults/", fault)[0] == 201
            path = f"recordings/{inside.rest('POST', 'recordings/', {})[1]['id']}/"
            left = first.batch_write_item(RequestItems={"orders": puts(key("a", 1), key("b", 1))})
            assert left["UnprocessedItems"]
            if resends:
                second.batch_write_item(RequestItems=left["UnprocessedItems"])
            inside.rest("POST", f"{path}stop/")
            return [one["kind"] for one in inside.rest("GET", f"{path}insights/")[1]["results"]]

        assert insights_of_run(resends=True) == []
        assert insights_of_run(resends=False) == ["unprocessed"]
