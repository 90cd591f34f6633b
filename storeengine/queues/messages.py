"""A message as it is sent, as it is kept, and as it is handed out. Times are milliseconds since 1970."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from storeengine.queues.definitions import LIMITS, QueueSettings
from storeengine.queues.errors import InvalidContentsError, InvalidParameterError

MAX_TRACE_HEADER = 4096
"""In characters. It does not count towards a message's size, so it needs a limit of its own."""

_FORBIDDEN = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


@dataclass(frozen=True, slots=True)
class Attribute:
    data_type: str
    value: str | bytes


@dataclass(frozen=True, slots=True)
class Content:
    """What the sender gave. It never changes."""

    body: str
    attributes: Mapping[str, Attribute] = field(default_factory=dict)
    trace_header: str | None = None
    sender: str = ""
    group: str | None = None
    deduplication_id: str | None = None

    @property
    def size_bytes(self) -> int:
        parts = [part for name, one in self.attributes.items() for part in (name, one.data_type, one.value)]
        return sum(
            len(part if isinstance(part, bytes) else part.encode(errors="surrogatepass"))
            for part in (self.body, *parts)
        )


@dataclass(frozen=True, slots=True)
class Mishap:
    """What faults make of a message that is sent."""

    copies: int = 1
    """More than one makes duplicates: they share an id, and each is received and deleted by itself."""
    place: Literal["any", "first", "last"] = "any"
    """Among the waiting messages that were given a place too."""
    late_ms: int = 0


@dataclass(frozen=True, slots=True)
class Draft:
    content: Content
    delay_s: int | None = None
    """None takes the queue's."""
    mishap: Mishap = Mishap()

    def check(self, settings: QueueSettings) -> None:
        if not self.content.body:
            raise InvalidParameterError("The message body must have at least one character.")
        if self.content.size_bytes > settings.max_message_bytes:
            raise InvalidParameterError(
                "One or more parameters are invalid. "
                f"Reason: Message must be shorter than {settings.max_message_bytes} bytes."
            )
        if len(self.content.trace_header or "") > MAX_TRACE_HEADER:
            raise InvalidParameterError(f"AWSTraceHeader may have {MAX_TRACE_HEADER} characters.")
        check_characters(self.content.body, "the message body")
        check_id(self.content.group, "MessageGroupId")
        check_id(self.content.deduplication_id, "MessageDeduplicationId")
        if self.delay_s is not None:
            LIMITS["delay_s"].check(self.delay_s, InvalidParameterError)


class Sent(NamedTuple):
    id: str
    sequence: int = 0
    """Only a FIFO queue numbers its messages."""
    is_repeat: bool = False
    """If so, it was dropped, and the id and the number are those of the first."""


@dataclass(frozen=True, slots=True)
class Message:
    id: str
    content: Content
    sent_at_ms: int
    visible_at_ms: int
    state: Literal["waiting", "in_flight", "delayed"]
    receive_count: int = 0
    first_received_at_ms: int | None = None
    dead_letter_source: str | None = None
    """The name of the queue that gave up on it."""
    receipt: str = ""
    """Only a receive issues one."""
    sequence: int = 0


def check_id(text: str | None, name: str) -> None:
    if text is not None and not re.fullmatch("[!-~]{1,128}", text):
        raise InvalidParameterError(
            f"Value for parameter {name} is invalid. Reason: {name} can only include alphanumeric and "
            "punctuation characters. 1 to 128 in length."
        )


def check_characters(text: str, where: str) -> None:
    if found := _FORBIDDEN.search(text):
        raise InvalidContentsError(
            f"Invalid binary character '#x{ord(found[0]):X}' was found in {where}, the set of allowed "
            "characters is #x9 | #xA | #xD | #x20 to #xD7FF | #xE000 to #xFFFD | #x10000 to #x10FFFF."
        )
