"""Each workload on a healthy cluster, and again after its data was changed behind its back."""

from contextlib import closing
from random import Random

import pytest

from console.lab.workloads.registry import WORKLOADS
from tests.support.waiting import wait_for
from tests.support.workloads import created, running, wait_for_writes


@pytest.mark.parametrize(
    "name", [name for name, one in WORKLOADS.items() if one.aim == "table" and not one.is_global]
)
def test_a_workload_passes_until_its_items_are_deleted(cluster, client, name, monkeypatch):
    monkeypatch.setattr("console.lab.checkers.convergence.SETTLE_S", 0)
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


def test_a_queue_passes_though_consumers_die_and_fails_once_it_is_purged(cluster):
    sqs = cluster.client(service="sqs")
    with created(cluster, "queue", clients=2, rate=200, deaths=50, visibility_s=1, timeout_s=30) as workload:

        def has_died():
            return any(
                one.action == "receive-and-die" and one.result for one in workload.history.operations()
            )

        with running(workload):
            wait_for(has_died)
        workload.finish(120)
        result = workload.check(min_acknowledged=10)
        assert result.verdict == "passed", result

        with closing(workload.client(0)) as producer:
            assert workload.choose(producer, Random(0))().is_ok
        sqs.purge_queue(QueueUrl=sqs.get_queue_url(QueueName=workload.table)["QueueUrl"])
        workload.finish(120)
        assert len(workload.check().lost) == 10
    assert not sqs.list_queues(QueueNamePrefix=workload.table).get("QueueUrls")
