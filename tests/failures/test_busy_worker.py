import time

import psycopg
import pytest

from tests.support.ring import accepted, ended
from tests.support.waiting import wait_for

pytestmark = pytest.mark.long

KEY = {"KeySchema": [{"AttributeName": "pk", "KeyType": "HASH"}]}
ATTRIBUTES = {"AttributeDefinitions": [{"AttributeName": "pk", "AttributeType": "S"}]}


def test_endless_backfills_hold_up_no_refill_no_scrub_and_no_expiry(cluster):
    client = cluster.client()
    names = [f"table{number}" for number in range(6)]
    for name in names:
        table = {"TableName": name, "BillingMode": "PAY_PER_REQUEST", **KEY, **ATTRIBUTES}
        assert cluster.rest("POST", "tables/", table)[0] == 201
    stuck = "SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = 'tables_backfill'::regclass"
    index = {"IndexName": "again", "Projection": {"ProjectionType": "ALL"}, **KEY}
    with psycopg.connect(cluster.settings["RINGSIDE_CONTROL_URL"]) as control:
        # A backfill cannot store its progress, and so lasts for as long as this transaction.
        control.execute("LOCK tables_backfill IN SHARE MODE")
        for name in names[1:]:
            client.update_table(TableName=name, GlobalSecondaryIndexUpdates=[{"Create": index}], **ATTRIBUTES)
        wait_for(lambda: control.execute(stuck).fetchone()[0] >= 4, 90)

        expiry = {"Enabled": True, "AttributeName": "until"}
        client.update_time_to_live(TableName=names[0], TimeToLiveSpecification=expiry)
        client.put_item(TableName=names[0], Item={"pk": {"S": "a"}, "until": {"N": f"{time.time() - 5:.0f}"}})
        wait_for(lambda: client.scan(TableName=names[0], ConsistentRead=True)["Count"] == 0, 60)

        ended(cluster, accepted(cluster, "POST", "nodes/n1/replace/", {}))
        cluster.wait_healthy()

        scrub = cluster.rest("POST", "scrubs/", {})[1]
        wait_for(lambda: cluster.rest("GET", f"scrubs/{scrub['id']}/")[1]["verdict"] == "clean", 90)
        assert control.execute(stuck).fetchone()[0] == 4
