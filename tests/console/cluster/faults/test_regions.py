"""Faults that are aimed at a Region, on a real cluster."""

import pytest
from botocore.exceptions import ClientError

from tests.support.regions import ASIA, EUROPE, HOME, client_in, global_table, with_regions
from tests.support.request_records import records_of
from tests.support.sandboxes import sandbox
from tests.support.waiting import wait_for

ONCE = {"retries": {"total_max_attempts": 1}}


@pytest.fixture(scope="module")
def shared(cluster):
    with sandbox(with_regions(cluster)) as inside:
        global_table(inside, "Shop", HOME, EUROPE)
        yield inside


@pytest.fixture
def inside(shared):
    yield shared
    shared.rest("POST", "faults/heal/")


@pytest.fixture
def both(inside):
    return [client_in(inside, region, **ONCE) for region in (HOME, EUROPE)]


def set_fault(inside, kind, **body):
    status, fault = inside.rest("POST", "faults/", {"kind": kind, "seconds": 120, **body})
    assert status == 201, fault
    return fault


def put(client, key):
    return client.put_item(TableName="Shop", Item={"pk": {"S": key}})


def get(client, key):
    return client.get_item(TableName="Shop", Key={"pk": {"S": key}}, ConsistentRead=True)


def failure_of(call):
    with pytest.raises(ClientError) as raised:
        call()
    return raised.value.response["ResponseMetadata"]["HTTPStatusCode"], raised.value.response["Error"]["Code"]


def test_an_outage_fails_every_request_to_its_region_and_no_other(cluster, inside, both):
    home, europe = both
    sqs, streams = (client_in(inside, EUROPE, service, **ONCE) for service in ("sqs", "dynamodbstreams"))
    set_fault(inside, "outage", region=EUROPE)
    together = [{"Put": {"TableName": "Shop", "Item": {"pk": {"S": "refused"}}}}]
    for call in (
        lambda: put(europe, "refused"),
        lambda: europe.transact_write_items(TransactItems=together),
        lambda: europe.batch_write_item(
            RequestItems={"Shop": [{"PutRequest": {"Item": {"pk": {"S": "refused"}}}}]}
        ),
        lambda: europe.scan(TableName="Missing"),
        europe.list_tables,
        streams.list_streams,
        sqs.list_queues,
    ):
        assert failure_of(call) == (503, "ServiceUnavailable")
    put(home, "served")
    client_in(cluster, EUROPE, **ONCE).list_tables()
    (record,) = records_of(inside, lambda: get(europe, "served"))
    assert record["why"] == f"It failed because the outage of Region {EUROPE} hit it."
    assert record["keys"][0]["Key"] == {"pk": {"S": "served"}}
    inside.rest("POST", "faults/heal/")
    wait_for(lambda: "Item" in get(europe, "served"))
    assert "Item" not in get(europe, "refused")


def test_an_isolated_region_serves_and_catches_up_afterwards(inside, both):
    home, europe = both
    fault = set_fault(inside, "isolate", region=HOME)
    put(home, "west")
    put(europe, "east")
    (record,) = records_of(inside, lambda: get(europe, "west"))
    assert record["why"].endswith(f"while the isolation of Region {HOME} was in force.")
    assert "Item" not in get(europe, "west") | get(home, "east")
    inside.rest("DELETE", f"faults/{fault['id']}/")
    wait_for(lambda: "Item" in get(europe, "west") and "Item" in get(home, "east"))


def test_a_fault_on_a_region_ends_by_itself(inside, both):
    home, europe = both
    set_fault(inside, "region-lag", region=HOME, delay_ms=60_000, seconds=0.5)
    put(home, "late")
    wait_for(lambda: "Item" in get(europe, "late"), 30)


def test_a_fault_on_requests_hits_the_region_that_it_names_or_else_all(inside, both):
    home, europe = both
    set_fault(inside, "error", region=EUROPE, table="Shop", operations="reads")
    set_fault(inside, "error", region=HOME, operations="writes", count=1)
    get(home, "any")
    put(europe, "any")
    assert failure_of(lambda: put(home, "any"))[0] == 500
    put(home, "any")
    assert failure_of(lambda: get(europe, "any"))[0] == 500
    set_fault(inside, "error", operations="writes")
    assert [failure_of(lambda client=client: put(client, "any"))[0] for client in both] == [500, 500]


def test_late_replication_holds_back_one_item_while_others_overtake(inside, both):
    home, europe = both
    set_fault(inside, "late-replication", delay_ms=60_000, count=1)
    for key in ("held", "held", *(f"free{number}" for number in range(12))):
        put(home, key)
    wait_for(lambda: all("Item" in get(europe, f"free{number}") for number in range(12)))
    assert "Item" not in get(europe, "held")


def test_the_region_and_its_table_must_exist(inside):
    for body, field in (
        ({"kind": "isolate", "region": "mars-1"}, "region"),
        ({"kind": "throttle", "region": "mars-1"}, "region"),
        ({"kind": "throttle", "region": ASIA, "table": "Shop"}, "table"),
    ):
        status, problems = inside.rest("POST", "faults/", body | {"seconds": 1})
        assert (status, list(problems)) == (400, [field])


def test_a_preview_names_the_global_tables_and_stops_no_range(inside):
    def preview(region):
        return inside.rest("POST", "faults/preview/", {"kind": "isolate", "region": region, "seconds": 9})[1]

    assert preview(EUROPE)["ranges_without_quorum"] == []
    assert preview(HOME)["remarks"] == preview(EUROPE)["remarks"]
    assert preview(EUROPE)["remarks"][0].startswith("Writes to Shop will wait on both sides.")
    assert preview(ASIA)["remarks"] == [f"No global table has a replica in {ASIA} yet."]
