"""What is stored of a trigger: its settings, and how far it has got."""

import json
from typing import TypeVar

import msgspec
from msgspec import Struct

from storeengine.items.types import Document

T = TypeVar("T")

STREAM_ONLY = ("max_retries", "max_age_s", "bisect", "failure_queue")


class Settings(Struct, frozen=True):
    batch_size: int = 100
    window_s: int = 0
    concurrency: int = 1
    timeout_s: int = 30
    filters: list[Document] = []
    partial_failures: bool = False
    max_retries: int | None = None
    max_age_s: int | None = None
    bisect: bool = False
    failure_queue: str | None = None


class Block(Struct):
    """A batch that has failed, and will be sent again."""

    id: str
    size: int
    attempts: int
    """Those that count towards `max_retries`, or a message's receives."""
    error: str
    since: float
    records: list[Document]
    """The first few, to recognise it by."""


class Progress(Struct):
    stream: str = ""
    """The ARN of the stream that `positions` are in."""
    positions: dict[int, int] = {}
    """By shard, where the records that are yet to be delivered begin. One that is missing is at its start."""
    blocks: dict[str, Block] = {}
    """By shard, or by the first message."""
    repeats: list[int] = []
    """The ids of those that it has carried out."""
    delivered: int = 0
    filtered: int = 0
    discarded: int = 0
    failed_calls: int = 0
    last_error: str = ""
    last_error_at: float | None = None
    problem: str = ""
    """What keeps it from reading its records or from settling them."""


def to_text(record: Struct) -> str:
    """They are kept as text, because jsonb rejects U+0000, which a filter or a record may hold."""
    return json.dumps(msgspec.to_builtins(record))


def from_text(text: str, kind: type[T]) -> T:
    return msgspec.convert(json.loads(text), kind, str_keys=True)
