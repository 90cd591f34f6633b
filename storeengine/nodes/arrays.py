"""Rows as parallel arrays in PostgreSQL's binary format, which is how a batch travels.

psycopg's own list adapter inspects every element to choose a type, which is slow and gives one
statement many signatures. Here the caller names the types.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from struct import Struct
from typing import Any

from psycopg import postgres
from psycopg.abc import AdaptContext
from psycopg.adapt import Dumper
from psycopg.pq import Format

_HEADER = Struct("!iiiii").pack
_LENGTH = Struct("!i").pack
_BIGINT = Struct("!iq").pack
_FEW = 63
_NULL = _LENGTH(-1)
_BIGINT_TYPE = postgres.types["int8"]
_BYTEA_TYPE = postgres.types["bytea"]


class _BigintArray(bytes):
    pass


class _ByteaArray(bytes):
    pass


@lru_cache(maxsize=64)
def _without_nulls(count: int) -> Callable[..., bytes]:
    return partial(Struct("!iiiii" + "iq" * count).pack, 1, 0, _BIGINT_TYPE.oid, count, 1)


def _bigints(values: Sequence[int | None]) -> bytes:
    if len(values) <= _FEW and None not in values:
        lengths_and_values: list[int | None] = [8] * (2 * len(values))
        lengths_and_values[1::2] = values
        return _BigintArray(_without_nulls(len(values))(*lengths_and_values))
    parts = [_NULL if value is None else _BIGINT(8, value) for value in values]
    return _BigintArray(_HEADER(1, 1, _BIGINT_TYPE.oid, len(values), 1) + b"".join(parts))


def _byteas(values: Sequence[bytes | None]) -> bytes:
    parts = [_NULL if value is None else _LENGTH(len(value)) + value for value in values]
    return _ByteaArray(_HEADER(1, 1, _BYTEA_TYPE.oid, len(values), 1) + b"".join(parts))


def columns(types: str, rows: Iterable[Sequence[Any]]) -> list[bytes]:
    """One array per letter of `types`: `i` for bigint, `b` for bytea."""
    transposed = list(zip(*rows, strict=True)) or [()] * len(types)
    return [
        _bigints(column) if letter == "i" else _byteas(column)
        for letter, column in zip(types, transposed, strict=True)
    ]


class _BigintArrayDumper(Dumper):
    format = Format.BINARY
    oid = _BIGINT_TYPE.array_oid

    def dump(self, obj: bytes) -> bytes:
        return obj


class _ByteaArrayDumper(_BigintArrayDumper):
    oid = _BYTEA_TYPE.array_oid


def register(context: AdaptContext) -> None:
    context.adapters.register_dumper(_BigintArray, _BigintArrayDumper)
    context.adapters.register_dumper(_ByteaArray, _ByteaArrayDumper)
