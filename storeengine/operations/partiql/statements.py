"""ExecuteStatement, BatchExecuteStatement and ExecuteTransaction."""

from collections.abc import Sequence
from typing import Any

from storeengine.errors import ValidationError
from storeengine.expressions.partiql import Check, Insert, Select, Statement, parse_statement
from storeengine.expressions.partiql.grammar import MAX_STATEMENT_CHARACTERS
from storeengine.items.sizes import item_size, value_size
from storeengine.items.types import Document, Value
from storeengine.items.values import parse_value
from storeengine.operations.context import Context
from storeengine.operations.operation import Operation, PlainOperation
from storeengine.operations.partiql.batches import Member, run_batch
from storeengine.operations.partiql.cursors import FOREIGN_TOKEN, Cursor
from storeengine.operations.partiql.items import ItemRead, ItemWrite
from storeengine.operations.partiql.selects import SelectSpec
from storeengine.operations.requests.pacing import paced
from storeengine.operations.requests.parameters import RETURN_CONSUMED_CAPACITY, table_name
from storeengine.operations.requests.shapes import (
    Attributes,
    Boolean,
    Choice,
    Integer,
    ListOf,
    Shape,
    Structure,
    Text,
    Violation,
)
from storeengine.operations.transactions.parts import (
    CLIENT_TOKEN,
    MAX_ITEMS,
    check_size,
    read_together,
    write_together,
)

MAX_BATCH_STATEMENTS = 25
MAX_TOKEN_CHARACTERS = 32768

_MAX_LIMIT = 2**31 - 1


class _Limit(Integer):
    """Any number will do. A fraction is dropped, and one that is too large means the largest."""

    def check(self, name: str, value: Any) -> Sequence[Violation]:
        return super().check(name, _whole(value) if type(value) in (int, float) else value)


_STATEMENT_MEMBERS: dict[str, Shape] = {
    "Statement": Text(1, MAX_STATEMENT_CHARACTERS, required=True),
    # No statement has room for more question marks, so a longer list is refused unread.
    "Parameters": ListOf(Attributes(), 1, MAX_STATEMENT_CHARACTERS),
    "ReturnValuesOnConditionCheckFailure": Choice(("ALL_OLD", "NONE")),
}
_SINGLE = Structure(
    {
        **_STATEMENT_MEMBERS,
        "ConsistentRead": Boolean(),
        "NextToken": Text(1, MAX_TOKEN_CHARACTERS),
        "ReturnConsumedCapacity": RETURN_CONSUMED_CAPACITY,
        "Limit": _Limit(minimum=1),
    }
)
_BATCH = Structure(
    {
        "Statements": ListOf(
            Structure({**_STATEMENT_MEMBERS, "ConsistentRead": Boolean()}, "BatchStatementRequest"),
            1,
            MAX_BATCH_STATEMENTS,
            required=True,
        ),
        "ReturnConsumedCapacity": RETURN_CONSUMED_CAPACITY,
    }
)
_TRANSACTION = Structure(
    {
        "TransactStatements": ListOf(
            Structure(_STATEMENT_MEMBERS, "ParameterizedStatement"), 1, MAX_ITEMS, required=True
        ),
        "ClientRequestToken": CLIENT_TOKEN,
        "ReturnConsumedCapacity": RETURN_CONSUMED_CAPACITY,
    }
)


async def _execute_statement(context: Context, request: Document) -> Document:
    parameters = _parameters(request)
    statement = _outside_transaction(parse_statement(request["Statement"], parameters))
    if isinstance(statement, Select):
        return context.meter.report(request, await _select(context, statement, parameters, request))
    if request.get("NextToken") is not None:
        raise ValidationError(FOREIGN_TOKEN)
    write = ItemWrite.of(statement, request)
    item = write.result(await context.perform(write))
    return context.meter.report(request, {"Items": [] if item is None else [item]})


