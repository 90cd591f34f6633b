"""Load from wrk. Requests are written, and signed, beforehand, so that wrk takes little of the machine."""

import json
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks.speed.loads import Load
from console.lab.workloads.client import Endpoint
from tests.support.signing import signed_headers

CONNECTIONS = 32
_SCRIPT = Path(__file__).with_name("wrk.lua")


@dataclass(frozen=True)
class Run:
    requests: int
    seconds: float
    refused: int
    """Error statuses, broken connections and timeouts."""
    p50_ms: float
    p99_ms: float
    p999_ms: float

    @property
    def rate(self) -> float:
        return self.requests / self.seconds


@dataclass
class Wrk:
    """Each run goes on in the file where the last one stopped."""

    url: str
    requests: Path
    sent: int = 0

    def run(self, seconds: int, connections: int = CONNECTIONS) -> Run:
        options = ["--threads=1", f"--connections={connections}", f"--duration={seconds}s", "--timeout=30s"]
        command = ["wrk", *options, f"--script={_SCRIPT}", self.url, "--", str(self.requests), str(self.sent)]
        output = subprocess.run(command, capture_output=True, text=True, check=True, timeout=seconds + 60)
        run = Run(**json.loads(output.stdout.splitlines()[-1]))
        self.sent += run.requests + connections
        return run


def median(runs: Sequence[Run]) -> Run:
    """The middle run by rate, with the refusals of all."""
    middle = sorted(runs, key=lambda run: run.rate)[len(runs) // 2]
    return replace(middle, refused=sum(run.refused for run in runs))


@contextmanager
def loaded(endpoint: Endpoint, load: Load) -> Iterator[Wrk]:
    """Signatures are good for 15 minutes."""
    with tempfile.NamedTemporaryFile() as file:
        file.writelines(
            _request(endpoint, load.operation, json.dumps(body).encode()) for body in load.bodies()
        )
        file.flush()
        yield Wrk(endpoint.url, Path(file.name))


def _request(endpoint: Endpoint, operation: str, body: bytes) -> bytes:
    headers = {
        "Host": urlsplit(endpoint.url).netloc,
        "Content-Type": "application/x-amz-json-1.0",
        "X-Amz-Target": f"DynamoDB_20120810.{operation}",
    }
    keys = {"key_id": endpoint.access_key_id, "secret": endpoint.secret, "region": endpoint.region}
    headers = signed_headers(endpoint.url + "/", body, headers, **keys) | {"Content-Length": len(body)}
    head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    return f"POST / HTTP/1.1\r\n{head}\r\n".encode() + body + b"\0"
