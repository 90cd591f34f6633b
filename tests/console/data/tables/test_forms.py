import json

import pytest

from console.data.tables.forms import CreateTableForm

FILLED = {
    "name": "orders",
    "partition_key": "id",
    "partition_type": "S",
    "sort_type": "N",
    "billing_mode": "PROVISIONED",
    "read_units": "3",
    "write_units": "4",
}


@pytest.mark.parametrize(
    ("field", "text"),
    [
        ("name", "ab"),
        ("name", "a b c"),
        ("partition_key", ""),
        ("sort_key", "id"),
        ("read_units", ""),
        ("write_units", "0"),
        ("write_units", "many"),
    ],
)
def test_an_error_is_put_beside_its_field(field, text):
    assert list(CreateTableForm({**FILLED, field: text}).errors) == [field]


def test_hidden_throughput_cannot_block_an_on_demand_table():
    form = CreateTableForm({**FILLED, "billing_mode": "PAY_PER_REQUEST", "read_units": "many"})
    assert form.is_valid()
    assert "ProvisionedThroughput" not in form.to_request()


def draft(**changes):
    keys = {"partition": [{"name": "a", "type": "S"}], "sort": [{"name": "b", "type": "N"}]}
    blank = {"name": "by-a", "is_global": True, "projection": "ALL", "included": []}
    return {**blank, **keys, "read_units": 1, "write_units": 2, **changes}


def test_an_attribute_that_keys_share_is_defined_once():
    drafts = [draft(), draft(name="by-b", is_global=False, partition=[])]
    form = CreateTableForm({**FILLED, "indexes": json.dumps(drafts)})
    assert form.is_valid()
    request = form.to_request()
    assert [entry["AttributeName"] for entry in request["AttributeDefinitions"]] == ["id", "a", "b"]
    [local] = request["LocalSecondaryIndexes"]
    assert [key["AttributeName"] for key in local["KeySchema"]] == ["id", "b"]
    assert "ProvisionedThroughput" not in local


@pytest.mark.parametrize(
    ("indexes", "cause"),
    [
        ("[", "cannot be read"),
        (json.dumps([draft(projection="SOME")]), "cannot be read"),
        (json.dumps([draft(sort=[{"name": "id", "type": "N"}])]), "same type"),
    ],
)
def test_bad_indexes_are_refused(indexes, cause):
    assert cause in str(CreateTableForm({**FILLED, "indexes": indexes}).errors)
