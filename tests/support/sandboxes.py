from contextlib import contextmanager
from copy import copy


@contextmanager
def sandbox(cluster, **body):
    """The cluster as a new sandbox sees it: `client` and `rest` use the sandbox's key and token."""
    status, made = cluster.rest("POST", "sandboxes/", body)
    assert status == 201, made
    inside = copy(cluster)
    inside.id, inside.env = made["id"], made["env"]
    try:
        yield inside
    finally:
        cluster.rest("DELETE", f"sandboxes/{inside.id}/")
