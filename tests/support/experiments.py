"""Running an experiment through the REST API."""

import subprocess
import sys

from pytest_ringside.throwaway import clean_environment
from tests.support.waiting import wait_for


def start_experiment(cluster, name, /, **settings):
    def accepted():
        status, run = cluster.rest("POST", f"experiments/{name}/runs/", {"settings": settings})
        # Another test may be running one on the same cluster.
        assert status in (201, 409), run
        return status == 201 and run

    return wait_for(accepted, 120, interval_s=0.2)


def ended(cluster, run):
    def over():
        latest = cluster.rest("GET", f"experiment-runs/{run['id']}/")[1]
        return latest.get("ended_at") and latest

    return wait_for(over, 180, interval_s=0.2)


def run_experiment(cluster, name, /, **settings):
    """The finished run, with its `facts`, `conclusion`, `figures` and `code`. It must have cleaned up."""
    run = ended(cluster, start_experiment(cluster, name, **settings))
    assert run["state"] == "finished", run["error"]
    assert leftovers(cluster, run) == []
    return run


def leftovers(cluster, run):
    listed = [cluster.rest("GET", f"{path}/?page_size=100")[1]["results"] for path in ("tables", "queues")]
    return [one for own in listed for one in own if run["prefix"] in str(one)]


def run_code(cluster, code):
    """What the code to repeat an experiment prints."""
    environment = clean_environment() | cluster.env | {"AWS_EC2_METADATA_DISABLED": "true", "NO_PROXY": "*"}
    return subprocess.check_output([sys.executable, "-c", code], env=environment, text=True, timeout=180)
