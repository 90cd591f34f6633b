from contextlib import contextmanager
from copy import copy

from botocore.exceptions import ClientError


def new_sandbox(cluster, **body):
    """The cluster as a new sandbox sees it: `client` and `rest` use the sandbox's key and token."""
    status, made = cluster.rest("POST", "sandboxes/", body)
    assert status == 201, made
    inside = copy(cluster)
    inside.id, inside.env = made["id"], made["env"]
    return inside


@contextmanager
def sandbox(cluster, **body):
    """A `new_sandbox` that is deleted afterwards."""
    inside = new_sandbox(cluster, **body)
    try:
        yield inside
    finally:
        cluster.rest("DELETE", f"sandboxes/{inside.id}/")


def is_refused(client):
    """Whether the endpoint no longer knows its key."""
    try:
        client.list_tables()
    except ClientError as error:
        return error.response["Error"]["Code"] == "UnrecognizedClientException"
    return False
