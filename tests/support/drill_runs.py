"""Running drills as a user does."""

import json

from tests.support.cluster import ringside
from tests.support.faults import in_force
from tests.support.waiting import wait_for


def drill(cluster, *arguments):
    """The exit status of `ringside drill run`, and the run that it printed."""
    variables = {name: cluster.env[name] for name in ("RINGSIDE_URL", "RINGSIDE_TOKEN")}
    done = ringside("drill", "run", *arguments, "--json", **variables)
    assert done.stdout, done.stderr
    return done.returncode, json.loads(done.stdout)


def start(cluster, source):
    status, run = cluster.rest("POST", "runs/", {"source": source})
    assert status == 201, run
    return run


def finished(cluster, run):
    def look():
        status, now = cluster.rest("GET", f"runs/{run['id']}/")
        return status == 200 and now["state"] == "finished" and now

    return wait_for(look, 120, interval_s=0.3)


def assert_nothing_is_left(cluster):
    assert in_force(cluster) == []
    assert not [name for name in cluster.client().list_tables()["TableNames"] if "drill" in name]
    assert not cluster.client(service="sqs").list_queues(QueueNamePrefix="ringside-drill").get("QueueUrls")
