import pytest

from tests.support.accounts import PASSWORD
from tests.support.cluster import ringside

pytestmark = [pytest.mark.long, pytest.mark.timeout(600)]


def test_a_deleted_admin_stays_away_and_there_is_a_way_back_in(start_cluster):
    cluster = start_cluster("--no-demo", "--nodes", 1)
    cluster.rest("POST", "users/", {"username": "ada", "password": PASSWORD, "role": "admin"})
    token = cluster.rest("POST", "tokens/", {"name": "own", "user": "ada"})[1]["token"]
    assert cluster.rest("DELETE", "users/admin/", token=token)[0] == 204
    cluster.stop()
    cluster.start()
    assert [user["username"] for user in cluster.rest("GET", "users/", token=token)[1]["results"]] == ["ada"]
    assert cluster.rest("GET", "me/")[0] == 401
    assert "admin was deleted" in cluster.output

    assert ringside("resetadmin", RINGSIDE_DATA=str(cluster.data)).returncode == 0
    cluster.stop()
    cluster.start()
    assert cluster.rest("GET", "me/")[1]["username"] == "admin"
    assert cluster.client().list_tables()["TableNames"] == []
    assert "deleted" not in cluster.output
    cluster.remove()
