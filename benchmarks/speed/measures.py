"""What is measured of Ringside alone, besides rates."""

import os
import signal
import statistics
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

import psutil
from playwright.sync_api import BrowserContext

from benchmarks.speed import loads, servers
from benchmarks.speed.wrk import loaded
from console.lab.workloads.client import CallError
from tests.support.browser import running_browser
from tests.support.cluster import Cluster
from tests.support.counters import Counters
from tests.support.faults import busiest_leader

SMALL_ITEM_BYTES = 200
PAGES = "/", "/tables/", "/tables/{table}/overview/", "/api/v1/tables/{table}/"
OPEN_PAGES = "/", "/nodes/", "/ranges/", "/replication/", f"/tables/{loads.TABLE}/metrics/"

_SETTLE_S = 5
_PAGE_LOADS = 15


@dataclass(frozen=True)
class Footprint:
    core_share: float
    memory_mb: float


def processes(cluster: Cluster) -> list[psutil.Process]:
    launcher = psutil.Process(cluster.process.pid)
    return [launcher, *launcher.children(recursive=True)]


def memory_mb(cluster: Cluster) -> float:
    """Proportional set size, which counts shared pages once."""
    total = 0
    for process in processes(cluster):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_full_info().pss
    return total / 1e6


def _processor_s(cluster: Cluster) -> float:
    total = 0.0
    for process in processes(cluster):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def core_share(cluster: Cluster, seconds: int) -> float:
    before = _processor_s(cluster)
    time.sleep(seconds)
    return (_processor_s(cluster) - before) / seconds


def idle(cluster: Cluster, seconds: int) -> Footprint:
    # Until every job has run once, and loaded what it needs.
    time.sleep(seconds / 2)
    return Footprint(core_share(cluster, seconds), memory_mb(cluster))


def table_life_ms(cluster: Cluster, rounds: int) -> float:
    """From CreateTable, through one PutItem and DeleteTable, until DescribeTable no longer finds it."""
    took_ms = []
    with servers.client(servers.endpoint_of(cluster)) as client:
        for number in range(rounds):
            began, table = time.perf_counter(), {"TableName": f"brief-{number}"}
            servers.create_table(client, table["TableName"])
            client.call("PutItem", table | {"Item": loads.item(0)})
            client.call("DeleteTable", table)
            try:
                while client.call("DescribeTable", table):
                    time.sleep(0.005)
            except CallError as error:
                if error.code != "ResourceNotFoundException":
                    raise
            took_ms.append(1000 * (time.perf_counter() - began))
    return statistics.median(took_ms)


def failover_pause_s(cluster: Cluster, rounds: int) -> float:
    with Counters(cluster, "counters") as counters:
        counters.wait_until_all_advance()
        for _ in range(rounds):
            os.kill(busiest_leader(cluster)["pid"], signal.SIGKILL)
            time.sleep(_SETTLE_S)
            cluster.wait_healthy()
    counters.check()
    return counters.longest_pause_s


def epochs(cluster: Cluster) -> list[int]:
    return [one["epoch"] for one in cluster.rest("GET", "ranges/?page_size=100")[1]["results"]]


@contextmanager
def _signed_in(cluster: Cluster) -> Iterator[BrowserContext]:
    with running_browser() as browser, browser.new_context(base_url=cluster.url) as context:
        page = context.new_page()
        page.goto("/")
        page.get_by_label("Username").fill(cluster.username)
        page.get_by_label("Password").fill(cluster.password)
        page.get_by_role("button", name="Sign in").click()
        page.wait_for_url(f"{cluster.url}/")
        page.close()
        yield context


@contextmanager
def five_consoles(cluster: Cluster) -> Iterator[None]:
    with _signed_in(cluster) as context, ExitStack() as stack:
        for path in OPEN_PAGES:
            assert stack.enter_context(context.new_page()).goto(path).ok, path
        time.sleep(_SETTLE_S)
        yield


def times_by_size(cluster: Cluster, sizes: list[int], seconds: int) -> dict[str, list[float]]:
    """Median milliseconds, one request at a time, as one table grows through `sizes`."""
    endpoint, table, filled = servers.endpoint_of(cluster), "growing", 0
    with servers.client(endpoint) as client:
        servers.create_table(client, table, throttling=False)
    times: dict[str, list[float]] = {}
    for size in sizes:
        servers.fill(endpoint, table, range(filled, size), SMALL_ITEM_BYTES)
        filled = size
        time.sleep(2 * _SETTLE_S)
        for load in (loads.gets(table, size), loads.queries(table, size)):
            with loaded(endpoint, load) as wrk:
                run = wrk.run(seconds, connections=1)
            assert not run.refused
            times.setdefault(load.name, []).append(run.p50_ms)
        with _signed_in(cluster) as context:
            for path in (page.format(table=table) for page in PAGES):
                times.setdefault(f"`GET {path}`", []).append(_page_ms(context, path))
    return times


def _page_ms(context: BrowserContext, path: str) -> float:
    took_ms = []
    for _ in range(_PAGE_LOADS):
        began = time.perf_counter()
        assert context.request.get(path).ok, path
        took_ms.append(1000 * (time.perf_counter() - began))
    return statistics.median(took_ms)
