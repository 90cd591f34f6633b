"""Each workload on a healthy cluster, and again after its data was changed behind its back."""

import pytest

from console.drills.workloads.registry import WORKLOADS
from tests.support.workloads import created, running, wait_for_writes


@pytest.mark.parametrize("name", WORKLOADS)
def test_a_workload_passes_until_its_items_are_deleted(cluster, client, name, monkeypatch):
    monkeypatch.setattr("console.drills.checkers.convergence.SETTLE_S", 0)
    with created(cluster, name, clients=2, rate=200, keys=6, timeout_s=30) as workload:
        with running(workload):
            wait_for_writes(workload, 30)
        workload.finish(120)
        result = workload.check(min_acknowledged=30)
        assert result.verdict == "passed", result

        for item in client.scan(TableName=workload.table, ConsistentRead=True)["Items"]:
            key = {
                part["AttributeName"]: item[part["AttributeName"]]
                for part in workload.definition()["KeySchema"]
            }
            client.delete_item(TableName=workload.table, Key=key)
        workload.finish(120)
        result = workload.check()
        assert result.verdict == "failed"
        assert result.lost
