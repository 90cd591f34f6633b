"""The sharing of clusters on which the other tests here rely."""

import pytest

from tests.support.dynamodb import table_request
from tests.support.faults import in_force, set_fault
from tests.support.pool import mended

pytestmark = pytest.mark.long


def test_a_cluster_is_healed_and_emptied_after_a_pass_and_replaced_after_a_failure(three_nodes):
    with mended(three_nodes, has_failed=lambda: False) as cluster:
        launcher = cluster.process
        cluster.client().create_table(**table_request("left", pk="S"))
        cluster.client(service="sqs").create_queue(QueueName="left")
        set_fault(cluster, kind="crash", node="n1")

    with mended(three_nodes, has_failed=lambda: True) as cluster:
        assert cluster.process is launcher
        assert in_force(cluster) == cluster.client().list_tables()["TableNames"] == []
        assert not cluster.client(service="sqs").list_queues().get("QueueUrls")
        set_fault(cluster, kind="crash", node="n1")

    with mended(three_nodes, has_failed=lambda: False) as cluster:
        assert launcher.poll() is not None
        assert in_force(cluster) == []
