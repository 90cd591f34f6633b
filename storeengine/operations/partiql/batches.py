"""Runs the statements of a batch at once. Each has its own outcome, and one's error stops no other."""

import asyncio
from collections.abc import Sequence
from typing import Any, TypeAlias

from orjson import Fragment

from storeengine import traces
from storeengine.errors import RequestError, UnavailableError, ValidationError
from storeengine.items.types import Document, Item
from storeengine.operations.context import Context
from storeengine.operations.partiql.items import ItemRead, ItemWrite
from storeengine.operations.plans.reads import GetPlan
from storeengine.operations.plans.writes import WritePlan
from storeengine.operations.requests.pacing import paced

Member: TypeAlias = ItemRead | ItemWrite | RequestError
"""A statement, or why it could not be read."""

_Planned: TypeAlias = tuple[ItemRead | ItemWrite, GetPlan | WritePlan]

# Any other error's code is its own name without "Exception".
_CODES = {
    "ValidationException": "ValidationError",
    "ThrottlingException": "ThrottlingError",
    "ServiceUnavailable": "InternalServerError",
}


async def run_batch(context: Context, members: Sequence[Member]) -> list[Document]:
    """The response to each member."""
    if {ItemRead, ItemWrite} <= set(map(type, members)):
        raise ValidationError("Read and write requests together in the same batch is not supported.")
    planned = [await _plan(context, member) async for member in paced(members)]
    keys = [(each[1].table.id, each[1].key) for each in planned if isinstance(each, tuple)]
    if len(set(keys)) < len(keys):
        raise ValidationError("Provided list of item keys contains duplicates")
    await context.admit_batch([each[1] for each in planned if isinstance(each, tuple)])
    outcomes = await asyncio.gather(*(_run(context, each) for each in planned), return_exceptions=True)
    traces.note_batch(members, outcomes)
    responses = []
    for each, outcome in zip(planned, outcomes, strict=True):
        response: Document = {"TableName": each[0].table_name} if isinstance(each, tuple) else {}
        if isinstance(outcome, RequestError):
            response["Error"] = _error(outcome)
        elif isinstance(outcome, BaseException):
            raise outcome
        elif outcome is not None:
            response["Item"] = outcome
        responses.append(response)
    outages = [outcome for outcome in outcomes if isinstance(outcome, UnavailableError)]
    if len(outages) == len(outcomes):
        # Nothing was written, and SDKs retry only what fails as a whole.
        raise outages[0]
    return responses


async def _plan(context: Context, member: Member) -> _Planned | RequestError:
    if isinstance(member, RequestError):
        return member
    try:
        plan: GetPlan | WritePlan = await context.plan(member)
    except RequestError as error:
        return error
    return member, plan


async def _run(context: Context, planned: _Planned | RequestError) -> Item | Fragment | None:
    if isinstance(planned, RequestError):
        raise planned
    member, plan = planned
    outcome: Any = await context.run(member, plan)
    item = member.result(outcome)
    return None if item is None else context.packed(item)


def _error(error: RequestError) -> Document:
    code = _CODES.get(error.code, error.code.removesuffix("Exception"))
    shown = {"Item": error.fields["Item"]} if "Item" in error.fields else {}
    return {"Code": code, "Message": error.message, **shown}
