"""Finding a node to break, and breaking it."""

from contextlib import contextmanager


def nodes(cluster):
    return {node["name"]: node for node in cluster.rest("GET", "nodes/")[1]["results"]}


def busiest_leader(cluster):
    return max(nodes(cluster).values(), key=lambda node: node["leads"])


def states(cluster):
    """What the launcher says of each process and server."""
    return {process["name"]: process["state"] for process in cluster.ask_launcher("status")["processes"]}


def in_force(cluster):
    return cluster.rest("GET", "faults/")[1]["results"]


def set_fault(cluster, **body):
    status, created = cluster.rest("POST", "faults/", {"seconds": 300, **body})
    assert status == 201, created
    return created


@contextmanager
def fault(cluster, **body):
    created = set_fault(cluster, **body)
    yield
    assert cluster.rest("DELETE", f"faults/{created['id']}/")[0] == 204
