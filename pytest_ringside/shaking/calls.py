"""Watches what this process sends, and which of the user's lines sends it."""

import os
import site
import sys
import sysconfig
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import CodeType, FrameType, SimpleNamespace
from typing import Any
from urllib.parse import urlsplit

import botocore.endpoint
import botocore.handlers
import pytest

from pytest_ringside.errors import RingsideError
from pytest_ringside.workers import SANDBOX_PREFIX

_AWS_DOMAINS = (".amazonaws.com", ".amazonaws.com.cn", ".amazonaws.eu", ".aws", ".amazonwebservices.com.cn")
_READS = ("Get", "BatchGet", "TransactGet", "Query", "Scan", "Describe", "List")
_STARTS_PROCESS = frozenset({"subprocess.Popen", "os.system", "os.posix_spawn", "os.fork"})
_CONNECTS = frozenset({"socket.connect", "http.client.send"})
_LIBRARIES = tuple(
    f"{folder}{os.sep}"
    for folder in (
        Path(__file__).parents[1],
        *map(sysconfig.get_path, ("stdlib", "scripts")),
        site.getusersitepackages(),
    )
)
_LONGEST_PAUSE_S = 0.005


@dataclass(frozen=True, slots=True)
class Call:
    id: str
    """The SDK's invocation id, which its retries share."""
    is_read: bool
    code: CodeType | None
    """The innermost of the user's own functions. A library's thread has none."""
    line: int


class Watcher:
    """Python's audit events tell of what may reach the sandbox by other ways than botocore."""

    def __init__(self, endpoint_url: str, console_url: str) -> None:
        self.calls: dict[str, Call] | None = None
        """They are noted while this is not None."""
        self.before_sending: Callable[[], None] | None = None
        self.has_started_process = False
        self._endpoint_url = endpoint_url
        addresses = map(urlsplit, (endpoint_url, console_url))
        self._ports = {one.port or (443 if one.scheme == "https" else 80) for one in addresses}
        self._has_children = False
        self._pid = os.getpid()
        # The first thread to send holds up the others until the run has begun.
        self._lock = threading.RLock()
        self._is_telling = False

    @contextmanager
    def installed(self) -> Iterator[None]:
        """Sessions copy the handlers when they are made."""
        handler = ("before-send", self._on_send)
        botocore.handlers.BUILTIN_HANDLERS.append(handler)
        sys.addaudithook(self._on_audit)
        try:
            yield
        finally:
            botocore.handlers.BUILTIN_HANDLERS.remove(handler)

    def _on_send(self, request: Any, event_name: str, **_: Any) -> None:
        if why := refusal(request.url, _header(request, "Authorization"), self._endpoint_url):
            raise RingsideError(why)
        self._tell()
        if (calls := self.calls) is not None and (call_id := _header(request, "amz-sdk-invocation-id")):
            frame, is_read = _own_frame(), event_name.rpartition(".")[2].startswith(_READS)
            calls[call_id] = Call(call_id, is_read, frame and frame.f_code, frame.f_lineno if frame else 0)

    def _on_audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _STARTS_PROCESS:
            self.has_started_process = self._has_children = True
            self._tell()
        # No other server has the sandbox's key than one that this process started.
        elif event in _CONNECTS and (self._has_children or _port_of(*arguments) in self._ports):
            self._tell()

    def _tell(self) -> None:
        if os.getpid() != self._pid:
            return
        with self._lock:
            if (listener := self.before_sending) and not self._is_telling:
                self._is_telling = True
                try:
                    listener()
                finally:
                    self._is_telling = False


def refusal(url: str, authorization: str, endpoint_url: str) -> str | None:
    """Why a request must not be sent. The variables do not bind a client that has settings of its own."""
    address, ours = urlsplit(url), urlsplit(endpoint_url)
    if (address.hostname or "").rstrip(".").endswith(_AWS_DOMAINS):
        return f"--ringside-shake lets no request reach {address.hostname}. Give the client no endpoint_url."
    is_ours = address.port == ours.port and address.hostname in (ours.hostname, "localhost", "127.0.0.1")
    if is_ours and f"Credential={SANDBOX_PREFIX}" not in authorization:
        return "--ringside-shake keeps to its sandbox. Let the client take its AWS key from the environment."
    return None


def spared(calls: Sequence[Call], test_file: Path, test: CodeType | None) -> list[str]:
    """The calls by which a test arranges and checks. A fault on them would say nothing of the application."""

    def is_in_tests(code: CodeType | None) -> bool:
        return code is not None and (
            (file := Path(code.co_filename)) == test_file or file.name == "conftest.py"
        )

    if any(call.code and not is_in_tests(call.code) for call in calls):
        return [call.id for call in calls if is_in_tests(call.code)]
    # The application is in the test's own file, or in another process.
    last_write = max((place for place, call in enumerate(calls) if not call.is_read), default=-1)
    return [call.id for call in calls[last_write + 1 :] if call.code and call.code is test]


@contextmanager
def hurried_retries() -> Iterator[None]:
    """botocore would pause for 25 s in all before it gave up, and a client's settings cannot be changed."""
    hurried = vars(time) | {"sleep": lambda seconds: time.sleep(min(seconds, _LONGEST_PAUSE_S))}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(botocore.endpoint, "time", SimpleNamespace(**hurried))
        yield


def _port_of(connection: Any, detail: Any) -> object:
    """An HTTP connection comes with its data, and a socket with its address."""
    return detail[1] if isinstance(detail, tuple) and detail[1:] else getattr(connection, "port", None)


def _header(request: Any, name: str) -> str:
    value = request.headers.get(name, "")
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)


def _own_frame() -> FrameType | None:
    frame: FrameType | None = sys._getframe()
    while frame and not _is_own(frame.f_code.co_filename):
        frame = frame.f_back
    return frame


@cache
def _is_own(file: str) -> bool:
    is_installed = not {"site-packages", "dist-packages"}.isdisjoint(Path(file).parts)
    return not (is_installed or file.startswith(("<", *_LIBRARIES)))
