import pytest

from tests.support.bulk import ADD_ONE, BulkEdit, contents, counts, fill, keep_history
from tests.support.dynamodb import table_request
from tests.support.regions import ASIA, EUROPE, HOME, global_table, plain_table, wait_active, with_regions
from tests.support.sandboxes import sandbox
from tests.support.tables import EVERY_TYPE
from tests.support.transfers import SLOW
from tests.support.values import item_of
from tests.support.waiting import wait_for

EDITS = "tables/things/bulk-edits/"
BY_COLOUR = {
    "AttributeDefinitions": [{"AttributeName": name, "AttributeType": "S"} for name in ("pk", "colour")],
    "GlobalSecondaryIndexes": [
        {
            "IndexName": "by-colour",
            "KeySchema": [{"AttributeName": "colour", "KeyType": "HASH"}],
            "Projection": {"ProjectionType": "KEYS_ONLY"},
        }
    ],
}
SINCE = ("skipped", "It was written again since.")


@pytest.fixture
def inside(cluster):
    with sandbox(cluster) as inside:
        yield inside


def things(inside, count, **request):
    client = inside.client()
    plain_table(client, "things", **request)
    fill(
        client, "things", [item_of(pk=f"k{n}", n=0, colour="red" if n % 2 else "blue") for n in range(count)]
    )
    return client


def colours(client):
    found = contents(client, "things", IndexName="by-colour", ConsistentRead=False)
    return {name: item["colour"]["S"] for name, item in found.items()}


def test_an_update_through_an_index_does_what_it_showed_and_costs_what_update_item_does(inside):
    client = things(inside, 120, **BY_COLOUR)
    large = item_of(pk="k1", n=0, colour="red", text="x" * 2500)
    fill(client, "things", [large, item_of(pk="k3", n="text", colour="red")])
    wait_for(lambda: len(colours(client)) == 120)
    update = {
        "UpdateExpression": "SET colour = :new ADD n :one",
        "ExpressionAttributeValues": item_of(**{":new": "green", ":one": 1}),
    }
    query = {
        "IndexName": "by-colour",
        "KeyConditionExpression": "colour = :old",
        "ExpressionAttributeValues": item_of(**{":old": "red"}),
    }
    before = contents(client, "things")
    edit = BulkEdit(inside, EDITS, Query=query, Update=update)
    preview = edit.previewed["preview"]
    assert (edit.previewed["matched"], edit.previewed["total"], edit.previewed["has_history"]) == (
        60,
        59,
        False,
    )
    for example in preview["examples"]:
        assert example["before"] == before[example["Key"]["pk"]["S"]]
        assert example["after"] == example["before"] | item_of(colour="green", n=1)
    assert contents(client, "things") == before

    plain_table(client, "twin", **BY_COLOUR)
    fill(client, "twin", [before["k1"], before["k5"]])
    of_large, of_small = (
        client.update_item(TableName="twin", Key=item_of(pk=name), ReturnConsumedCapacity="TOTAL", **update)[
            "ConsumedCapacity"
        ]["CapacityUnits"]
        for name in ("k1", "k5")
    )
    assert preview["write_units"] == of_large + 58 * of_small
    assert preview["index_write_units"] == {"by-colour": 2 * 59}

    fill(client, "things", [item_of(pk="k5", n=0, colour="blue"), item_of(pk="late", n=0, colour="red")])
    client.delete_item(TableName="things", Key=item_of(pk="k7"))
    before = contents(client, "things")
    done = edit.run()
    assert counts(done) == (57, 2, 1)
    # A condition that fails costs a unit too.
    assert done["write_units"] == of_large + 56 * of_small + 2
    assert edit.omitted() == {
        "k3": ("failed", "An operand in the update expression has an incorrect data type"),
        "k5": ("skipped", "It no longer matches."),
        "k7": ("skipped", "It does not exist."),
    }
    wanted = {
        name: item | item_of(colour="green", n=1)
        if item["colour"]["S"] == "red" and name not in ("k3", "late")
        else item
        for name, item in before.items()
    }
    assert edit.post("start")[1]["state"] == "done"
    assert contents(client, "things") == wanted
    wait_for(lambda: colours(client) == {name: item["colour"]["S"] for name, item in wanted.items()})
    assert edit.post("undo")[1]["code"] == "PointInTimeRecoveryUnavailableException"


