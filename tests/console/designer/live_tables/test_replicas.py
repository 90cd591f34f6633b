"""Designs with replicas, deployed and read back."""

from dataclasses import replace

import pytest

from console.designer.model.design import Design
from console.designer.model.documents import to_document
from tests.support.backups import recovery_of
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


def test_each_region_gets_the_recovery_that_the_design_gives_it(inside):
    def period(days):
        specification = {"PointInTimeRecoveryEnabled": True, "RecoveryPeriodInDays": days}
        return {"PointInTimeRecoverySpecification": specification}

    def deployed(days):
        kept = {"properties": period(days), "replicas": [{"Region": HOME}, {"Region": EUROPE, **period(2)}]}
        design = to_document(Design(tables=(replace(NOTES, kept=kept),)))
        return kept, f"designs/{inside.rest('POST', 'designs/', {'design': design})[1]['id']}/deploy/"

    kept, path = deployed(7)
    status, reply = inside.rest("POST", path)
    assert status == 200, reply
    clients = [client_in(inside, region) for region in (HOME, EUROPE)]
    assert [recovery_of(client, "notes")["RecoveryPeriodInDays"] for client in clients] == [7, 2]
    assert inside.rest("GET", path)[1]["tables"][0]["action"] == "keep"
    assert inside.rest("POST", "designs/", {"table": "notes"})[1]["design"]["tables"][0]["kept"] == kept
    [shorter] = inside.rest("GET", deployed(3)[1])[1]["tables"]
    assert (shorter["action"], [one["destructive"] for one in shorter["changes"]]) == ("update", [True])
    assert inside.rest("GET", deployed(36)[1])[1]["tables"][0]["obstacles"]


def test_a_replica_that_would_be_refused_stops_the_deploy_before_it_starts(inside):
    status, reply = inside.rest(
        "POST", saved(inside, {"Region": EUROPE}, properties=STRONG, ttl_attribute="t")
    )
    assert (status, "does not support time to live" in reply["detail"]) == (409, True)
    assert inside.client().list_tables()["TableNames"] == []
