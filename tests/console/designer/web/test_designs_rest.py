from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from console.designer.model.design import Capacity, Key, Sample
from tests.support.designs import BY_STARS, BY_TOPIC, NOTES, note, notes
from tests.support.dynamodb import table_request

FIRST = {"PK": {"S": "OWNER#ann"}, "SK": {"S": "NOTE#1"}}


def count(client, name, **request):
    return client.scan(TableName=name, Select="COUNT", **request)["Count"]


def test_of_edits_from_one_revision_exactly_one_is_saved(cluster, save):
    path = save(design=notes(name=""))

    def rename(number):
        return cluster.rest(
            "PUT", path, {"design": {"name": f"Edit\0{number}", "tables": [{}]}, "revision": 1}
        )

    with ThreadPoolExecutor(4) as threads:
        replies = sorted(threads.map(rename, range(4)), key=lambda reply: reply[0])
    assert [status for status, _ in replies] == [200, 409, 409, 409]
    assert replies[0][1] == replies[1][1]["current"] == cluster.rest("GET", path)[1]
    assert cluster.rest("POST", f"{path}deploy/", {"revision": 1})[0] == 409
    status, refusal = cluster.rest("POST", f"{path}deploy/")
    assert (status, "no partition key" in refusal["detail"]) == (400, True)


def test_an_example_is_copied_listed_analyzed_and_compared(cluster, save):
    path = save(example="shop")
    _, copy = cluster.rest("POST", f"{path}copy/")
    _, analysis = cluster.rest("POST", "designs/analyze/", {"design": copy["design"]})
    [row] = [row for row in cluster.rest("GET", "designs/")[1]["results"] if row["id"] == copy["id"]]
    assert (row["name"], row["monthly_usd"]) == (
        "Single-table shop (copy)",
        analysis["estimate"]["monthly_usd"],
    )
    assert cluster.rest("GET", f"{path}compare/{copy['id']}/")[1]["differences"] == []
    assert cluster.rest("DELETE", f"designs/{copy['id']}/")[0] == 204
    assert cluster.rest("GET", f"{path}compare/{copy['id']}/")[0] == 404
    assert len(cluster.rest("GET", "designs/examples/")[1]["results"]) == 3
    for body in ({}, {"example": "none"}, {"design": 1}, {"design": {}, "example": "shop"}):
        assert cluster.rest("POST", "designs/", body)[0] == 400


def test_a_deploy_loads_every_valid_sample_however_small_the_capacity(cluster, client, save, name):
    samples = (*(note("ann", number, 1, "bees") for number in range(60)), Sample(item={}))
    strict = {"Tags": [{"Key": "ringside:throttling", "Value": "strict"}]}
    design = notes(name=name, indexes=(BY_TOPIC,), samples=samples, capacity=Capacity(1, 1), settings=strict)
    status, reply = cluster.rest("POST", f"{save(design)}deploy/")
    assert (status, reply["tables"], reply["loaded"], len(reply["warnings"])) == (200, [name], 60, 1)
    assert count(client, name, IndexName="by-topic") == 60


def test_a_deploy_changes_nothing_that_exists_unless_asked(cluster, client, save, name):
    def deploy(design, **consent):
        return cluster.rest("POST", f"{save(design)}deploy/", consent or None)

    design = notes(name=name, indexes=(BY_TOPIC,))
    assert deploy(design)[0] == 200
    client.put_item(TableName=name, Item=FIRST)
    client.put_item(
        TableName=name, Item=FIRST | {"SK": {"S": "NOTE#own"}, "topic": {"S": "t"}, "stars": {"N": "1"}}
    )
    assert deploy(design)[1]["skipped"] == 3
    assert client.get_item(TableName=name, Key=FIRST, ConsistentRead=True)["Item"] == FIRST

    narrow = (replace(BY_TOPIC, projection="KEYS_ONLY"),)
    changed = notes(name=name, indexes=narrow, capacity=Capacity(), stream="KEYS_ONLY", ttl_attribute="until")
    status, refusal = deploy(changed)
    assert status == 409
    assert [each["destructive"] for each in refusal["tables"][0]["changes"]] == [
        True,
        False,
        False,
        False,
        True,
    ]
    assert deploy(changed, update=True, overwrite=True)[1]["loaded"] == 3
    assert cluster.rest("GET", f"{save(changed)}deploy/")[1]["tables"][0]["action"] == "keep"

    rekeyed = notes(name=name, sort_key=Key("id"))
    assert deploy(rekeyed, update=True, overwrite=True)[0] == 409
    assert count(client, name, ConsistentRead=True) == 4
    assert deploy(rekeyed, replace=[name])[0] == 200
    assert count(client, name, ConsistentRead=True) == 3


def test_a_leaderless_table_becomes_a_design_that_matches_it(cluster, save, name):
    request = table_request(name, pk="S", Replication={"Mode": "leaderless", "W": 1})
    assert cluster.rest("POST", "tables/", request)[0] == 201
    status, preview = cluster.rest("GET", f"{save(table=name)}deploy/")
    assert (status, preview["tables"][0]["action"]) == (200, "keep")


def test_a_live_table_becomes_a_design_that_matches_it(cluster, save, name):
    settings = {"Tags": [{"Key": "team", "Value": "bees"}], "SSESpecification": {"Enabled": True}}
    design = notes(
        name=name, indexes=(BY_TOPIC, BY_STARS), stream="NEW_IMAGE", ttl_attribute="t", settings=settings
    )
    assert cluster.rest("POST", f"{save(design)}deploy/")[0] == 200
    path = save(table=name)
    [table] = cluster.rest("GET", path)[1]["design"]["tables"]
    assert len(table["samples"]) == len(NOTES.samples)
    assert {entity["name"] for entity in table["entities"]} == {"Note", "Note not in by-topic"}
    assert cluster.rest("GET", f"{path}deploy/")[1]["tables"][0]["action"] == "keep"
    assert cluster.rest("POST", "designs/", {"table": f"{name}-not"})[0] == 404
