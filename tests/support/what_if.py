"""A small shop in a sandbox, and the calls that record it and try changes on it."""

from contextlib import contextmanager

from tests.support.waiting import wait_for

ORDERS = 120
LATE = {
    "TableName": "Orders",
    "FilterExpression": "#status = :late",
    "ProjectionExpression": "pk, amount",
    "ExpressionAttributeNames": {"#status": "status"},
    "ExpressionAttributeValues": {":late": {"S": "late"}},
}
CREATE_ORDERS = {
    "TableName": "Orders",
    "BillingMode": "PAY_PER_REQUEST",
    "KeySchema": [{"AttributeName": "pk", "KeyType": "HASH"}],
    "AttributeDefinitions": [{"AttributeName": name, "AttributeType": "S"} for name in ("pk", "customer")],
    "GlobalSecondaryIndexes": [
        {
            "IndexName": "by-customer",
            "KeySchema": [{"AttributeName": "customer", "KeyType": "HASH"}],
            "Projection": {"ProjectionType": "ALL"},
        }
    ],
}


def order(number, status=None):
    """Between 1 and 2 KB. One in twenty is late."""
    return {
        "pk": {"S": f"ORDER#{number}"},
        "customer": {"S": f"CUSTOMER#{number % 10}"},
        "status": {"S": status or ("sent" if number % 20 else "late")},
        "amount": {"N": str(number)},
        "note": {"S": "x" * 1500},
    }


def open_shop(client, orders=ORDERS):
    client.create_table(**CREATE_ORDERS)
    client.get_waiter("table_exists").wait(
        TableName="Orders", WaiterConfig={"Delay": 0.1, "MaxAttempts": 600}
    )
    for start in range(0, orders, 20):
        writes = [{"PutRequest": {"Item": order(number)}} for number in range(start, start + 20)]
        assert not client.batch_write_item(RequestItems={"Orders": writes})["UnprocessedItems"]


@contextmanager
def recording(inside):
    status, made = inside.rest("POST", "recordings/", {"keeps_values": True})
    assert status == 201, made
    yield made["id"]
    assert inside.rest("POST", f"recordings/{made['id']}/stop/")[0] == 200


def ask(inside, recording_id, **changes):
    status, run = inside.rest("POST", f"recordings/{recording_id}/what-ifs/", changes)
    assert status == 202, run
    return run["id"]


def reaches(inside, run_id, *states):
    def look():
        run = inside.rest("GET", f"what-ifs/{run_id}/")[1]
        return run["state"] in states and run

    return wait_for(look, 120, interval_s=0.2)


def measure(inside, recording_id, **changes):
    run = reaches(inside, ask(inside, recording_id, **changes), "finished", "failed")
    assert run["state"] == "finished", run["error"]
    return run["result"]


def scratch_sandboxes(cluster, run_id):
    found = cluster.rest("GET", "sandboxes/")[1]["results"]
    return [one for one in found if one["name"].startswith(f"What-if {run_id},")]
