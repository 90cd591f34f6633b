"""What a queue is, and the limits on that."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple, Self

from storeengine.errors import ValidationError
from storeengine.queues.errors import InvalidParameterError, InvalidSettingError

NAME_PATTERN = "[A-Za-z0-9_-]{1,80}"
MAX_TAGS = 50
MAX_TAG_KEY = 128
MAX_TAG_VALUE = 256


class Limit(NamedTuple):
    name: str
    """What SQS calls the queue's attribute."""
    low: int
    high: int

    def check(self, value: int, error: type[ValidationError], name: str = "") -> None:
        if not self.low <= value <= self.high:
            raise error(
                f"Value {value} for parameter {name or self.name} is invalid. "
                f"Reason: Must be between {self.low} and {self.high}."
            )


LIMITS = {
    "visibility_s": Limit("VisibilityTimeout", 0, 12 * 3600),
    "delay_s": Limit("DelaySeconds", 0, 900),
    "wait_s": Limit("ReceiveMessageWaitTimeSeconds", 0, 20),
    "retention_s": Limit("MessageRetentionPeriod", 60, 14 * 86400),
    "max_message_bytes": Limit("MaximumMessageSize", 1024, 1 << 20),
}
"""By field of QueueSettings."""
MAX_RECEIVES = Limit("maxReceiveCount", 1, 1000)


@dataclass(frozen=True, slots=True)
class DeadLetterPolicy:
    """A message that has been received `max_receives` times goes to the queue so named, not to a receiver."""

    queue: str
    max_receives: int = 10


@dataclass(frozen=True, slots=True)
class QueueSettings:
    visibility_s: int = 30
    delay_s: int = 0
    wait_s: int = 0
    retention_s: int = 4 * 86400
    max_message_bytes: int = 1 << 20
    dead_letters: DeadLetterPolicy | None = None

    def check(self) -> None:
        for name, limit in LIMITS.items():
            limit.check(getattr(self, name), InvalidSettingError)
        if self.dead_letters is not None:
            MAX_RECEIVES.check(self.dead_letters.max_receives, InvalidSettingError)

    def to_document(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_document(cls, document: Mapping[str, Any]) -> Self:
        policy = document["dead_letters"]
        return cls(**{**document, "dead_letters": policy and DeadLetterPolicy(**policy)})


@dataclass(frozen=True, slots=True)
class Queue:
    """Times are seconds since 1970. Ids are drawn from those of tables, and are never reused."""

    id: int
    name: str
    storage_id: int
    """Names the queue's rows. A purge gives it a new one."""
    settings: QueueSettings = QueueSettings()
    tags: Mapping[str, str] = field(default_factory=dict)
    created_at: float = 0.0
    modified_at: float = 0.0
    revision: int = 0
    sandbox: int = 0
    region: str = ""


@dataclass(frozen=True, slots=True)
class Counts:
    waiting: int
    in_flight: int
    delayed: int
    unreachable_ranges: int = 0
    """How many of the queue's ranges did not answer. Their messages are not counted."""


def is_name(text: str) -> bool:
    return re.fullmatch(NAME_PATTERN, text) is not None


def check_name(name: str) -> None:
    if name.endswith(".fifo"):
        raise InvalidParameterError("FIFO queues are not supported. Ringside has standard queues only.")
    if not is_name(name):
        raise InvalidParameterError(
            "A queue's name can only include alphanumeric characters, hyphens, or underscores. "
            "1 to 80 in length."
        )


def check_tags(tags: Mapping[str, str]) -> None:
    if len(tags) > MAX_TAGS:
        raise InvalidParameterError(f"Too many tags: a queue may have {MAX_TAGS}.")
    for key, value in tags.items():
        if not 1 <= len(key) <= MAX_TAG_KEY or len(value) > MAX_TAG_VALUE:
            raise InvalidParameterError(
                f"A tag's key has 1 to {MAX_TAG_KEY} characters, and its value at most {MAX_TAG_VALUE}."
            )
