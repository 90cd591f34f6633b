"""The REST API of the cluster that RINGSIDE_URL and RINGSIDE_TOKEN name, or else of the data folder's."""

import http.client
import json
import os
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any, Self
from urllib.parse import quote, urlsplit

from console.common import waiting
from console.common.launching.errors import LaunchError
from console.launcher.folder import DataFolder
from pytest_ringside import errors
from pytest_ringside.env_file import exported
from pytest_ringside.rest import Rest

_BLOCK_BYTES = 1 << 20
_MAX_WHOLE_BYTES = 64 << 20


class RestError(LaunchError):
    """`status` is 0 if no answer came."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class RestClient:
    """Paths are relative to /api/v1/."""

    def __init__(self, url: str, token: str) -> None:
        self.url = url.rstrip("/")
        self.rest = Rest(self.url, token)
        self.region: str | None = None
        """The Region of every call, if it is not the home Region."""

    @classmethod
    def from_environment(cls, data: str | None = None) -> Self:
        """A data folder that is named wins over the variables."""
        variables: Mapping[str, str] = os.environ
        if data is not None or not variables.get("RINGSIDE_URL"):
            variables = exported(DataFolder(data).env)
        if not (variables.get("RINGSIDE_URL") and variables.get("RINGSIDE_TOKEN")):
            raise RestError('Set RINGSIDE_URL and RINGSIDE_TOKEN, as `eval "$(ringside env)"` does.')
        return cls(variables["RINGSIDE_URL"], variables["RINGSIDE_TOKEN"])

    def call(self, method: str, path: str, body: object = None) -> Any:
        with self._request(method, path, b"" if body is None else json.dumps(body).encode()) as response:
            return json.loads(response.read() or "null")

    def every(self, path: str) -> Iterator[Any]:
        """The entries of a list, from all of its pages."""
        page = {"next": "?"}
        while page["next"]:
            page = self.call("GET", f"{path}?{urlsplit(page['next']).query}")
            yield from page["results"]

    def own_sandbox(self) -> int | None:
        """The sandbox that the token is confined to, if any."""
        own: list[int] = [one["id"] for one in self.call("GET", "sandboxes/")["results"] if one["is_current"]]
        return own[0] if own else None

    def get_through_outage(self, path: str, limit_s: float) -> Any:
        """For what a worker does, which goes on while `web` restarts or has no database."""
        for _ in waiting.tries(limit_s, every_s=0.5):
            try:
                return self.call("GET", path)
            except RestError as error:
                if 0 < error.status < 500:
                    raise
                last = error
        raise last

    def upload(
        self, path: str, file: Path, fields: Mapping[str, str] | None = None, part: bytes | None = None
    ) -> Any:
        """POST a form with the file, or with only this part of it, as `file`."""
        return self._post_form(path, [(file, _whole(file) if part is None else part)], fields)

    def upload_files(
        self,
        path: str,
        files: Sequence[Path],
        fields: Mapping[str, str] | None = None,
        renamed: Mapping[Path, Path] | None = None,
    ) -> Any:
        """POST a form with each of them as `file`, under its own name unless it is `renamed`."""
        named = [((renamed or {}).get(file, file), _whole(file)) for file in files]
        return self._post_form(path, named, fields)

    def _post_form(self, path: str, files: list[tuple[Path, bytes]], fields: Mapping[str, str] | None) -> Any:
        boundary = secrets.token_hex(16)
        start = f"--{boundary}\r\nContent-Disposition: form-data; name="
        head = "".join(f'{start}"{name}"\r\n\r\n{value}\r\n' for name, value in (fields or {}).items())
        pieces = [head.encode()]
        for file, content in files:
            heading = f"{start}\"file\"; filename*=UTF-8''{quote(os.fsencode(file.name))}\r\n\r\n"
            pieces += [heading.encode(), content, b"\r\n"]
        body = b"".join([*pieces, f"--{boundary}--\r\n".encode()])
        with self._request("POST", path, body, f"multipart/form-data; boundary={boundary}") as response:
            return json.loads(response.read())

    def download(self, path: str, target: IO[bytes]) -> None:
        for block in self._blocks(path):
            target.write(block)

    def _blocks(self, path: str) -> Iterator[bytes]:
        with self._request("GET", path, b"") as response:
            yield from iter(partial(response.read, _BLOCK_BYTES), b"")
            if response.length:
                raise RestError("The download was cut short.")

    @contextmanager
    def _request(
        self, method: str, path: str, body: bytes, content_type: str = "application/json"
    ) -> Iterator[http.client.HTTPResponse]:
        if self.region:
            path += f"{'&' if '?' in path else '?'}region={quote(self.region, safe='')}"
        try:
            with self.rest.request(method, path, body, content_type) as response:
                yield response
        except errors.RestError as error:
            raise RestError(str(error), error.status) from error


def _whole(file: Path) -> bytes:
    with file.open("rb") as source:
        data = source.read(_MAX_WHOLE_BYTES + 1)
    if len(data) > _MAX_WHOLE_BYTES:
        raise RestError(f"{file} is too large for a design. A file of items needs --table.", 413)
    return data
