"""The servers that are measured, each on loopback, and their tables."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

from benchmarks.speed import loads
from console.lab.history import History
from console.lab.workloads.base import keyed_by
from console.lab.workloads.client import CallError, Client, Endpoint
from pytest_ringside.throwaway import clean_environment, free_ports
from storeengine.items.types import Document
from tests.support.cluster import Cluster
from tests.support.waiting import wait_for

MOTO_VERSION = "5.2.7"
DYNALITE_VERSION = "4.0.0"
RIVALS = Path(os.environ.get("RINGSIDE_BENCH_RIVALS", ".bench")).absolute()

_FILLERS = 4


def client(endpoint: Endpoint) -> closing[Client]:
    return closing(Client(endpoint, History(), 0, timeout_s=60))


def endpoint_of(cluster: Cluster) -> Endpoint:
    names = "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_REGION"
    return Endpoint(cluster.api_url, *(cluster.env[name] for name in names), zones=())


@contextmanager
def ringside(*flags: object, variables: dict[str, str] | None = None) -> Iterator[Cluster]:
    with tempfile.TemporaryDirectory(prefix="ringside-bench-") as folder:
        cluster = Cluster(Path(folder), "--no-demo", *flags, variables=variables)
        try:
            yield cluster.start()
        finally:
            cluster.remove()


@contextmanager
def moto() -> Iterator[Endpoint]:
    server = RIVALS / "moto/bin/moto_server"
    if not server.exists():
        subprocess.run([sys.executable, "-m", "venv", RIVALS / "moto"], check=True)
        subprocess.run(
            [RIVALS / "moto/bin/pip", "install", "-q", f"moto[server]=={MOTO_VERSION}"], check=True
        )
    with _serving(server) as endpoint:
        yield endpoint


@contextmanager
def dynalite() -> Iterator[Endpoint]:
    server = RIVALS / "node_modules/.bin/dynalite"
    if not server.exists():
        subprocess.run(["npm", "install", "--prefix", RIVALS, f"dynalite@{DYNALITE_VERSION}"], check=True)
    with tempfile.TemporaryDirectory() as data, _serving(server, "--path", data) as endpoint:
        yield endpoint


@contextmanager
def _serving(*command: str | Path) -> Iterator[Endpoint]:
    (port,) = free_ports(1)
    endpoint = Endpoint(f"http://127.0.0.1:{port}", "bench", "bench", "us-east-1", ())

    def answers() -> bool:
        with client(endpoint) as one:
            try:
                return "TableNames" in one.call("ListTables", {})
            except CallError:
                return False

    with subprocess.Popen(
        [*command, "--host", "127.0.0.1", "--port", str(port)],
        env=clean_environment() | {"AWS_EC2_METADATA_DISABLED": "true"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as server:
        try:
            wait_for(answers, 60)
            yield endpoint
        finally:
            server.kill()


def create_table(caller: Client, name: str, *, throttling: bool = True) -> None:
    """An on-demand table. Returns once it is active."""
    keys = keyed_by("pk", "sk", sk="N")
    tags = {} if throttling else {"Tags": [{"Key": "ringside:throttling", "Value": "off"}]}
    request = {"TableName": name, "BillingMode": "PAY_PER_REQUEST", **keys, **tags}

    def is_active(table: Document) -> bool:
        return bool(table["TableStatus"] == "ACTIVE")

    if not is_active(caller.call("CreateTable", request)["TableDescription"]):
        wait_for(
            lambda: is_active(caller.call("DescribeTable", {"TableName": name})["Table"]), interval_s=0.005
        )


def fill(endpoint: Endpoint, table: str, numbers: range, size_bytes: int = loads.ITEM_BYTES) -> None:
    def write(share: int) -> None:
        with client(endpoint) as one:
            for at in range(share * loads.BATCH_ITEMS, len(numbers), _FILLERS * loads.BATCH_ITEMS):
                request = loads.batch_write(numbers[at : at + loads.BATCH_ITEMS], table, size_bytes)
                while left := one.call("BatchWriteItem", request)["UnprocessedItems"]:
                    request = {"RequestItems": left}

    with ThreadPoolExecutor(_FILLERS) as threads:
        list(threads.map(write, range(_FILLERS)))


def prepare(endpoint: Endpoint) -> None:
    with client(endpoint) as one:
        create_table(one, loads.TABLE)
    fill(endpoint, loads.TABLE, range(loads.ITEMS))
