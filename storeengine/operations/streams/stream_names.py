"""The text by which clients refer to streams, shards and places in a shard."""

import base64
import re
import struct
import zlib
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from storeengine import regions
from storeengine.errors import ResourceNotFoundError, ValidationError
from storeengine.items.schema import Stream

FIRST_POSITION = 0
LAST_POSITION = 10**18 - 1
"""A position is the store's sequence number within one shard. No record has the first or the last."""

ITERATOR_LIFE_S = 15 * 60

_STREAM_ARN = re.compile(
    r"arn:aws[a-z-]{0,20}:dynamodb:[a-z0-9-]{1,64}:[0-9]{12}:table/([a-zA-Z0-9_.-]{3,255})/stream/([!-{]+)"
)
# The leading 1 keeps the length for a client that stores it as a number.
_SEQUENCE_NUMBER = re.compile(r"1([0-9]{18})([0-9]{4})")
_ITERATOR = struct.Struct(">HQQ")


@dataclass(frozen=True, slots=True)
class StreamName:
    arn: str
    table_name: str
    label: str

    @classmethod
    def parse(cls, arn: str) -> Self:
        match = _STREAM_ARN.fullmatch(arn)
        if match is None:
            raise ValidationError("Invalid StreamArn")
        regions.check_arn(arn)
        return cls(arn, match[1], match[2])


def shard_id(stream: Stream, shard: int) -> str:
    return f"shardId-{round(stream.enabled_at * 1000):020d}-{shard:08x}"


def parse_shard_id(stream: Stream, shard_count: int, text: str) -> int:
    for shard in range(shard_count):
        if shard_id(stream, shard) == text:
            return shard
    raise ResourceNotFoundError("Requested resource not found: Shard does not exist")


def sequence_number(shard: int, position: int) -> str:
    """It ends with the shard, which makes it unique in the stream and shows when it is used elsewhere."""
    return f"1{position:018d}{shard:04d}"


def parse_sequence_number(shard: int, text: str) -> int:
    match = _SEQUENCE_NUMBER.fullmatch(text)
    if match is None or int(match[2]) != shard:
        raise invalid_sequence_number()
    return int(match[1])


def invalid_sequence_number() -> ValidationError:
    return ValidationError("Invalid SequenceNumber for the shard")


@dataclass(frozen=True, slots=True)
class ShardIterator:
    """Where a reader is. It grants nothing, so its checksum only has to catch damage."""

    stream: StreamName
    shard: int
    position: int
    issued_at: int

    def encode(self) -> str:
        place = _ITERATOR.pack(self.shard, self.position, self.issued_at)
        checksum = zlib.crc32(self.stream.arn.encode() + place).to_bytes(4)
        return f"{self.stream.arn}|{base64.b64encode(place + checksum).decode()}"

    @classmethod
    def decode(cls, text: str) -> Self:
        arn, _, rest = text.partition("|")
        with suppress(ValueError, struct.error, ValidationError):
            iterator = cls(StreamName.parse(arn), *_ITERATOR.unpack_from(base64.b64decode(rest)))
            if iterator.encode() == text:
                return iterator
        raise ValidationError("Invalid ShardIterator")
