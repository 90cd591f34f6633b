import pytest

from tests.support.regions import EUROPE, HOME


@pytest.mark.exhaustive
def test_a_start_without_a_list_greets_with_the_regions_that_stay(start_cluster):
    cluster = start_cluster("--no-demo", "--nodes", 1)
    assert cluster.rest("POST", "regions/", {"name": EUROPE})[0] == 201
    assert EUROPE not in cluster.output
    cluster.stop()
    cluster.start()
    assert f"{HOME} (home), {EUROPE}" in cluster.output
