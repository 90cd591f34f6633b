"""A client of the wire endpoint that sends each call once and records what became of it.

It is not boto3, which costs several times the CPU and does not say whether a call that broke was sent.
"""

import select
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any
from urllib.parse import urlsplit

import orjson

from console.lab.history import CONDITION_FAILED, CONFLICT, History, Operation, Outcome
from storeengine.errors import ResourceInUseError, ThrottledError, UnavailableError
from storeengine.items.types import Document

# A server may close an idle connection just as a write goes out, which would leave that indeterminate.
_MAX_IDLE_S = 2
_TRANSIENT = ("NoConnection", UnavailableError.code, ThrottledError.code, ResourceInUseError.code)
_CANCELLATIONS = {
    "ConditionalCheckFailed": CONDITION_FAILED,
    "TransactionConflict": CONFLICT,
    "ThrottlingError": ThrottledError.code,
}


@dataclass(frozen=True, slots=True)
class Endpoint:
    url: str
    access_key_id: str
    secret: str = field(repr=False)
    region: str
    zones: tuple[str, ...]
    application: str = "ringside"
    """The app id of its clients, by which users tell that traffic from their own."""
    other_region: str = ""
    discarded: Callable[[str], list[Document]] = lambda _: []
    """The items of a global table's writes that are listed as lost. No request tells of those."""


class CallError(Exception):
    """`may_have_landed` is false only if the call was never sent, or the store said that it wrote nothing."""

    def __init__(self, code: str, message: str, *, may_have_landed: bool = False, body: Any = None) -> None:
        super().__init__(f"{code}: {message}")
        self.code = code
        self.may_have_landed = may_have_landed
        self.body: Document = body or {}

    @property
    def is_transient(self) -> bool:
        return self.may_have_landed or self.code in _TRANSIENT


class Client:
    """For one thread. With a zone it acts from there alone, also when that zone is cut off."""

    def __init__(
        self,
        endpoint: Endpoint,
        history: History,
        number: int,
        *,
        zone: str | None = None,
        timeout_s: float = 5,
        is_final: bool = False,
    ) -> None:
        self.number = number
        self.zone = zone
        self.region = endpoint.region
        self._endpoint = endpoint
        self._history = history
        self._is_final = is_final
        self._url = urlsplit(endpoint.url.rstrip("/") + (f"/zones/{zone}" if zone else "/"))
        connection = HTTPSConnection if self._url.scheme == "https" else HTTPConnection
        self._connection = connection(self._url.netloc, timeout=timeout_s)
        self._used_s = 0.0

    def close(self) -> None:
        self._connection.close()

    def read(self, action: str, key: str, perform: Callable[[], Any]) -> Operation:
        """Record `perform`, which may make several calls, and returns the result."""
        return self._record(perform, None, action=action, key=key, is_write=False)

    def write(
        self,
        action: str,
        key: str,
        value: Any,
        perform: Callable[[], Any],
        refused: Callable[[Document], Any] | None = None,
        *,
        writes: int = 1,
    ) -> Operation:
        """Record `perform`, which makes one call. `refused` reads a result from a failed condition's body."""
        return self._record(
            perform, refused, action=action, key=key, value=value, is_write=True, writes=writes
        )

    def call(
        self, operation: str, request: Document, *, api: str = "DynamoDB_20120810", service: str = "dynamodb"
    ) -> Document:
        """Send one request, unrecorded. Raises CallError."""
        body = orjson.dumps(request)
        headers = self._signed(f"{api}.{operation}", service, body)
        self._connect()
        try:
            self._connection.request("POST", self._url.path, body, headers)
            response = self._connection.getresponse()
            reply: Document = orjson.loads(response.read())
        except (OSError, HTTPException, orjson.JSONDecodeError) as error:
            # A late answer must not be taken for the next call's.
            self.close()
            code = "Timeout" if isinstance(error, TimeoutError) else "NoAnswer"
            raise CallError(code, str(error), may_have_landed=True) from error
        self._used_s = time.monotonic()
        if response.status != 200:
            raise _refusal(response.status, reply)
        return reply

    def send(self, operation: str, request: Document) -> None:
        """Like `call`, for a write whose reply says nothing."""
        self.call(operation, request)

    def items(self, operation: str, request: Document) -> Iterator[Document]:
        """The items of every page of a Query or Scan."""
        while True:
            page = self.call(operation, request)
            yield from page["Items"]
            if "LastEvaluatedKey" not in page:
                return
            request = {**request, "ExclusiveStartKey": page["LastEvaluatedKey"]}

    def _record(
        self, perform: Callable[[], Any], refused: Callable[[Document], Any] | None, **members: Any
    ) -> Operation:
        started_s = self._history.now()
        try:
            members |= {"result": perform(), "outcome": Outcome.OK}
        except CallError as error:
            is_open = members["is_write"] and error.may_have_landed
            members |= {"error": error.code, "outcome": Outcome.INDETERMINATE if is_open else Outcome.FAILED}
            if refused and error.code == CONDITION_FAILED:
                members["result"] = refused(error.body)
        return self._history.add(
            client=self.number,
            zone=self.zone,
            is_final=self._is_final,
            started_s=started_s,
            ended_s=self._history.now(),
            **members,
        )

    def _connect(self) -> None:
        if (sock := self._connection.sock) is not None:
            # Between calls there is nothing to read but the server's hanging up.
            hung_up = select.poll()
            hung_up.register(sock, select.POLLIN)
            if time.monotonic() - self._used_s < _MAX_IDLE_S and not hung_up.poll(0):
                return
            self.close()
        try:
            self._connection.connect()
        except OSError as error:
            self.close()
            raise CallError("NoConnection", str(error)) from error

    def _signed(self, target: str, service: str, body: bytes) -> dict[str, str]:
        # botocore is slow to load, and most processes that import this module never call.
        from botocore.auth import SigV4Auth
        from botocore.awsrequest import AWSRequest
        from botocore.credentials import Credentials

        headers = {
            "Host": self._url.netloc,
            "Content-Type": "application/x-amz-json-1.0",
            "User-Agent": f"Ringside app/{self._endpoint.application}",
            "X-Amz-Target": target,
        }
        request = AWSRequest("POST", self._url.geturl(), headers, body)
        credentials = Credentials(self._endpoint.access_key_id, self._endpoint.secret)
        SigV4Auth(credentials, service, self.region).add_auth(request)
        return dict(request.headers)


def _refusal(status: int, body: Any) -> CallError:
    if not isinstance(body, dict) or "__type" not in body:
        # Not the store's word, but perhaps a proxy's, which cannot know.
        return CallError(f"HTTP{status}", "The answer is not the store's.", may_have_landed=True)
    code = body["__type"].rpartition("#")[2]
    wrote_nothing = 400 <= status < 500 or code == UnavailableError.code
    for reason in body.get("CancellationReasons", ()):
        if reason["Code"] != "None":
            code = _CANCELLATIONS.get(reason["Code"], reason["Code"])
            break
    message = body.get("message") or body.get("Message", "")
    return CallError(code, message, may_have_landed=not wrote_nothing, body=body)
