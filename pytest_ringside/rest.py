"""Calls to Ringside's REST API. They use no proxy, and no library that a test may have mocked."""

import http.client
import json
import selectors
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from pytest_ringside.errors import RestError

_WAIT_S = 5


@dataclass(frozen=True)
class Rest:
    """Paths are relative to /api/v1/."""

    url: str
    token: str = field(repr=False)
    timeout_s: float = 300
    while_waiting: Callable[[], object] | None = None
    """It is called now and then until a reply begins, and raises to give up."""

    def call(self, method: str, path: str, body: object = None) -> Any:
        with self.request(method, path, b"" if body is None else json.dumps(body).encode()) as response:
            return json.loads(response.read() or "null")

    @contextmanager
    def request(
        self, method: str, path: str, content: bytes, content_type: str = "application/json"
    ) -> Iterator[http.client.HTTPResponse]:
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": content_type}
        try:
            address = urlsplit(self.url.rstrip("/"))
            if address.scheme not in ("http", "https"):
                raise RestError(f"RINGSIDE_URL must start with http:// or https://, unlike {self.url}.")
            connect = http.client.HTTPSConnection if address.scheme == "https" else http.client.HTTPConnection
            with closing(connect(address.netloc, timeout=self.timeout_s)) as connection:
                connection.request(method, f"{address.path}/api/v1/{path}", content, headers)
                self._await_reply(connection)
                response = connection.getresponse()
                if response.status >= 300:
                    raise RestError(_problem(response), response.status)
                yield response
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise RestError(f"Ringside did not answer at {self.url}: {error}") from error

    def find(self, method: str, path: str) -> Any:
        """As `call`, but None if there is no such thing."""
        try:
            return self.call(method, path)
        except RestError as error:
            if error.status != 404:
                raise
            return None

    def each(self, path: str) -> Iterator[Any]:
        """The results on every page of a list."""
        page = self.call("GET", path)
        yield from page["results"]
        while page["next"]:
            page = self.call("GET", f"{urlsplit(path).path}?{urlsplit(page['next']).query}")
            yield from page["results"]

    def _await_reply(self, connection: http.client.HTTPConnection) -> None:
        if self.while_waiting is None:
            return
        with selectors.DefaultSelector() as selector:
            selector.register(connection.sock, selectors.EVENT_READ)
            for _ in range(int(self.timeout_s / _WAIT_S)):
                if selector.select(_WAIT_S):
                    return
                self.while_waiting()
        raise TimeoutError("timed out")


def _problem(response: http.client.HTTPResponse) -> str:
    try:
        return _in_words(json.loads(response.read()))
    except ValueError:
        return f"Ringside answered {response.status} {response.reason}."


def _in_words(problem: object) -> str:
    if isinstance(problem, list):
        return " ".join(map(_in_words, problem))
    if not isinstance(problem, dict):
        return str(problem)
    if "detail" in problem:
        return _in_words(problem["detail"])
    return " ".join(f"{name}: {_in_words(messages)}" for name, messages in problem.items())
