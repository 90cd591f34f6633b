"""Refuses a request that holds too many values, before seconds are spent on decoding and validating them.

Text is cheap to handle and values are not: 16 MB can spell a million and a half. So the items of a large
body are found without building their values. Each is skimmed, which bounds what is then decoded and
weighed, and a transaction's are added up at both steps. Whatever passes gets the usual checks, and so does
every part with few values, whose errors therefore come in DynamoDB's order.
"""

import itertools
from collections.abc import Iterable, Sized
from contextlib import suppress
from contextvars import ContextVar
from enum import Enum, auto
from typing import Any, NamedTuple

import msgspec
import orjson
from msgspec import Raw

from storeengine.errors import RequestError, SerializationError, ValidationError
from storeengine.expressions.partiql.grammar import MAX_STATEMENT_CHARACTERS
from storeengine.items.sizes import ITEM_TOO_LARGE, MAX_ITEM_BYTES, UPDATE_TOO_LARGE
from storeengine.operations.requests.pacing import paced
from storeengine.operations.transactions import parts as transaction
from storeengine.wire.errors import RequestTooLargeError
from storeengine.wire.weights import skim, weigh

_FEW_VALUES = 5_000
_MAX_OTHER_VALUES = 50_000
"""For all of a request that is not an item, a key or the values of an expression."""

_SMALL_BODY_BYTES = 64 * 1024
_MAX_KEY_BYTES = 16 * 1024
_MAX_CARRIERS = 10_000
_MAX_TEXT_BYTES = transaction.MAX_ITEMS * MAX_STATEMENT_CHARACTERS
_MAX_PARAMETERS = MAX_STATEMENT_CHARACTERS // 2
"""Of one statement. Skimming counts a byte for each that the payload does not."""

_VALUES = msgspec.json.Decoder(dict[str, Raw] | list[Raw])
_WRONG_KEY = "The provided key element does not match the schema"
_WRONG_START = "The provided starting key is invalid"
_ABSENT = Raw()


class _Form(Enum):
    ITEM = auto()
    KEYS = auto()
    VALUE = auto()
    VALUES = auto()
    """A map or list of values, each of which has the limit to itself."""


class _Part(NamedTuple):
    """JSON that holds attribute values."""

    json: Raw
    form: _Form
    max_bytes: int
    refusal: str


_carriers: ContextVar[list["_Carrier"]] = ContextVar("carriers")


class _TableName:
    """Unknown to the decoder, which therefore asks a hook for each."""


class _Carrier(msgspec.Struct, rename="pascal", gc=False):
    """Any object of a request that holds values, or leads to one that does. Other members are skipped."""

    item: Raw = _ABSENT
    key: Raw = _ABSENT
    keys: Raw = _ABSENT
    exclusive_start_key: Raw = _ABSENT
    expression_attribute_values: Raw = _ABSENT
    update_expression: Raw = _ABSENT
    condition_expression: Raw = _ABSENT
    projection_expression: Raw = _ABSENT
    statement: Raw = _ABSENT
    parameters: Raw = _ABSENT
    value: Raw = _ABSENT
    attribute_value_list: Raw = _ABSENT
    request_items: "dict[_TableName, list[_Carrier] | _Carrier] | None" = None
    put_request: "_Carrier | None" = None
    delete_request: "_Carrier | None" = None
    transact_items: "list[_Carrier] | None" = None
    put: "_Carrier | None" = None
    update: "_Carrier | None" = None
    delete: "_Carrier | None" = None
    condition_check: "_Carrier | None" = None
    get: "_Carrier | None" = None
    statements: "list[_Carrier] | None" = None
    transact_statements: "list[_Carrier] | None" = None
    attribute_updates: "dict[str, _Carrier] | None" = None
    expected: "dict[str, _Carrier] | None" = None
    key_conditions: "dict[str, _Carrier] | None" = None
    query_filter: "dict[str, _Carrier] | None" = None
    scan_filter: "dict[str, _Carrier] | None" = None

    def __post_init__(self) -> None:
        # Gathered as they are made, which is the only way to stop the decoder before it makes millions.
        found = _carriers.get()
        found.append(self)
        if len(found) > _MAX_CARRIERS:
            raise _too_many()

    @property
    def text_bytes(self) -> int:
        """The length of its expressions, which bounds their own marks and the names that they can use."""
        texts = (
            self.update_expression,
            self.condition_expression,
            self.projection_expression,
            self.statement,
        )
        return sum(map(len, texts))

    def parts(self) -> Iterable[_Part]:
        too_large = UPDATE_TOO_LARGE if self.update_expression else ITEM_TOO_LARGE
        if self.item:
            yield _Part(self.item, _Form.ITEM, MAX_ITEM_BYTES, ITEM_TOO_LARGE)
        if self.key:
            yield _Part(self.key, _Form.ITEM, _MAX_KEY_BYTES, _WRONG_KEY)
        if self.keys:
            yield _Part(self.keys, _Form.KEYS, MAX_ITEM_BYTES, _WRONG_KEY)
        if self.exclusive_start_key:
            yield _Part(self.exclusive_start_key, _Form.ITEM, _MAX_KEY_BYTES, _WRONG_START)
        if self.value:
            yield _Part(self.value, _Form.VALUE, MAX_ITEM_BYTES, ITEM_TOO_LARGE)
        for values in (self.expression_attribute_values, self.parameters, self.attribute_value_list):
            if values:
                yield _Part(values, _Form.VALUES, MAX_ITEM_BYTES, too_large)


