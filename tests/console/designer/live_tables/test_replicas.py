"""Designs with replicas, deployed and read back."""

from dataclasses import replace

import pytest

from console.designer.model.design import Design
from console.designer.model.documents import to_document
from tests.support.designs import NOTES
from tests.support.regions import ASIA, EUROPE, HOME, client_in, with_regions
from tests.support.sandboxes import sandbox
from tests.support.waiting import wait_for

COLD = "STANDARD_INFREQUENT_ACCESS"
STRONG = {"MultiRegionConsistency": "STRONG", "GlobalTableWitnesses": [{"Region": ASIA}]}


@pytest.fixture
def inside(cluster):
    with sandbox(with_regions(cluster)) as inside:
        yield inside


def saved(inside, *others, properties=None, **table):
    kept = {"replicas": [{"Region": HOME}, *others], "global_properties": properties or {}}
    design = Design(tables=(replace(NOTES, kept=kept, **table),))
    return f"designs/{inside.rest('POST', 'designs/', {'design': to_document(design)})[1]['id']}/deploy/"


def test_replicas_are_deployed_read_back_and_replaced(inside):
    europe = client_in(inside, EUROPE)
    path = saved(inside, {"Region": EUROPE, "TableClass": COLD}, {"Region": "xx-west-9"})
    status, reply = inside.rest("POST", path)
    assert status == 200, reply
    assert reply["warnings"] == ["notes: The cluster has no Region xx-west-9, so nothing is deployed there."]
    wait_for(lambda: europe.scan(TableName="notes")["Count"] == len(NOTES.samples))
    assert inside.rest("GET", path)[1]["tables"][0]["action"] == "keep"
    [table] = inside.rest("POST", "designs/", {"table": "notes"})[1]["design"]["tables"]
    assert table["kept"]["replicas"] == [{"Region": HOME}, {"Region": EUROPE, "TableClass": COLD}]

    status, reply = inside.rest(
        "POST", saved(inside, {"Region": EUROPE}, properties=STRONG), {"replace": ["notes"]}
    )
    assert status == 200, reply
    assert europe.describe_table(TableName="notes")["Table"]["MultiRegionConsistency"] == "STRONG"
    assert europe.scan(TableName="notes", ConsistentRead=True)["Count"] == len(NOTES.samples)


def test_a_replica_that_would_be_refused_stops_the_deploy_before_it_starts(inside):
    status, reply = inside.rest(
        "POST", saved(inside, {"Region": EUROPE}, properties=STRONG, ttl_attribute="t")
    )
    assert (status, "does not support time to live" in reply["detail"]) == (409, True)
    assert inside.client().list_tables()["TableNames"] == []