def test_a_delete_through_a_local_index_keeps_to_its_condition_and_reaches_the_stream(inside):
    client = inside.client()
    schema = [{"AttributeName": "pk", "KeyType": "HASH"}, {"AttributeName": "sk", "KeyType": "RANGE"}]
    index = {
        "IndexName": "by-age",
        "KeySchema": [schema[0], {"AttributeName": "age", "KeyType": "RANGE"}],
        "Projection": {"ProjectionType": "KEYS_ONLY"},
    }
    types = {"pk": "S", "sk": "N", "age": "N"}
    plain_table(
        client,
        "things",
        KeySchema=schema,
        AttributeDefinitions=[{"AttributeName": name, "AttributeType": kind} for name, kind in types.items()],
        LocalSecondaryIndexes=[index],
        StreamSpecification={"StreamEnabled": True, "StreamViewType": "KEYS_ONLY"},
    )
    fill(client, "things", [item_of(pk="a", sk=n, age=n) for n in range(12)])
    fill(client, "things", [item_of(pk="a", sk=7, age=7, pinned=1)])
    query = {
        "IndexName": "by-age",
        "KeyConditionExpression": "pk = :a AND age > :young",
        "FilterExpression": "attribute_not_exists(pinned)",
        "ExpressionAttributeValues": item_of(**{":a": "a", ":young": 5}),
    }
    edit = BulkEdit(inside, EDITS, Query=query, Delete=True)
    fill(client, "things", [item_of(pk="a", sk=8, age=1), item_of(pk="a", sk=9, age=9, pinned=1)])
    assert counts(edit.run()) == (3, 2, 0)
    left = client.scan(TableName="things", IndexName="by-age", ConsistentRead=True)["Items"]
    assert {int(item["sk"]["N"]) for item in left} == set(range(12)) - {6, 10, 11}

    def removed():
        records = inside.rest("POST", "tables/things/stream/", {"start": "oldest"})[1]["records"]
        return [one["dynamodb"]["Keys"]["sk"]["N"] for one in records if one["eventName"] == "REMOVE"]

    wait_for(lambda: sorted(removed(), key=int) == ["6", "10", "11"])


def test_an_undo_reverts_all_but_what_was_written_again(inside):
    client = things(inside, 8)
    fill(client, "things", [item_of(pk="k0") | EVERY_TYPE])
    keep_history(client, "things")
    first = contents(client, "things")
    keys = [item_of(pk=name) for name in ("k0", "k0", "k1", "k2", "k3", "absent")]
    edit = BulkEdit(inside, EDITS, Keys=keys, Delete=True)
    assert edit.post("undo")[0] == 409
    assert counts(edit.run()) == (4, 1, 0)
    newest = inside.rest("POST", "tables/things/history/", {"Key": keys[0]})[1]["results"][0]["writer"]
    assert (newest["kind"], newest["user"], newest["job"]) == ("bulk", inside.username, str(edit.id))

    fill(client, "things", [item_of(pk="k1", mine=1)])
    undo = BulkEdit(inside, f"{edit.path}undo/")
    assert (undo.previewed["total"], undo.omitted()) == (3, {"k1": SINCE})
    fill(client, "things", [item_of(pk="k2", mine=1)])
    client.delete_item(TableName="things", Key=item_of(pk="k2"))
    done = undo.run()
    assert (counts(done), undo.omitted()) == ((2, 2, 0), {"k1": SINCE, "k2": SINCE})
    del first["k2"]
    assert contents(client, "things") == first | {"k1": item_of(pk="k1", mine=1)}

    fill(client, "things", [item_of(pk=name, mine=2) for name in ("k4", "k5", "new")])
    chosen = [item_of(pk=name) for name in ("k4", "new")]
    undo = BulkEdit(inside, "tables/things/undo/", since=done["ended_at"], kind="request", Keys=chosen)
    done = undo.run()
    assert (counts(done), done["write_units"]) == ((2, 0, 0), done["preview"]["write_units"])
    assert contents(client, "things") == first | {
        "k1": item_of(pk="k1", mine=1),
        "k5": item_of(pk="k5", mine=2),
    }