async def screen(body: bytes) -> None:
    if len(body) <= _SMALL_BODY_BYTES:
        return
    carriers = _carriers_in(body)
    is_transaction = any(carrier.transact_items or carrier.transact_statements for carrier in carriers)
    parts = [part for carrier in carriers for part in carrier.parts()]
    counts = _skim_all(parts, is_transaction)
    if len(body) - sum(len(part.json) for part in parts) > _SMALL_BODY_BYTES:
        text_bytes = min(sum(carrier.text_bytes for carrier in carriers), _MAX_TEXT_BYTES)
        allowed = sum(counts) + text_bytes + _MAX_OTHER_VALUES
        if skim(body, allowed).values > allowed:
            raise _too_many()
    if not (is_transaction and sum(counts) > _MAX_OTHER_VALUES):
        parts = [part for part, count in zip(parts, counts, strict=True) if count > _FEW_VALUES]
    payload_bytes = 0
    async for part in paced(sorted(parts, key=lambda part: len(part.json), reverse=True)):
        # What is malformed is left to the checks that can name its fault.
        with suppress(AttributeError, LookupError, TypeError, ValueError, msgspec.DecodeError):
            payload_bytes += _weigh(part)
        if is_transaction:
            transaction.check_size(payload_bytes)


def _skim_all(parts: list[_Part], is_transaction: bool) -> list[int]:
    """About how many values each part holds."""
    counts = []
    payload_bytes = 0
    for part in parts:
        is_one = part.form in (_Form.ITEM, _Form.VALUE)
        max_bytes = part.max_bytes if is_one else transaction.MAX_BYTES
        values, size_bytes = skim(part.json, part.max_bytes + 1, max_bytes)
        if values > part.max_bytes + 1 or size_bytes > max_bytes:
            raise ValidationError(part.refusal)
        counts.append(values)
        if is_transaction and part.max_bytes == MAX_ITEM_BYTES:
            payload_bytes += size_bytes if is_one else max(size_bytes - _MAX_PARAMETERS, 0)
            transaction.check_size(payload_bytes)
    return counts


def _carriers_in(body: bytes) -> list[_Carrier]:
    found: list[_Carrier] = []
    tables = itertools.count(1)

    def count_table(kind: type, name: str) -> _TableName:
        if next(tables) > _MAX_CARRIERS:
            raise _too_many()
        return _TableName()

    token = _carriers.set(found)
    try:
        msgspec.json.decode(body, type=_Carrier, dec_hook=count_table)
    except RecursionError:
        raise SerializationError("The body is not valid JSON: it is nested too deeply") from None
    except msgspec.ValidationError:
        return []
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise SerializationError(f"The body is not valid JSON: {error}") from None
    finally:
        _carriers.reset(token)
    return found


def _weigh(part: _Part) -> int:
    """The least that the part adds to a transaction's payload."""
    if part.form is _Form.VALUES:
        values = _VALUES.decode(part.json)
        _check_count(values)
        each = values.values() if isinstance(values, dict) else values
        if any(_is_too_large(value) for value in each if len(value) > MAX_ITEM_BYTES):
            raise ValidationError(part.refusal)
    decoded = orjson.loads(memoryview(part.json))
    match part.form:
        case _Form.ITEM:
            names_bytes = sum(map(len, decoded))
            size_bytes = names_bytes + _fit(decoded.values(), part.max_bytes - names_bytes, part.refusal)
            return size_bytes if part.max_bytes == MAX_ITEM_BYTES else 0
        case _Form.VALUE:
            return _fit([decoded], part.max_bytes, part.refusal)
        case _Form.KEYS:
            _check_count(decoded)
            return sum(_fit(key.values(), _MAX_KEY_BYTES, part.refusal) for key in decoded)
        case _Form.VALUES:
            each = decoded.values() if type(decoded) is dict else decoded
            return sum(_fit([value], part.max_bytes, part.refusal) for value in each)


def _is_too_large(value: Raw) -> bool:
    return skim(value, MAX_ITEM_BYTES, MAX_ITEM_BYTES).size_bytes > MAX_ITEM_BYTES


def _fit(values: Iterable[Any], room: int, refusal: str) -> int:
    size_bytes = weigh(values, room)
    if size_bytes > room:
        raise ValidationError(refusal)
    return size_bytes


def _check_count(members: Sized) -> None:
    if len(members) > _MAX_OTHER_VALUES:
        raise _too_many()


def _too_many() -> RequestError:
    return RequestTooLargeError("The request has more members than any operation takes")
