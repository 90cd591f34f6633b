"""Each test starts one more process beside the shared cluster's, and stops it."""

import json
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from copy import copy

import psycopg
import pytest
from websockets.exceptions import ConnectionClosedOK
from websockets.sync.client import connect

from console.launcher.procfile import read_procfile
from pytest_ringside.throwaway import free_ports
from tests.support.cluster import one_more
from tests.support.waiting import wait_for

_BLOCKED = "SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = 'designs_saveddesign'::regclass"


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_web_finishes_its_requests_and_sends_websockets_away(cluster, capfd):
    (port,) = free_ports(1)
    other = copy(cluster)
    other.url = f"http://127.0.0.1:{port}"
    token = {"Authorization": f"Bearer {cluster.env['RINGSIDE_TOKEN']}"}
    with one_more(
        cluster, "console.processes.web", RINGSIDE_PORT=str(port), RINGSIDE_LOG_FORMAT="json"
    ) as web:
        wait_for(lambda: listens(port), 120)
        with (
            connect(f"ws://127.0.0.1:{port}/ws/cluster/", additional_headers=token, open_timeout=60) as feed,
            ThreadPoolExecutor() as threads,
            psycopg.connect(cluster.settings["RINGSIDE_CONTROL_URL"]) as control,
        ):
            control.execute("LOCK designs_saveddesign")
            reply = threads.submit(other.rest, "GET", "designs/?search=private")
            wait_for(lambda: control.execute(_BLOCKED).fetchone()[0], 120)
            web.send_signal(signal.SIGTERM)
            wait_for(lambda: not listens(port))
            control.rollback()
            assert reply.result()[0] == 200
            with pytest.raises(ConnectionClosedOK) as closed:  # noqa: PT012 - its messages come first
                while True:
                    feed.recv(60)
        assert closed.value.rcvd.code == 1001
        assert web.wait(60) == 0
    log = capfd.readouterr().err
    requests = [record for record in map(json.loads, log.splitlines()) if "status" in record]
    assert [(one["path"], one["status"]) for one in requests] == [("/api/v1/designs/", 200)]
    assert "private" not in log


@pytest.mark.long
def test_every_process_stops_by_itself_during_a_split_and_logs_only_json(start_cluster):
    cluster = start_cluster("--no-demo", "--nodes", "3", variables={"RINGSIDE_LOG_FORMAT": "json"})
    assert cluster.rest("POST", "faults/", {"kind": "split", "zone": "a", "seconds": 600})[0] == 201
    wait_for(lambda: cluster.rest("GET", "cluster/")[1]["under_replicated"], 120)
    assert cluster.stop() == 0
    assert "will be killed" not in cluster.output
    for name in read_procfile():
        for line in (cluster.data / "logs" / f"{name}.log").read_text().splitlines():
            # Celery says this on its standard output.
            assert line in ("", "worker: Warm shutdown (MainProcess)") or json.loads(line)["level"]
