"""Puts a batch of an import's rows, through the same steps as PutItem."""

import asyncio
from dataclasses import dataclass

from console.cluster.client.parts import ClusterClient
from console.data.transfers.watch import PASSING
from storeengine.errors import (
    ConditionFailedError,
    OutcomeUnknownError,
    RequestError,
    ResourceNotFoundError,
    ValidationError,
)
from storeengine.items.keys import ItemKey
from storeengine.items.schema import Table
from storeengine.items.types import Item
from storeengine.items.values import equal
from storeengine.operations.plans.writes import Guard, PutSpec, WritePlan

EXISTS = "An item with this key exists already, in the table or earlier in the file."


class _Absent:
    def matches(self, item: Item, /) -> bool:
        return not item


# Implied, as INSERT's is, so that a leaderless table honours it as far as it can see.
_IF_ABSENT = Guard(_Absent(), shows_item=True, is_implied=True)


class _OtherTableError(ValidationError):
    """A ValidationError, so that a cached table is read again before it counts."""


@dataclass(frozen=True, slots=True)
class _Pinned:
    """A put for one table, and not for the next of that name, or for what a reset makes of it."""

    spec: PutSpec
    table: Table

    @property
    def table_name(self) -> str:
        return self.spec.table_name

    def plan(self, table: Table) -> WritePlan:
        if table.uuid != self.table.uuid:
            raise _OtherTableError(f"The table {table.name} was deleted.")
        if table.resets != self.table.resets:
            raise _OtherTableError(f"The sandbox of {table.name} was reset.")
        return self.spec.plan(table)


@dataclass(slots=True)
class Put:
    """One row on its way. Once it `is_settled`, an empty `cause` means that it was written."""

    line: int
    plan: WritePlan | None
    cause: str
    may_have_landed: bool
    is_settled: bool

    async def attempt(self, cluster: ClusterClient, overwrite: bool) -> None:
        if self.is_settled or self.plan is None:
            return
        table, item = self.plan.table, self.plan.named
        spec = _Pinned(PutSpec.of(table.name, item, None if overwrite else _IF_ABSENT), table)
        try:
            await cluster.operations.serve(lambda context: context.perform(spec))
        except ConditionFailedError as error:
            is_ours = self.may_have_landed and equal({"M": item}, {"M": error.fields["Item"]})
            self.cause = "" if is_ours else EXISTS
        except _OtherTableError as error:
            raise ResourceNotFoundError(error.message) from error
        except (*PASSING, ResourceNotFoundError) as error:
            self.may_have_landed |= isinstance(error, OutcomeUnknownError)
            raise
        except RequestError as error:
            # The row was valid, so what a leaderless table minds is that the key has several versions.
            has_versions = table.definition.replication and isinstance(error, ValidationError)
            self.cause = EXISTS if has_versions and not overwrite else error.message
        self.is_settled = True


async def attempt_all(puts: list[Put], overwrite: bool, cluster: ClusterClient) -> RequestError | None:
    """Try each once, and give an error if some are left. Rows with one key go in the file's order."""
    by_key: dict[ItemKey, list[Put]] = {}
    for put in puts:
        if put.plan is not None and not put.is_settled:
            by_key.setdefault(put.plan.key, []).append(put)

    async def in_order(same_key: list[Put]) -> RequestError | None:
        try:
            for put in same_key:
                await put.attempt(cluster, overwrite)
        except RequestError as error:
            return error
        return None

    return next(filter(None, await asyncio.gather(*map(in_order, by_key.values()))), None)
