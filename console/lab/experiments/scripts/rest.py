import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen


class RefusedError(Exception):
    pass


def api(method: str, path: str, **body: Any) -> Any:
    headers = {"Authorization": f"Bearer {os.environ['RINGSIDE_TOKEN']}", "Content-Type": "application/json"}
    url, data = f"{os.environ['RINGSIDE_URL']}/api/v1/{path}", json.dumps(body).encode() if body else None
    try:
        with urlopen(Request(url, data, headers, method=method)) as reply:
            return json.loads(reply.read() or "null")
    except HTTPError as error:
        raise RefusedError(error.read().decode()) from None


@contextmanager
def fault(kind: str, seconds: int = 60, **members: Any) -> Iterator[None]:
    started = api("POST", "faults/", kind=kind, seconds=seconds, **members)
    try:
        yield
    finally:
        api("DELETE", f"faults/{started['id']}/")
