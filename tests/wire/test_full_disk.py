"""An `api` process whose reserve is larger than any disk. tests/failures fills a real disk."""

import pytest
from botocore.exceptions import ClientError

from tests.support.cluster import another_api
from tests.support.dynamodb import key, puts, table_request
from tests.support.tables import RestTable, fresh_name

KEPT, NEW = key("kept"), key("new")


@pytest.fixture(scope="module")
def full(cluster):
    with another_api(cluster, RINGSIDE_MIN_FREE_BYTES=str(1 << 60)) as twin:
        yield twin.client()


def refusal(call, **request):
    with pytest.raises(ClientError) as raised:
        call(**request)
    error = raised.value.response["Error"]
    return error["Code"], error["Message"].partition(":")[0]


FULL = ("ServiceUnavailable", "The data folder's disk is full")


def test_every_way_to_add_data_is_refused_and_the_rest_goes_on(client, full, make_table):
    name = make_table(pk="S", StreamSpecification={"StreamEnabled": True, "StreamViewType": "OLD_IMAGE"})
    client.put_item(TableName=name, Item=KEPT)
    more = {"UpdateExpression": "SET a = :a", "ExpressionAttributeValues": {":a": {"N": "1"}}}
    assert refusal(full.put_item, TableName=name, Item=NEW) == FULL
    assert refusal(full.update_item, TableName=name, Key=KEPT, **more) == FULL
    assert refusal(full.batch_write_item, RequestItems={name: puts(NEW)}) == FULL
    assert (
        refusal(full.transact_write_items, TransactItems=[{"Put": {"TableName": name, "Item": NEW}}]) == FULL
    )
    assert (
        refusal(full.execute_statement, Statement=f"""INSERT INTO "{name}" VALUE {{'pk': 'new'}}""") == FULL
    )
    assert full.scan(TableName=name, ConsistentRead=True)["Items"] == [KEPT]
    assert full.delete_item(TableName=name, Key=KEPT, ReturnValues="ALL_OLD")["Attributes"] == KEPT


def test_so_it_is_on_a_leaderless_table(cluster, client, full):
    table = RestTable(cluster, fresh_name())
    replication = {"Mode": "leaderless", "N": 3, "R": 2, "W": 2, "Merge": "siblings"}
    assert (
        cluster.rest("POST", "tables/", table_request(table.name, pk="S", Replication=replication))[0] == 201
    )
    client.put_item(TableName=table.name, Item=KEPT)
    assert refusal(full.put_item, TableName=table.name, Item=NEW) == FULL
    assert full.scan(TableName=table.name)["Items"] == [KEPT]
    full.delete_item(TableName=table.name, Key=KEPT)
    assert full.scan(TableName=table.name)["Items"] == []
    full.delete_table(TableName=table.name)
