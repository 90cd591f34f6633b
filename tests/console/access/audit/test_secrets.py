"""No secret reaches a log, a list, a report or the audit."""

import pytest
from django.urls import reverse

from tests.support import drill_runs
from tests.support.cluster import ringside
from tests.support.pages import page_names
from tests.support.planting import leaks, planted, read_all
from tests.support.postgres import running_postgres
from tests.support.waiting import wait_for

LISTS = [f"/api/v1/{name}/" for name in ("audit", "events", "keys", "nodes", "schedules", "tokens", "users")]
DRILL = "{name: brief, seconds: 5, workloads: [{kind: sets, rate: 10}], faults: []}"


def test_planted_secrets_stay_hidden(cluster):
    with planted(cluster) as (secrets, replies):
        texts = read_all(cluster, [*LISTS, "/audit/", "/keys/", "/users/", "/schedules/"])
    assert "webhook_url" in texts["/api/v1/audit/"]
    assert leaks(secrets, texts | replies) == []


@pytest.fixture(scope="module")
def own_cluster(start_cluster):
    return start_cluster("--no-demo", "--nodes", 3, variables={"RINGSIDE_LOG_LEVEL": "DEBUG"})


@pytest.mark.long
@pytest.mark.parametrize("kind", ["crash", "freeze"])
def test_whoever_takes_the_control_database_down_is_recorded(own_cluster, kind):
    status, fault = own_cluster.rest("POST", "faults/", {"kind": kind, "process": "control", "seconds": 600})
    assert status == 201
    assert ringside("heal", "--data", own_cluster.data).returncode == 0
    own_cluster.wait_healthy()

    def newest():
        entries = own_cluster.rest("GET", "audit/?action=fault")[1]["results"][:2]
        return [(entry["via"], entry["action"], entry["target"]) for entry in entries]

    wait_for(lambda: newest() == [("command", "fault.heal", ""), ("rest", "fault.start", str(fault["id"]))])


@pytest.mark.long
def test_they_stay_hidden_everywhere_while_an_outside_node_joins_and_dies(own_cluster, tmp_path_factory):
    cluster = own_cluster
    with planted(cluster) as (secrets, replies):
        with running_postgres(tmp_path_factory.mktemp("outside")) as outside:
            url = f"{outside.create_database()}&password={secrets['node']}"
            status, node = cluster.rest("POST", "nodes/", {"zone": "a", "url": url})
            assert status == 201, node
            cluster.wait_healthy(600)
            run = drill_runs.finished(cluster, drill_runs.start(cluster, DRILL))["id"]
            reports = [f"/api/v1/runs/{run}/{kind}" for kind in ("", "html/", "json/", "junit/", "history/")]
            pages = [reverse(name) for name, parameters in page_names().items() if not parameters]
            routes = cluster.rest("GET", "schema/")[1]["paths"]
            lists = [path for path, methods in routes.items() if "get" in methods and "{" not in path]
            texts = read_all(cluster, [*pages, *reports, *lists])
        wait_for(lambda: cluster.rest("GET", f"nodes/{node['name']}/")[1].get("state") == "down", 120)
        for command in ("status", "doctor"):
            done = ringside(command, "--data", cluster.data)
            assert node["name"] in done.stdout or command == "status"
            texts[command] = done.stdout + done.stderr
        later = read_all(cluster, [*LISTS, "/metrics", f"/nodes/{node['name']}/"])
    texts |= replies | {f"later {place}": text for place, text in later.items()} | {"node": str(node)}
    # Connect is there to give you your own key.
    assert leaks(secrets, texts) == [("own key", "/connect/")]