def test_a_cancel_counts_exactly_and_a_reset_stops_the_others(inside):
    client = things(inside, 200)
    assert inside.rest("POST", f"sandboxes/{inside.id}/save/")[0] == 200
    saved = contents(client, "things")
    cancelled, running, waiting = (BulkEdit(inside, EDITS, Scan={}, Update=ADD_ONE) for _ in range(3))
    cancelled.post("start", items_per_second=2)
    cancelled.reach("running", lambda edit: edit["written"])
    cancelled.post("cancel")
    written = cancelled.reach("cancelled")["written"]
    assert sum(int(item["n"]["N"]) for item in contents(client, "things").values()) == written

    running.post("start", items_per_second=2)
    running.reach("running", lambda edit: edit["written"])
    assert inside.rest("POST", f"sandboxes/{inside.id}/reset/")[0] == 200
    assert running.reach("failed")["error"]
    assert waiting.post("start")[0] == 404
    assert contents(client, "things") == saved


@pytest.mark.long
def test_it_goes_at_the_pace_of_a_throttled_table(inside):
    client = things(inside, 120)
    capacity = {name: SLOW[name] for name in ("BillingMode", "ProvisionedThroughput")}
    client.tag_resource(
        ResourceArn=client.update_table(TableName="things", **capacity)["TableDescription"]["TableArn"],
        Tags=SLOW["Tags"],
    )
    wait_active("things", client)
    assert counts(BulkEdit(inside, EDITS, Scan={}, Update=ADD_ONE).run()) == (120, 0, 0)
    assert {item["n"]["N"] for item in contents(client, "things").values()} == {"1"}


@pytest.mark.long
@pytest.mark.parametrize("regions", [(EUROPE,), (EUROPE, ASIA)], ids=["eventual", "strong"])
def test_other_regions_get_the_writes(cluster, regions):
    with sandbox(with_regions(cluster)) as inside:
        home, europe, *_ = global_table(inside, "things", HOME, *regions, strong=len(regions) == 2)
        fill(europe, "things", [item_of(pk=f"k{n}", n=0) for n in range(20)])
        edit = BulkEdit(inside, EDITS, region=EUROPE, Scan={}, Update=ADD_ONE)
        europe.delete_item(TableName="things", Key=item_of(pk="k0"))
        assert counts(edit.run()) == (19, 1, 0)
        wait_for(
            lambda: contents(home, "things") == {f"k{n}": item_of(pk=f"k{n}", n=1) for n in range(1, 20)}
        )


def test_what_cannot_be_done_is_refused_before_a_preview(inside):
    things(inside, 0)
    inside.rest("POST", "tables/", table_request("carts", pk="S", Replication={"Mode": "leaderless"}))
    every, delete = {"Scan": {}}, {"Delete": True}
    for path, body, words in [
        ("tables/carts/bulk-edits/", every | delete, "leaderless table, which does not support bulk edits"),
        ("tables/things/undo/", {}, "recovery is not enabled"),
        (EDITS, delete, "exactly one of"),
        (EDITS, every | {"Delete": False}, "either Update or"),
        (EDITS, {"Keys": []} | delete, "at least 1"),
        (EDITS, {"Keys": [item_of(id="a")]} | delete, "does not match the schema"),
        (EDITS, {"Scan": {"Limit": 1}} | delete, "takes no 'Limit'"),
        (EDITS, {"Scan": {"Filter": "a = b"}} | delete, "takes no 'Filter'"),
        (EDITS, {"Scan": {"IndexName": "absent"}} | delete, "does not have the specified index"),
        (EDITS, {"Query": {}} | delete, "KeyConditionExpression"),
        (EDITS, every | {"Update": {}}, "takes an UpdateExpression"),
        (EDITS, every | {"Update": ADD_ONE | {"ConditionExpression": "a = b"}}, "only its names and values"),
        (EDITS, every | {"Update": {"UpdateExpression": "REMOVE pk"}}, "part of the key"),
    ]:
        status, reply = inside.rest("POST", path, body)
        assert (status, words in str(reply)) == (400, True), reply
    assert inside.rest("GET", "bulk-edits/")[1]["results"] == []