async def _select(context: Context, select: Select, parameters: list[Value], request: Document) -> Document:
    text, token = request["Statement"], request.get("NextToken")
    cursor = Cursor() if token is None else Cursor.from_token(token, text, parameters)
    consistent, limit = bool(request.get("ConsistentRead")), _whole(request.get("Limit"))
    selection = await context.perform(SelectSpec(table_name(select.table), select, consistent, limit, cursor))
    reply: Document = {"Items": selection.items}
    if selection.cursor is not None:
        reply["NextToken"] = selection.cursor.to_token(text, parameters)
    if selection.last_key is not None:
        reply["LastEvaluatedKey"] = selection.last_key
    return reply


async def _batch_execute_statement(context: Context, request: Document) -> Document:
    members = [_batch_member(member) async for member in paced(request["Statements"])]
    responses = await run_batch(context, members)
    return context.meter.report(request, {"Responses": responses}, as_list=True)


def _batch_member(member: Document) -> Member:
    try:
        statement = _outside_transaction(parse_statement(member["Statement"], _parameters(member)))
        if isinstance(statement, Select):
            return ItemRead.of(statement, member, "BatchExecuteStatement")
        return ItemWrite.of(statement, member)
    except ValidationError as error:
        return error


async def _execute_transaction(context: Context, request: Document) -> Document:
    reads: list[ItemRead] = []
    writes: list[ItemWrite] = []
    values_bytes = items_bytes = 0
    async for number, member in paced(enumerate(request["TransactStatements"])):
        parameters, prefix = _parameters(member), f"Validation failed in TransactStatements[{number}]: "
        try:
            part = _transaction_part(parse_statement(member["Statement"], parameters), member, prefix)
        except ValidationError as error:
            raise ValidationError(prefix + error.message) from error
        if isinstance(part, ItemRead):
            reads.append(part)
        else:
            writes.append(part)
        if isinstance(part.statement, Insert):
            items_bytes += item_size(part.statement.item)
        else:
            values_bytes += sum(map(value_size, parameters))
        check_size(values_bytes + items_bytes)
    if reads and writes:
        raise ValidationError(
            "ExecuteTransaction API does not support both read and write operations in the same request."
        )
    if writes:
        await write_together(context, writes, request, values_bytes)
    responses = await _read_together(context, reads) if reads else []
    return context.meter.report(request, {"Responses": responses}, as_list=True)


def _transaction_part(statement: Statement, member: Document, prefix: str) -> ItemRead | ItemWrite:
    if isinstance(statement, Select):
        if statement.index is not None:
            raise ValidationError("Reads on indices are not supported within transactions.")
        return ItemRead.of(statement, member, "ExecuteTransaction", prefix)
    write = ItemWrite.of(statement, member, prefix)
    if write.returning is not None:
        raise ValidationError("RETURNING clause is not supported in ExecuteTransaction.")
    return write


async def _read_together(context: Context, reads: Sequence[ItemRead]) -> list[Document]:
    # A statement that names no item is refused. Inside the transaction it would cancel that instead.
    async for read in paced(reads):
        await context.plan(read)
    found = zip(reads, await read_together(context, reads), strict=True)
    items = (read.result(stored) for read, stored in found)
    return [{} if item is None else {"Item": context.packed(item)} async for item in paced(items)]


def _whole(limit: float | None) -> int | None:
    return None if limit is None else int(max(-_MAX_LIMIT, min(limit, _MAX_LIMIT)))


def _parameters(member: Document) -> list[Value]:
    return [parse_value(parameter) for parameter in member.get("Parameters") or ()]


def _outside_transaction(statement: Statement) -> Statement:
    if isinstance(statement, Check):
        raise ValidationError("EXISTS can only be used in ExecuteTransaction write requests.")
    return statement


OPERATIONS: dict[str, Operation] = {
    "ExecuteStatement": PlainOperation(_SINGLE, _execute_statement),
    "BatchExecuteStatement": PlainOperation(_BATCH, _batch_execute_statement),
    "ExecuteTransaction": PlainOperation(_TRANSACTION, _execute_transaction),
}
