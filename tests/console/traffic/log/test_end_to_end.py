import pytest
from botocore.exceptions import ClientError

from tests.support.sandboxes import sandbox
from tests.support.waiting import wait_for


def test_a_request_is_found_by_its_id_and_counted_in_its_pattern(cluster):
    with sandbox(cluster) as inside:
        dynamodb = inside.client()
        dynamodb.create_table(
            TableName="Shop",
            BillingMode="PAY_PER_REQUEST",
            KeySchema=[{"AttributeName": "PK", "KeyType": "HASH"}],
            AttributeDefinitions=[{"AttributeName": "PK", "AttributeType": "S"}],
        )
        for name in ("ORDER#1", "ORDER#\0"):
            dynamodb.put_item(TableName="Shop", Item={"PK": {"S": name}, "card": {"S": "x" * 1500}})
        with pytest.raises(ClientError) as refusal:
            dynamodb.get_item(TableName="Missing", Key={"PK": {"S": "ORDER#1"}})
        path = f"requests/{refusal.value.response['ResponseMetadata']['RequestId']}/"
        wait_for(lambda: inside.rest("GET", path)[0] == 200)

        record = inside.rest("GET", path)[1]
        assert (record["operation"], record["table"]) == ("GetItem", "Missing")
        assert record["error"] == "ResourceNotFoundException"
        assert cluster.rest("GET", path)[0] == 404
        (put,) = inside.rest("GET", "requests/?key=ORDER%231")[1]["results"]
        assert (put["operation"], put["write_units"]) == ("PutItem", 2)
        assert "xxx" not in str(put)
        costliest = inside.rest("GET", "patterns/?table=Shop")[1]["results"][0]
        assert (costliest["operation"], costliest["calls"], costliest["write_units"]) == ("PutItem", 2, 4)
        assert costliest["parts"][0]["key"] == "PK = ORDER#{}"
