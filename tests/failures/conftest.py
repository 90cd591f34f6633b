import pytest


@pytest.fixture(scope="module")
def started(six_nodes):
    """A module that needs another kind of cluster overrides this."""
    return six_nodes


@pytest.fixture
def cluster(started, take_turn):
    return take_turn(started)
