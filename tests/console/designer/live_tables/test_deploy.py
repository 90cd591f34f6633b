"""Deploying a design again, onto a table that has lived meanwhile."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib import import_module

import psycopg
import pytest
from django.apps import apps

from console.cluster.catalog.tables import entries
from console.designer.designs import storage
from console.designer.live_tables import loaded_samples
from console.designer.model.design import Attribute, Capacity, Design, IndexDesign, Key
from console.designer.model.tables import definition_of
from storeengine.items.keys import ItemKey
from tests.support.designs import BY_TOPIC, NOTE, NOTES, note, notes
from tests.support.waiting import wait_for

FIRST = {"PK": {"S": "OWNER#ann"}, "SK": {"S": "NOTE#1"}}
GSI1 = IndexDesign("GSI1", "global", (Key("GSI1PK"),))
TITLED = replace(NOTE, keys=NOTE.keys | {"GSI1PK": "TITLE#{title}"})


@pytest.fixture
def deploy(cluster, save):
    return lambda design, **consent: cluster.rest("POST", f"{save(design)}deploy/", consent or None)


@pytest.fixture
def preview(cluster, save):
    return lambda design: cluster.rest("GET", f"{save(design)}deploy/")[1]


def index_names(client, name):
    indexes = client.describe_table(TableName=name)["Table"].get("GlobalSecondaryIndexes", [])
    return [each["IndexName"] for each in indexes]


def values(client, name, attribute):
    items = client.scan(TableName=name, ConsistentRead=True)["Items"]
    return sorted(item[attribute]["S"] for item in items if attribute in item)


def units(read, write):
    return {"ReadCapacityUnits": read, "WriteCapacityUnits": write}


def test_only_the_plan_that_was_shown_is_carried_out(client, deploy, preview, name):
    assert deploy(notes(name=name))[0] == 200
    design = notes(name=name, stream="KEYS_ONLY")
    shown = preview(design)
    assert deploy(notes(name=name, indexes=(BY_TOPIC,)), update=True)[0] == 200

    status, refusal = deploy(design, update=True, plan=shown["plan"])
    assert (status, index_names(client, name)) == (409, ["by-topic"])
    assert "Delete the index by-topic" in refusal["tables"][0]["changes"][0]["text"]
    # The second is a repeat after a lost reply.
    replies = [deploy(design, update=True, plan=refusal["plan"]) for _ in range(2)]
    assert [(status, len(reply["done"])) for status, reply in replies] == [(200, 2), (200, 0)]


def test_a_streams_view_changes_in_one_step(client, deploy, name):
    assert deploy(notes(name=name, stream="KEYS_ONLY"))[0] == 200
    status, reply = deploy(notes(name=name, stream="NEW_IMAGE"), update=True)
    assert (status, len(reply["done"])) == (200, 1), reply
    stream = client.describe_table(TableName=name)["Table"]["StreamSpecification"]
    assert stream["StreamViewType"] == "NEW_IMAGE"


def test_consent_to_replace_is_for_the_table_that_was_shown(client, deploy, preview, name):
    assert deploy(notes(name=name))[0] == 200
    design = notes(name=name, sort_key=Key("id"))
    shown = preview(design)
    assert deploy(notes(name=name), replace=[name])[0] == 200
    assert deploy(design, replace=[name], plan=shown["plan"])[0] == 409


def test_the_limit_on_decreases_is_met_before_anything_is_deleted(client, deploy, preview, name):
    assert deploy(notes(name=name, indexes=(BY_TOPIC,), capacity=Capacity(50, 50)))[0] == 200
    for read in (40, 30, 20, 10):
        client.update_table(TableName=name, ProvisionedThroughput=units(read, 50))
    design = notes(name=name, capacity=Capacity())
    status, refusal = deploy(design, update=True)
    assert (status, index_names(client, name)) == (409, ["by-topic"])
    assert refusal["detail"].startswith("Nothing was deployed.")
    [obstacle] = preview(design)["tables"][0]["obstacles"]
    assert ("“Change the capacity" in obstacle, "decreases are limited" in obstacle) == (True, True)


def test_a_table_is_not_deleted_for_one_that_cannot_be_created(client, deploy, name):
    assert deploy(notes(name=name))[0] == 200
    too_wide = notes(name=name, settings={"Replication": {"Mode": "leaderless", "N": 99}})
    assert deploy(too_wide, replace=[name])[0] == 409
    assert values(client, name, "id") == ["1", "2", "3"]


def test_a_deploy_that_is_overtaken_stops_and_says_what_it_did(cluster, client, deploy, name):
    held, overtaken, new = name, f"{name}-b", f"{name}-c"
    assert deploy(Design(tables=(replace(NOTES, name=held), replace(NOTES, name=overtaken))))[0] == 200
    design = Design(
        tables=tuple(replace(NOTES, name=each, ttl_attribute="t") for each in (new, held, overtaken))
    )
    with ThreadPoolExecutor(1) as thread:
        with psycopg.connect(cluster.settings["RINGSIDE_CONTROL_URL"]) as control:
            control.execute("SELECT FROM tables_catalogentry WHERE name = %s FOR UPDATE", [held])
            running = thread.submit(deploy, design, update=True)
            wait_for(lambda: cluster.rest("GET", f"tables/{new}/")[0] == 200)
            client.update_table(TableName=overtaken, TableClass="STANDARD_INFREQUENT_ACCESS")
        status, stop = running.result()
    expiry = client.describe_time_to_live(TableName=overtaken)["TimeToLiveDescription"]
    for each in (overtaken, new):
        client.delete_table(TableName=each)
    assert (status, expiry["TimeToLiveStatus"]) == (409, "DISABLED")
    assert [each.partition(":")[0] for each in (*stop["done"], stop["stopped_at"])] == [new] * 3 + [
        held,
        overtaken,
    ]
    assert all(each in stop["detail"] for each in stop["done"])


def test_a_deleted_sample_stays_deleted_and_a_new_one_is_loaded(client, deploy, name):
    assert deploy(notes(name=name))[0] == 200
    client.delete_item(TableName=name, Key=FIRST)
    design = notes(name=name, samples=(*NOTES.samples, note("cy", 4, 1)))
    status, reply = deploy(design)
    assert (status, values(client, name, "id")) == (200, ["2", "3", "4"])
    assert (reply["loaded"], reply["skipped"], reply["deleted"]) == (1, 2, 1)
    assert deploy(design, reload=True)[1]["loaded"] == 1


def test_a_design_of_a_live_table_does_not_bring_its_items_back(cluster, client, deploy, save, name):
    assert deploy(notes(name=name, samples=()))[0] == 200
    client.put_item(TableName=name, Item=FIRST)
    path = save(table=name)
    client.delete_item(TableName=name, Key=FIRST)
    assert cluster.rest("POST", f"{path}deploy/")[0] == 200
    assert values(client, name, "PK") == []


@pytest.mark.parametrize(("is_designed", "has_others", "stays_deleted"), [(1, 0, 1), (0, 1, 1), (0, 0, 0)])
def test_a_table_from_before_samples_were_recorded_keeps_its_deletions(
    db, is_designed, has_others, stays_deleted
):
    table = entries.create(definition_of(NOTES))
    storage.save(notes(name="notes" if is_designed else "other"))
    import_module("console.designer.designs.migrations.0002_loaded_samples").mark_deployed_tables(apps, None)
    assert (
        len(loaded_samples.deleted_from(table, [ItemKey(b"a")] * has_others, [ItemKey(b"b")]))
        == stays_deleted
    )


def test_auto_scaled_capacity_is_left_alone_even_in_a_rebuilt_index(cluster, client, deploy, preview, name):
    design = notes(name=name, indexes=(BY_TOPIC,), capacity=Capacity())
    assert deploy(design)[0] == 200
    bounds = {"direction": "write", "min_units": 5, "max_units": 500, "target_percent": 70}
    policies = [bounds | {"index": None}, bounds | {"index": "by-topic"}]
    assert cluster.rest("PUT", f"tables/{name}/scaling/", {"policies": policies})[0] == 200
    scaled = [{"Update": {"IndexName": "by-topic", "ProvisionedThroughput": units(5, 90)}}]
    client.update_table(
        TableName=name, ProvisionedThroughput=units(5, 80), GlobalSecondaryIndexUpdates=scaled
    )
    assert preview(design)["tables"][0]["action"] == "keep"
    wider = preview(notes(name=name, indexes=(BY_TOPIC, GSI1), capacity=Capacity()))
    assert "GSI1 gets 5 WCU and no auto scaling, while the table has scaled to 80" in json.dumps(wider)

    changed = notes(name=name, indexes=(replace(BY_TOPIC, projection="KEYS_ONLY"),), capacity=Capacity(7, 5))
    shown = preview(changed)
    client.update_table(TableName=name, ProvisionedThroughput=units(5, 85))
    assert deploy(changed, update=True, plan=shown["plan"])[0] == 200
    scaling = cluster.rest("GET", f"tables/{name}/scaling/")[1]
    assert [each["units"] for each in scaling["capacities"]] == [7, 85, 7, 90]
    assert scaling["policies"] == policies


def test_live_items_get_the_keys_of_a_new_index(client, deploy, preview, name):
    assert deploy(notes(name=name))[0] == 200
    client.put_item(TableName=name, Item=FIRST | {"title": {"S": "Edited"}})
    client.put_item(TableName=name, Item=FIRST | {"SK": {"S": "NOTE#9"}, "title": {"S": "Own"}})
    client.put_item(TableName=name, Item=FIRST | {"SK": {"S": "OTHER#1"}, "title": {"S": "No note"}})
    assert deploy(notes(name=name, indexes=(GSI1,)), update=True)[0] == 200

    design = notes(name=name, indexes=(GSI1,), entities=(TITLED,))
    assert preview(design)["tables"][0]["action"] == "incomplete"
    status, reply = deploy(design)
    assert (status, "GSI1PK in 4 items" in reply["warnings"][0]) == (200, True)
    [warning] = deploy(design, update=True)[1]["warnings"]
    assert "fit no entity's templates: PK, SK in 1 item" in warning
    assert values(client, name, "GSI1PK") == ["TITLE#Edited", "TITLE#Note 2", "TITLE#Note 3", "TITLE#Own"]
    client.delete_item(TableName=name, Key=FIRST | {"SK": {"S": "OTHER#1"}})
    assert preview(design)["tables"][0]["action"] == "keep"

    client.put_item(TableName=name, Item=FIRST | {"title": {"S": "Edited"}, "GSI1PK": {"S": "A"}})
    client.put_item(TableName=name, Item=FIRST | {"SK": {"S": "NOTE#9"}})
    assert len(deploy(design, update=True)[1]["warnings"]) == 2
    assert values(client, name, "GSI1PK")[0] == "A"
    [warning] = deploy(design, rekey=True)[1]["warnings"]
    assert ("cannot make" in warning, values(client, name, "GSI1PK")[0]) == (True, "TITLE#Edited")
    assert preview(design)["tables"][0]["action"] == "incomplete"


def test_a_table_whose_items_follow_older_templates_is_not_called_as_designed(deploy, preview, name):
    def notes_on(**keys):
        entity = replace(TITLED, keys=TITLED.keys | keys)
        [table] = preview(notes(name=name, indexes=(GSI1,), entities=(entity,)))["tables"]
        assert table["action"] == ("incomplete" if keys else "keep")
        return " ".join(table["notes"])

    assert deploy(notes(name=name, indexes=(GSI1,), entities=(TITLED,)))[0] == 200
    assert notes_on() == ""
    for sort in ("MEMO#{id}", "NOTE#{id:3}"):
        assert "fit no entity's templates: PK, SK in 3 items" in notes_on(SK=sort)
    assert "keeps out of them: GSI1PK in 3 items" in notes_on(GSI1PK="")


def test_an_item_whose_attribute_has_another_type_than_a_new_index_is_reported(client, deploy, name):
    assert deploy(notes(name=name, samples=()))[0] == 200
    client.put_item(TableName=name, Item=FIRST | {"topic": {"S": "bees"}, "stars": {"S": "5"}})
    [warning] = deploy(notes(name=name, samples=(), indexes=(BY_TOPIC,)), update=True)[1]["warnings"]
    assert "stars in 1 item" in warning


def test_only_the_variant_that_belongs_in_a_sparse_index_is_put_there(client, deploy, name):
    pinned = replace(
        TITLED, name="Pinned", attributes=(*NOTE.attributes, Attribute("pin")), variant_of="Note"
    )
    assert deploy(notes(name=name, samples=(note("ann", 1, 1, "bees"), note("ann", 2, 1, "bees"))))[0] == 200
    client.put_item(TableName=name, Item=note("ann", 1, 1, "bees").item | FIRST | {"pin": {"S": "top"}})
    status, reply = deploy(
        notes(name=name, indexes=(GSI1,), entities=(NOTE, pinned), samples=()), update=True
    )
    assert (status, reply["warnings"], values(client, name, "GSI1PK")) == (200, [], ["TITLE#Note 1"])


@pytest.mark.long
def test_items_past_those_that_a_plan_looks_at_get_their_keys_too(client, deploy, preview, name):
    body = {"body": {"S": "x" * 390_000}}
    unthrottled = {"Tags": [{"Key": "ringside:throttling", "Value": "off"}]}
    assert deploy(notes(name=name, samples=(), settings=unthrottled))[0] == 200
    for number in range(95):
        client.put_item(
            TableName=name, Item=FIRST | body | {"SK": {"S": f"NOTE#{number}"}, "title": {"S": "t"}}
        )
    assert "Only the first 8" in json.dumps(preview(notes(name=name, samples=())))
    design = notes(
        name=name, samples=(), indexes=(replace(GSI1, projection="KEYS_ONLY"),), entities=(TITLED,)
    )
    assert "of the first 8" in json.dumps(preview(design))
    assert deploy(design, update=True)[1]["done"][-1] == f"{name}: Set index keys in 95 items."
    assert preview(design)["tables"][0]["action"] == "incomplete"
