"""What a request asked of each item and found there, as digests. A trail that keeps no values has these."""

from collections.abc import Iterator
from hashlib import blake2b
from http import HTTPStatus
from itertools import islice
from typing import Any

import orjson
from msgspec import Struct

from console.traffic.model.parts import key_of
from storeengine.errors import ConditionFailedError, RequestError
from storeengine.items.schema import Table
from storeengine.items.stored import StoredItem
from storeengine.items.types import Item, Value
from storeengine.operations.plans.reads import GetPlan, GetSpec
from storeengine.operations.plans.writes import Revision, WritePlan
from storeengine.operations.queries.pages import QuerySpec, ScanSpec
from storeengine.traces import Trace
from storeengine.wire import putting_off

ABSENT = "-"
"""The digest of an item that does not exist."""

_MAX_ITEMS_OF_PAGE = 100


class Touch(Struct, omit_defaults=True, gc=False):
    item: str
    """The digest of its table and key, or of a message's queue and body."""
    is_write: bool = False
    before: str = ""
    """The item that a write changed, or that an eventually consistent read returned whole."""
    after: str = ""
    """Empty unless the request is known to have changed the item."""
    is_undone: bool = False
    """A batch handed it back, to be sent again."""
    is_unknown: bool = False
    """The write may have landed, though no change was noted."""
    tried: tuple[str, str] = ("", "")
    """What such a write found, and would have left, as far as those are known."""
    would_repeat: bool = False
    """The same write would change the item again."""
    is_transition: bool = False
    """The same write would fail its condition."""
    attributes: tuple[str, ...] = ()
    """Those that an update names. Any other write replaces them all."""
    may_expire: bool = False
    has_rivals: bool = False
    """Its table is leaderless or global, so a write that another replica took may change it."""


def digest_of(content: bytes) -> str:
    return blake2b(content, digest_size=8).hexdigest()


def touches_of(trace: Trace) -> list[Touch]:
    if trace.is_sqs:
        return list(_of_messages(trace))
    undone = {id(spec): error for _, spec, error in trace.undone}
    changed = {(one.table.id, one.key): one.written for one in trace.meter.effects or ()}
    tried = {(one.table.id, one.key): one.written for one in trace.meter.unconfirmed}
    returned = _returned_by_key(trace)
    has_token = "Transact" in trace.operation and "ClientRequestToken" in trace.request
    touches: list[Touch] = []
    for spec, plan in trace.planned.values():
        if not isinstance(plan, GetPlan | WritePlan):
            touches += _of_page(spec, plan, trace)
            continue
        error = undone.get(id(spec))
        touch = _touch(plan.table, key_of(spec, plan))
        touch.is_undone = trace.failure is None and error is not None and _is_to_be_resent(trace, error)
        touches.append(touch)
        if isinstance(plan, WritePlan):
            touch.is_write = True
            if written := changed.get((plan.table.id, plan.key)):
                touch.before, touch.after = _stored_state(written.old), _stored_state(written.new)
            elif written := tried.get((plan.table.id, plan.key)):
                touch.is_unknown, touch.tried = True, (_stored_state(written.old), _stored_state(written.new))
            elif _may_have_landed(trace, error or trace.failure):
                touch.is_unknown = True
                if not isinstance(plan.outcome, Revision):
                    touch.tried = "", _stored_state(plan.outcome)
            if written and isinstance(plan.outcome, Revision) and plan.outcome.update:
                touch.attributes = tuple(sorted(plan.outcome.update.attributes))
            if written and not has_token:
                _try_again(touch, plan, written.new)
        elif returned is not None and error is None and isinstance(spec, GetSpec) and _shows_all(spec.view):
            touch.before = _state(returned.get(touch.item))
    return touches


def _touch(table: Table, item: Item) -> Touch:
    definition = table.definition
    key = [item.get(one.name) for one in definition.keys.attributes]
    return Touch(
        digest_of(orjson.dumps([table.id, key])),
        may_expire=definition.ttl_attribute is not None,
        has_rivals=definition.replication is not None or definition.membership is not None,
    )


