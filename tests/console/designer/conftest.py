from contextlib import suppress
from uuid import uuid4

import pytest

from console.designer.model.documents import to_document


@pytest.fixture
def client(cluster):
    return cluster.client()


@pytest.fixture
def name(client):
    name = f"designed-{uuid4().hex}"
    yield name
    with suppress(client.exceptions.ResourceNotFoundException):
        client.delete_table(TableName=name)


@pytest.fixture
def save(cluster):
    """Gives the new design's path."""
    paths = []

    def save(design=None, **source):
        status, saved = cluster.rest("POST", "designs/", source or {"design": to_document(design)})
        assert status == 201, saved
        paths.append(f"designs/{saved['id']}/")
        return paths[-1]

    yield save
    for path in paths:
        assert cluster.rest("DELETE", path)[0] == 204
