"""Access across processes and restarts."""

import pytest
import requests
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from console.access.accounts.attempts import PER_USER_AT_ADDRESS
from pytest_ringside.throwaway import free_ports
from tests.support.accounts import PASSWORD, Browser, person_on
from tests.support.cluster import one_more, ringside
from tests.support.waiting import wait_for

pytestmark = [pytest.mark.long, pytest.mark.timeout(600)]


@pytest.fixture(scope="module")
def started(three_nodes):
    return three_nodes


@pytest.fixture
def second_web(cluster):
    (port,) = free_ports(1)
    url = f"http://127.0.0.1:{port}"

    def answers():
        try:
            with Browser(url) as browser:
                return browser.get("/readyz").ok
        except requests.ConnectionError:
            return False

    with one_more(cluster, "console.processes.web", RINGSIDE_PORT=str(port)):
        wait_for(answers, 180, interval_s=0.2)
        yield url


def test_web_processes_share_the_limit_on_wrong_passwords(cluster, second_web):
    with person_on(cluster, "viewer") as ada, Browser(cluster.url) as first, Browser(second_web) as second:
        for attempt in range(PER_USER_AT_ADDRESS):
            assert (first, second)[attempt % 2].sign_in(ada.username, "wrong") == 200
        assert [browser.sign_in(ada.username, PASSWORD) for browser in (first, second)] == [429, 429]

        reset = ringside("resetadmin", ada.username, RINGSIDE_DATA=str(cluster.data))
        assert second.sign_in(ada.username, reset.stdout.split()[-1]) == 302


def test_a_revocation_closes_a_socket_of_another_process(cluster, second_web):
    url = f"{second_web.replace('http', 'ws')}/ws/cluster/"
    with person_on(cluster, "viewer") as ada:
        headers = {"Authorization": f"Bearer {ada.token}"}
        with connect(url, additional_headers=headers, proxy=None, open_timeout=60) as socket:
            socket.recv(60)
            (token,) = cluster.rest("GET", "tokens/", token=ada.token)[1]["results"]
            assert cluster.rest("DELETE", f"tokens/{token['id']}/")[0] == 204
            with pytest.raises(ConnectionClosed) as closed:
                wait_for(lambda: not socket.recv(60), 60)
    assert closed.value.rcvd.code == 4401


def test_a_start_replaces_a_revoked_launcher_token(cluster):
    revoked = cluster.env["RINGSIDE_TOKEN"]
    (token,) = (one for one in cluster.rest("GET", "tokens/")[1]["results"] if one["name"] == "ringside env")
    assert cluster.rest("DELETE", f"tokens/{token['id']}/")[0] == 204
    cluster.stop()
    cluster.start()
    assert cluster.rest("GET", "me/", token=revoked)[0] == 401
    assert cluster.rest("GET", "me/")[1]["role"] == "admin"