def _is_to_be_resent(trace: Trace, error: RequestError) -> bool:
    """A statement's failed condition, say, is its answer."""
    return (
        trace.operation != "BatchExecuteStatement"
        or error.status >= HTTPStatus.INTERNAL_SERVER_ERROR
        or putting_off.by_error(trace.operation, error)
    )


def _may_have_landed(trace: Trace, error: RequestError | None) -> bool:
    if trace.meter.effects is None:
        # It began before the trail did.
        return True
    is_injected = any(kind in ("error", "error-after-write") for _, kind in trace.faults)
    return error is not None and error.status == HTTPStatus.INTERNAL_SERVER_ERROR and not is_injected


def _try_again(touch: Touch, plan: WritePlan, new: StoredItem | None) -> None:
    if new is None or not (plan.guard or isinstance(plan.outcome, Revision)):
        return
    try:
        again = plan.decide(new)
    except RequestError as error:
        touch.is_transition = isinstance(error, ConditionFailedError)
    else:
        touch.would_repeat = again is None or not again.same_as(new)


def _returned_by_key(trace: Trace) -> dict[str, Item] | None:
    """None unless the request was a served GetItem or BatchGetItem."""
    if trace.failure is not None or trace.operation not in ("GetItem", "BatchGetItem"):
        return None
    tables = {plan.table.name: plan.table for _, plan in trace.planned.values()}
    if trace.operation == "GetItem":
        lists = {name: [trace.reply["Item"]] for name in tables if "Item" in trace.reply}
    else:
        lists = {name_or_arn.rpartition("/")[2]: got for name_or_arn, got in trace.reply["Responses"].items()}
    return {_touch(tables[name], one).item: one for name, got in lists.items() for one in map(_unpacked, got)}


def _of_page(spec: Any, plan: Any, trace: Trace) -> Iterator[Touch]:
    if trace.failure is None and isinstance(spec, QuerySpec | ScanSpec) and _shows_all(spec.paging.view):
        index = plan.reader.source.index
        if index is None or index.projection == "ALL":
            for item in map(_unpacked, islice(trace.reply.get("Items", ()), _MAX_ITEMS_OF_PAGE)):
                touch = _touch(plan.table, item)
                touch.before = _state(item)
                yield touch


def _of_messages(trace: Trace) -> Iterator[Touch]:
    if trace.operation not in ("SendMessage", "SendMessageBatch") or not isinstance(trace.request, dict):
        return
    entries = trace.request.get("Entries", [trace.request])
    undone = {name for _, name, error in trace.undone if _is_to_be_resent_message(error)}
    for entry in entries if isinstance(entries, list) else ():
        if isinstance(entry, dict):
            message = digest_of(orjson.dumps([trace.request.get("QueueUrl"), entry.get("MessageBody")]))
            yield Touch(message, is_write=True, is_undone=trace.failure is None and entry.get("Id") in undone)


def _is_to_be_resent_message(error: RequestError) -> bool:
    return error.status >= HTTPStatus.INTERNAL_SERVER_ERROR or putting_off.by_error("", error)


def _shows_all(view: Any) -> bool:
    return not view.consistent and view.projection is None


def _unpacked(item: Item | orjson.Fragment) -> Item:
    return orjson.loads(orjson.dumps(item)) if isinstance(item, orjson.Fragment) else item


def _stored_state(stored: StoredItem | None) -> str:
    return _state(stored.decode() if stored else None)


def _state(item: Item | None) -> str:
    """The same in whatever order its attributes and the members of its sets are."""
    if item is None:
        return ABSENT
    encoded = orjson.dumps(item, option=orjson.OPT_SORT_KEYS)
    if b'S":[' in encoded:
        encoded = orjson.dumps(_with_sorted_sets({"M": item})["M"], option=orjson.OPT_SORT_KEYS)
    return digest_of(encoded)


def _with_sorted_sets(value: Value) -> Value:
    ((kind, content),) = value.items()
    if kind == "M":
        return {kind: {name: _with_sorted_sets(member) for name, member in content.items()}}
    if kind == "L":
        return {kind: [_with_sorted_sets(member) for member in content]}
    return {kind: sorted(content)} if kind in ("SS", "NS", "BS") else value
