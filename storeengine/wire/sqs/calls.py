"""One request: its members by type, and the names that it uses for queues."""

import re
from dataclasses import dataclass, field
from typing import Any, TypeVar

from storeengine import sandboxes
from storeengine.errors import SerializationError
from storeengine.items.types import Document
from storeengine.queues.messages import Mishap
from storeengine.queues.service import Queues
from storeengine.wire.sqs.errors import RefusalError

T = TypeVar("T")

_URL = re.compile(r"(?:.*/([0-9]{12})/)?([^/]+)/?")
_TYPES: dict[type, str] = {str: "a string", int: "an integer", list: "a list", dict: "an object"}


@dataclass(frozen=True, slots=True)
class Call:
    queues: Queues
    region: str
    endpoint_url: str
    zone: str | None
    sender: str
    request: Document
    mishap: Mishap = field(default_factory=Mishap)
    """What becomes of each message that it sends."""
    failing_entries: int = 0
    """How many entries at the end of a batch fail. Only a fault raises it."""

    @property
    def queue_name(self) -> str:
        url = required(self.request, "QueueUrl", str)
        account = sandboxes.account()
        if len(url) > 1024 or not (match := _URL.fullmatch(url)) or match[1] not in (None, account):
            raise RefusalError("InvalidAddress", f"QueueUrl must end in /{account}/ and a queue's name.")
        return match[2]

    def url(self, name: str) -> str:
        """SDKs may send requests to this URL's host, so it is never taken from a request."""
        return queue_url(self.endpoint_url, name)

    def arn(self, name: str) -> str:
        return f"arn:aws:sqs:{self.region}:{sandboxes.account()}:{name}"


def queue_url(endpoint_url: str, name: str) -> str:
    return f"{endpoint_url.rstrip('/')}/{sandboxes.account()}/{name}"


def typed(value: Any, kind: type[T], name: str) -> T:
    if type(value) is not kind:
        raise SerializationError(f"{name} must be {_TYPES[kind]}")
    return value


def optional(document: Document, name: str, kind: type[T]) -> T | None:
    return None if document.get(name) is None else typed(document[name], kind, name)


def required(document: Document, name: str, kind: type[T]) -> T:
    if (value := optional(document, name, kind)) is None:
        raise RefusalError("MissingParameter", f"The request must contain the parameter {name}.")
    return value


def strings(document: Document, name: str) -> list[str]:
    return [typed(one, str, f"Each of {name}") for one in optional(document, name, list) or ()]


def string_map(document: Document, name: str) -> dict[str, str]:
    members = optional(document, name, dict) or {}
    return {key: typed(value, str, f"Each value of {name}") for key, value in members.items()}
