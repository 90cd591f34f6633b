"""Running a drill's workloads on a test cluster, without the drill."""

import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from console.lab.drills.statistics import summarize
from console.lab.history import History
from console.lab.workloads.client import Endpoint
from console.lab.workloads.registry import WORKLOADS
from tests.support.waiting import wait_for


@contextmanager
def created(cluster, name, **settings):
    keys = (cluster.env[f"AWS_{part}"] for part in ("ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "REGION"))
    endpoint = Endpoint(cluster.api_url, *keys, zones=("a", "b", "c"))
    workload = WORKLOADS[name](endpoint, History(), f"{name}-{uuid.uuid4().hex}", settings)
    workload.create()
    try:
        yield workload
    finally:
        workload.delete()


@contextmanager
def running(workload):
    stop = threading.Event()
    with ThreadPoolExecutor(1) as threads:
        clients = threads.submit(workload.run, stop)
        try:
            yield
        finally:
            stop.set()
            clients.result()


def wait_for_writes(workload, more):
    def acknowledged():
        return summarize(workload.history.operations()).acknowledged

    wanted = acknowledged() + more
    wait_for(lambda: acknowledged() >= wanted, 120)
