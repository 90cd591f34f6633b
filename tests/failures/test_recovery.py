"""Restores to moments at which leaders were failing."""

import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.backups import active, scanned, set_recovery
from tests.support.crowd import crowd
from tests.support.dynamodb import key
from tests.support.faults import busiest_leader, fault
from tests.support.regions import plain_table

pytestmark = [pytest.mark.long, pytest.mark.timeout(900)]

TABLES = ("checking", "savings")
ACCOUNTS = [(table, f"a{number}") for table in TABLES for number in range(10)]


def transfer(client, chance):
    amount = chance.randint(1, 9)
    parts = [
        {
            "Update": {
                "TableName": table,
                "Key": key(account),
                "UpdateExpression": "ADD balance :n",
                "ExpressionAttributeValues": {":n": {"N": str(change)}},
            }
        }
        for (table, account), change in zip(chance.sample(ACCOUNTS, 2), (amount, -amount), strict=True)
    ]
    client.transact_write_items(TransactItems=parts)


@pytest.mark.parametrize("count", [6, pytest.param(50, marks=pytest.mark.exhaustive)])
def test_two_tables_have_the_right_total_at_every_moment(cluster, count):
    client = cluster.client()
    for table in TABLES:
        plain_table(client, table)
        set_recovery(client, table)
    for table, account in ACCOUNTS:
        client.put_item(TableName=table, Item=key(account) | {"balance": {"N": "100"}})

    def balances_at(number, at):
        names = [f"{table}-{number}" for table in TABLES]
        status, reply = cluster.rest("POST", "restores/", {"tables": TABLES, "to": names, "at": at})
        assert status == 201, reply
        balances = tuple(
            int(item["balance"]["N"]) for name in names for item in scanned(client, active(client, name))
        )
        for name in names:
            client.delete_table(TableName=name)
        return balances

    moments = []
    with crowd(cluster, transfer, transfer, transfer) as people, ThreadPoolExecutor(4) as threads:
        for _ in range(2):
            began = time.time()
            with fault(cluster, kind="crash", node=busiest_leader(cluster)["name"]):
                people.wait_for_progress(40)
                # The present moment, which transfers are still landing in.
                moments.append(threads.submit(balances_at, len(moments), time.time()))
            people.wait_for_progress(40)
            ended = time.time()
            moments += [random.uniform(began, ended) for _ in range(count // 2 - 1)]
    with ThreadPoolExecutor(4) as threads:
        found = list(
            threads.map(
                lambda number, at: balances_at(number, at) if isinstance(at, float) else at.result(),
                range(count),
                moments,
            )
        )
    assert {(len(one), sum(one)) for one in found} == {(len(ACCOUNTS), 100 * len(ACCOUNTS))}
    assert len(set(found)) > count // 5
