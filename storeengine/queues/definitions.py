"""What a queue is, and the limits on that."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, NamedTuple, Self

import orjson

from storeengine.errors import ValidationError
from storeengine.queues.errors import InvalidParameterError, InvalidSettingError

NAME_PATTERN = r"[A-Za-z0-9_-]{1,80}(?:\.fifo)?"
MAX_NAME = 80
FIFO_SUFFIX = ".fifo"
MAX_ALLOWED_SOURCES = 10
MAX_POLICY_BYTES = 20_480
SCOPES = ("queue", "messageGroup")
THROUGHPUT_LIMITS = ("perQueue", "perMessageGroupId")
PERMISSIONS = ("allowAll", "denyAll", "byQueue")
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
KEY_REUSE = Limit("KmsDataKeyReusePeriodSeconds", 60, 86400)


@dataclass(frozen=True, slots=True)
class DeadLetterPolicy:
    """A message that has been received `max_receives` times goes to the queue so named, not to a receiver."""

    queue: str
    max_receives: int = 10


@dataclass(frozen=True, slots=True)
class AllowedSources:
    """Which queues may name this one as their dead-letter queue."""

    permission: str
    queues: tuple[str, ...] = ()

    def admits(self, name: str) -> bool:
        return self.permission == "allowAll" or name in self.queues

    def check(self) -> None:
        _check_choice("redrivePermission", self.permission, PERMISSIONS)
        if (self.permission == "byQueue") != bool(self.queues) or len(self.queues) > MAX_ALLOWED_SOURCES:
            raise InvalidSettingError(
                f"The permission byQueue takes 1 to {MAX_ALLOWED_SOURCES} source queues, and the others none."
            )
        if not all(map(is_name, self.queues)):
            raise InvalidSettingError("Each allowed source must be a queue's name.")


@dataclass(frozen=True, slots=True)
class QueueSettings:
    visibility_s: int = 30
    delay_s: int = 0
    wait_s: int = 0
    retention_s: int = 4 * 86400
    max_message_bytes: int = 1 << 20
    dead_letters: DeadLetterPolicy | None = None
    allowed_sources: AllowedSources | None = None
    # Only FIFO queues have these.
    content_deduplication: bool = False
    deduplication_scope: str = SCOPES[0]
    throughput_limit: str = THROUGHPUT_LIMITS[0]
    # These are recorded, and not enforced.
    policy: str = ""
    managed_encryption: bool = False
    kms_key: str = ""
    key_reuse_s: int = 300

    def check(self, queue: str) -> None:
        for name, limit in LIMITS.items():
            limit.check(getattr(self, name), InvalidSettingError)
        if self.dead_letters is not None:
            MAX_RECEIVES.check(self.dead_letters.max_receives, InvalidSettingError)
            if is_fifo(self.dead_letters.queue) != is_fifo(queue):
                raise InvalidParameterError(
                    "Dead-letter queue must be same type of queue as the source: "
                    f"both names end in {FIFO_SUFFIX}, or neither does."
                )
        if self.allowed_sources is not None:
            self.allowed_sources.check()
        self._check_deduplication(queue)
        self._check_recorded()

    def _check_deduplication(self, queue: str) -> None:
        _check_choice("DeduplicationScope", self.deduplication_scope, SCOPES)
        _check_choice("FifoThroughputLimit", self.throughput_limit, THROUGHPUT_LIMITS)
        if self.throughput_limit == "perMessageGroupId" and not self.deduplicates_by_group:
            raise InvalidSettingError(
                "FifoThroughputLimit can be perMessageGroupId only if DeduplicationScope is messageGroup."
            )
        if (self.content_deduplication or self.deduplicates_by_group) and not is_fifo(queue):
            raise InvalidSettingError(f"Only a FIFO queue deduplicates. Its name ends in {FIFO_SUFFIX}.")

    def _check_recorded(self) -> None:
        KEY_REUSE.check(self.key_reuse_s, InvalidSettingError)
        if not re.fullmatch("[A-Za-z0-9:/_-]{0,2048}", self.kms_key):
            raise InvalidSettingError("KmsMasterKeyId must be a key's id, alias or ARN.")
        if self.kms_key and self.managed_encryption:
            raise InvalidSettingError("You can use one type of server-side encryption (SSE) at one time.")
        if self.policy and not (_is_object(self.policy) and len(self.policy.encode()) <= MAX_POLICY_BYTES):
            raise InvalidSettingError(f"Policy must be a JSON object of {MAX_POLICY_BYTES} bytes at most.")

    @property
    def deduplicates_by_group(self) -> bool:
        return self.deduplication_scope == "messageGroup"

    def to_document(self) -> dict[str, Any]:
        document = asdict(self)
        if allowed := document["allowed_sources"]:
            allowed["queues"] = list(allowed["queues"])
        return document

    @classmethod
    def from_document(cls, document: Mapping[str, Any]) -> Self:
        fields = dict(document)
        if policy := fields["dead_letters"]:
            fields["dead_letters"] = DeadLetterPolicy(**policy)
        if allowed := fields.get("allowed_sources"):
            fields["allowed_sources"] = AllowedSources(allowed["permission"], tuple(allowed["queues"]))
        return cls(**fields)


@dataclass(frozen=True, slots=True)
class MoveTask:
    id: str
    started_at_ms: int
    busy_at_ms: int
    """When it last moved a message, or failed to."""
    to_move: int
    to: str | None = None
    """Without it, each message goes back to the queue that gave up on it."""
    rate: int | None = None
    moved: int = 0
    status: Literal["RUNNING", "COMPLETED", "CANCELLING", "CANCELLED", "FAILED"] = "RUNNING"
    failure: str = ""


ACTIVE_STATUSES = ("RUNNING", "CANCELLING")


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
    moves: tuple[MoveTask, ...] = ()
    """The latest tasks that moved messages out of it, newest first."""

    @property
    def active_move(self) -> MoveTask | None:
        return self.moves[0] if self.moves and self.moves[0].status in ACTIVE_STATUSES else None

    @property
    def is_fifo(self) -> bool:
        return is_fifo(self.name)


@dataclass(frozen=True, slots=True)
class Counts:
    waiting: int
    in_flight: int
    delayed: int
    unreachable_ranges: int = 0
    """How many of the queue's ranges did not answer. Their messages are not counted."""


def is_name(text: str) -> bool:
    return len(text) <= MAX_NAME and re.fullmatch(NAME_PATTERN, text) is not None


def is_fifo(name: str) -> bool:
    return name.endswith(FIFO_SUFFIX)


def check_name(name: str) -> None:
    if not is_name(name):
        raise InvalidParameterError(
            "A queue's name can only include alphanumeric characters, hyphens, or underscores. "
            f"1 to {MAX_NAME} in length. That of a FIFO queue ends in {FIFO_SUFFIX}."
        )


def check_tags(tags: Mapping[str, str]) -> None:
    if len(tags) > MAX_TAGS:
        raise InvalidParameterError(f"Too many tags: a queue may have {MAX_TAGS}.")
    for key, value in tags.items():
        if not 1 <= len(key) <= MAX_TAG_KEY or len(value) > MAX_TAG_VALUE:
            raise InvalidParameterError(
                f"A tag's key has 1 to {MAX_TAG_KEY} characters, and its value at most {MAX_TAG_VALUE}."
            )


def _check_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InvalidSettingError(f"{name} must be {' or '.join(choices)}.")


def _is_object(text: str) -> bool:
    try:
        return isinstance(orjson.loads(text), dict)
    except orjson.JSONDecodeError:
        return False
