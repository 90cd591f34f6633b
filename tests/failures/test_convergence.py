"""A leaderless table's replicas become equal by themselves. Unlike a read, an inspection repairs nothing."""

import pytest

from tests.support.carts import cart, cart_key, carts_table
from tests.support.faults import fault
from tests.support.waiting import wait_for

KEPT = [f"kept-{number}" for number in range(12)]
DELETED = [f"deleted-{number}" for number in range(12)]
HINTED = [f"hinted-{number}" for number in range(12)]


def holders(carts, name):
    """The items on each home of a key, and on each other node that has any."""
    nodes = carts.table.call("inspect", Key=cart_key(name))["nodes"]
    held = [(node, [version["Item"] for version in node["versions"] if version["Item"]]) for node in nodes]
    return [(node["node"], items) for node, items in held if node["role"] == "home" or items]


def is_everywhere(carts, name, items):
    return [held for _, held in holders(carts, name)] == [items] * 3


@pytest.mark.long
def test_a_wiped_node_is_refilled_and_no_deleted_item_returns(cluster):
    client = cluster.client()

    def hints():
        return cluster.rest("GET", "cluster/")[1]["hints"]

    with carts_table(cluster, Buffered=True) as carts:
        for name in KEPT + DELETED:
            client.put_item(TableName=carts.name, Item=cart(name, "A"))
        homes = [{node for node, _ in holders(carts, name)} for name in KEPT]
        wiped = max(sorted(set.union(*homes)), key=lambda node: sum(node in one for one in homes))

        with fault(cluster, kind="wipe", node=wiped):
            for name in DELETED:
                client.delete_item(TableName=carts.name, Key=cart_key(name))
            for name in HINTED:
                client.put_item(TableName=carts.name, Item=cart(name, "B"))
            wait_for(hints)

        cluster.wait_healthy()
        wait_for(lambda: hints() == 0, 60)
        expected = {name: [cart(name, "A")] for name in KEPT} | {name: [cart(name, "B")] for name in HINTED}
        for name in KEPT + HINTED + DELETED:
            wait_for(lambda name=name: is_everywhere(carts, name, expected.get(name, [])), 60, interval_s=0.5)
        assert any(node == wiped for name in KEPT for node, _ in holders(carts, name))
        scanned = client.scan(TableName=carts.name)["Items"]
        assert sorted(item["id"]["S"] for item in scanned) == sorted(KEPT + HINTED)
