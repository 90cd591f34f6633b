"""Planning, admitting, running and metering the parts of a transaction, whichever operation carries them."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import NoReturn, Self, TypeVar

import orjson

from storeengine import regions, sandboxes
from storeengine.errors import (
    KeyMismatchError,
    RequestError,
    SerializationError,
    StaleSchemaError,
    ThrottledError,
    TokenMismatchError,
    TransactionCancelledError,
    ValidationError,
)
from storeengine.items.schema import Table
from storeengine.items.sizes import MAX_ITEM_BYTES
from storeengine.items.stored import StoredItem
from storeengine.items.types import Document, Item
from storeengine.nodes.weight_calls import Weight
from storeengine.operations.context import Context, Spec
from storeengine.operations.plans.leader_only import LeaderOnly
from storeengine.operations.plans.reads import GetPlan
from storeengine.operations.plans.strong_refusals import check_transaction
from storeengine.operations.plans.writes import DeleteSpec, Guard, WritePlan
from storeengine.operations.requests.keys import exact_key
from storeengine.operations.requests.pacing import paced
from storeengine.operations.requests.shapes import Text
from storeengine.operations.storage.store import ClientToken, TransactionPart, Written
from storeengine.operations.transactions.cancellations import cancellation

MAX_ITEMS = 100
MAX_BYTES = 4 << 20
CLIENT_TOKEN = Text(1, 36)

_MAX_RELOADS = 3

_Plan = TypeVar("_Plan", WritePlan, GetPlan)
_Result = TypeVar("_Result")


class _OversizeError(ValidationError):
    def __init__(self, size_bytes: int) -> None:
        super().__init__(f"Transaction payload size cannot exceed 4MB. Payload Size: {size_bytes}")


class _CheckPlan(WritePlan, frozen=True):
    def decide(self, stored: StoredItem | None) -> StoredItem | None:
        super().decide(stored)
        return stored


@dataclass(frozen=True, slots=True)
class CheckSpec:
    """A condition on an item that the transaction leaves as it is."""

    table_name: str
    key: Item
    guard: Guard | None

    @classmethod
    def parse(cls, table_name: str, request: Document) -> Self:
        """It has the members of a delete."""
        delete = DeleteSpec.parse(table_name, request)
        return cls(table_name, delete.key, delete.guard)

    def plan(self, table: Table) -> WritePlan:
        return _CheckPlan(table, exact_key(table.definition.keys, self.key), self.guard, None, self.key)


@dataclass(slots=True)
class _Watched:
    """Remembers the item that a plan last saw, which is what a cancelled transaction is charged for.

    `sizes` is shared by a transaction's parts. Each item counts at its larger size, before or after.
    """

    plan: WritePlan
    number: int
    sizes: list[int]
    seen: StoredItem | None = None

    def decide(self, stored: StoredItem | None) -> StoredItem | None:
        self.seen = stored
        self.sizes[self.number] = stored.size if stored else 0
        new = self.plan.decide(stored)
        self.sizes[self.number] = max(self.sizes[self.number], new.size if new else 0)
        check_size(sum(self.sizes))
        return new


async def write_together(
    context: Context, specs: Sequence[Spec[WritePlan]], request: Document, values_bytes: int = 0
) -> list[WritePlan]:
    """Do all of these writes or none, unless the request's token shows they were done. Returns their plans.

    `values_bytes` is the size of the values in the request's expressions, which count towards its limit.
    """
    own_token = _token(request)

    async def write(plans: list[WritePlan]) -> list[WritePlan]:
        table = plans[0].table
        token = _in_sandbox_of(table, own_token)
        puts = (plan.outcome for plan in plans if isinstance(plan.outcome, StoredItem))
        check_size(values_bytes + sum(item.size for item in puts))
        refusals = await _refusals(context, plans, _admit_write)
        try:
            if any(refusals):
                await _refuse_unless_done(context, plans[0], token, cancellation(refusals))
            elif oversize := await _make_room(context, plans):
                await _refuse_unless_done(context, plans[0], token, oversize)
            elif await _transact(context, plans, token):
                return plans
        except TokenMismatchError:
            await _check_not_reset(context, table)
            raise
        await _check_not_reset(context, table)
        await _charge_replay(context, plans)
        return plans

    return await _perform(context, specs, write, KeyMismatchError)


async def read_together(context: Context, specs: Sequence[Spec[GetPlan]]) -> list[StoredItem | None]:
    """The items as they all were at one moment."""

    async def read(plans: list[GetPlan]) -> list[StoredItem | None]:
        refusals = await _refusals(context, plans, _admit_read)
        if any(refusals):
            raise cancellation(refusals)
        if oversize := await _make_room(context, plans):
            raise oversize
        try:
            found = await context.store.get_together([(plan.table, plan.key) for plan in plans])
        except TransactionCancelledError as error:
            _charge_reads(context, plans, [0] * len(plans))
            raise cancellation(error.causes) from error
        sizes = [item.size if item else 0 for item in found]
        _charge_reads(context, plans, sizes)
        check_size(sum(sizes))
        return found

    return await _perform(context, specs, read, ValidationError)


async def _perform(
    context: Context,
    specs: Sequence[Spec[_Plan]],
    run: Callable[[list[_Plan]], Awaitable[_Result]],
    cancelling: type[ValidationError],
) -> _Result:
    """A part that does not fit its table cancels the transaction if its error is a `cancelling` one."""
    for _ in range(_MAX_RELOADS):
        try:
            return await run(await _plan(context, specs, cancelling))
        except StaleSchemaError:
            for name in {spec.table_name for spec in specs}:
                await context.catalog.table(name, fresh=True)
    return await run(await _plan(context, specs, cancelling))


async def _plan(
    context: Context, specs: Sequence[Spec[_Plan]], cancelling: type[ValidationError]
) -> list[_Plan]:
    if len(specs) > MAX_ITEMS:
        raise ValidationError(f"Transaction request cannot include more than {MAX_ITEMS} items")
    plans: list[_Plan] = []
    misfits: list[RequestError | None] = [None] * len(specs)
    async for number, spec in paced(enumerate(specs)):
        try:
            plans.append(await context.plan(spec))
        except cancelling as error:
            misfits[number] = error
    # Tables are reloaded one by one, and nodes refuse those of before a reset only a moment after it.
    if len({plan.table.resets for plan in plans}) > 1:
        raise StaleSchemaError("The sandbox was reset.")
    for plan in plans:
        LeaderOnly.TRANSACTIONS.refuse_on(plan.table.definition)
        check_transaction(plan.table.definition)
    if any(misfits):
        raise cancellation(misfits)
    if len({(plan.table.id, plan.key) for plan in plans}) != len(plans):
        raise ValidationError("Transaction request cannot include multiple operations on one item")
    return plans


def _admit_write(context: Context, plan: WritePlan) -> None:
    context.meter.admit_write(plan.table, plan.key, transactional=True)


def _admit_read(context: Context, plan: GetPlan) -> None:
    context.meter.admit_read(plan.table, None, plan.key.partition, transactional=True)


async def _refusals(
    context: Context, plans: Sequence[_Plan], admit: Callable[[Context, _Plan], None]
) -> Sequence[RequestError | None]:
    if context.gate is not None and any(injected := await context.gate.refusals(plans)):
        return injected
    refusals: list[RequestError | None] = [None] * len(plans)
    for number, plan in enumerate(plans):
        try:
            admit(context, plan)
        except ThrottledError as error:
            refusals[number] = error
    return refusals


async def _make_room(context: Context, plans: Sequence[_Plan]) -> ValidationError | None:
    """Wait for memory, unless the items that are there already are too large. Then returns the refusal."""
    weights = await context.weigh(plans, must=len(plans) * MAX_ITEM_BYTES > MAX_BYTES)
    if (size_bytes := sum(weight.item_bytes for weight in weights if weight)) > MAX_BYTES:
        return _OversizeError(size_bytes)
    await context.admit(plans, weights)
    return None


async def _transact(context: Context, plans: Sequence[WritePlan], token: ClientToken | None) -> bool:
    """Returns False for a replay."""
    sizes = [0] * len(plans)
    watched = [_Watched(plan, number, sizes) for number, plan in enumerate(plans)]
    parts = [TransactionPart(one.plan.table, one.plan.key, one.decide) for one in watched]
    try:
        outcomes = await context.store.transact(parts, token)
    except TransactionCancelledError as error:
        if oversize := next((cause for cause in error.causes if isinstance(cause, _OversizeError)), None):
            raise oversize from None
        _charge_writes(context, plans, [Written(one.seen, one.seen) for one in watched])
        raise cancellation(error.causes) from error
    if outcomes is not None:
        _charge_writes(context, plans, outcomes)
    return outcomes is not None


async def _refuse_unless_done(
    context: Context, plan: WritePlan, token: ClientToken | None, refusal: RequestError
) -> None:
    """A retry of a transaction that has committed must never hear that it failed, even by a throttle.

    A transaction whose one part refuses asks about the token, and cannot write.
    """

    def refuse(_: StoredItem | None) -> NoReturn:
        raise refusal

    if token is None:
        raise refusal
    try:
        await context.store.transact([TransactionPart(plan.table, plan.key, refuse)], token)
    except TransactionCancelledError:
        raise refusal from None


async def _charge_replay(context: Context, plans: Sequence[WritePlan]) -> None:
    async def size_of(plan: WritePlan, weight: Weight | None) -> int:
        if weight is not None:
            return weight.item_bytes
        item = await context.store.get(plan.table, plan.key, consistent=False)
        return item.size if item else 0

    _charge_reads(
        context, plans, await asyncio.gather(*map(size_of, plans, await context.weigh(plans, must=True)))
    )


def _charge_writes(context: Context, plans: Sequence[WritePlan], outcomes: Sequence[Written]) -> None:
    for plan, written in zip(plans, outcomes, strict=True):
        context.meter.write(plan.table, plan.key, written, transactional=True)


def _charge_reads(context: Context, plans: Sequence[WritePlan | GetPlan], sizes: Sequence[int]) -> None:
    for plan, size in zip(plans, sizes, strict=True):
        context.meter.read(
            plan.table, size, consistent=True, partition=plan.key.partition, transactional=True
        )


def check_size(size_bytes: int) -> None:
    if size_bytes > MAX_BYTES:
        raise _OversizeError(size_bytes)


def _token(request: Document) -> ClientToken | None:
    text = request.get("ClientRequestToken")
    if text is None:
        return None
    try:
        canonical = orjson.dumps(request, option=orjson.OPT_SORT_KEYS)
    except orjson.JSONEncodeError as error:
        raise SerializationError(f"The request has a member that cannot be read: {error}") from error
    return ClientToken(text, blake2b(canonical, digest_size=16).digest())


def _in_sandbox_of(table: Table, token: ClientToken | None) -> ClientToken | None:
    """Each sandbox and Region has its own tokens, and a reset forgets them."""
    if token is None or (table.sandbox, table.region) == (sandboxes.DEFAULT, regions.HOME):
        return token
    # No client's own token can match this, as none is longer than 36 characters.
    return ClientToken(f"{table.sandbox:036d} {table.resets}{table.region} {token.text}", token.digest)


async def _check_not_reset(context: Context, table: Table) -> None:
    """A token that is known is answered before any node sees that the cached table is gone."""
    if table.sandbox != sandboxes.DEFAULT:
        current = await context.catalog.table(table.name, fresh=True)
        if current is None or current.resets != table.resets:
            raise StaleSchemaError("The sandbox was reset.")
