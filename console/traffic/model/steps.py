"""A trail holds every request of a sandbox as a step, with what it did to the data."""

import re
from collections.abc import Iterable
from http import HTTPStatus
from typing import Any

import orjson
from msgspec import Struct

from console.traffic.model.descents import Descent, Rank, descents_of
from console.traffic.model.parts import key_of
from console.traffic.model.patterns import Pattern
from console.traffic.model.touches import Touch, digest_of, touches_of
from storeengine import regions
from storeengine.errors import TransactionCancelledError
from storeengine.expressions import tree
from storeengine.items.types import Document, Item
from storeengine.operations.metering.meter import Effect
from storeengine.operations.plans.writes import Revision, WritePlan
from storeengine.traces import Trace
from storeengine.wire.sqs.errors import code_of

_MAX_SHOWN_CHARACTERS = 4000
_MAX_AGENT_BYTES = 400
_LAST_ATTEMPT = re.compile(rb"attempt=(\d+); ?max=\1\b")


class Change(Struct, omit_defaults=True):
    table: str
    table_id: int
    """The same for all replicas of a global table."""
    key: Item
    old: Item | None = None
    new: Item | None = None
    added_to: list[str] = []
    """The attributes that an update changed by arithmetic."""
    rank: Rank | None = None
    """Only in a global table."""


class Step(Struct, omit_defaults=True):
    id: str
    at: float
    """When it was answered, in Unix time."""
    pattern: str
    """The digest of its pattern."""
    call: str
    """The same for all attempts of a call: the SDK's invocation id, or else a digest of the request."""
    is_call_guessed: bool = False
    error: str = ""
    reasons: list[str] = []
    """The codes of the parts of a batch or a transaction that were not done."""
    faults: list[str] = []
    """The kinds of the API faults that hit it."""
    keys: list[tuple[str, Item]] = []
    changes: list[Change] = []
    entries: int = 0
    """Of a batch, or the items that a page read."""
    returned: int | None = None
    has_more: bool = False
    sent: list[str] = []
    """The bodies of the messages that it stored, or their digests in a trail that keeps no values."""
    received: list[tuple[str, str]] = []
    """Each receipt handle, with the digest of its message's body."""
    deleted: list[str] = []
    request: str = ""
    agent: str = ""
    """These two are kept only of a request that a fault hit, in a trail that keeps values."""
    seconds: float = 0
    is_unserved: bool = False
    """It got a 5xx, or was put off as a whole."""
    is_last_attempt: bool = False
    """It was not served, and its SDK says that it makes no more."""
    touches: list[Touch] = []
    """A trail that keeps no values has these in place of `keys` and `changes`."""
    region: str = regions.HOME
    descents: list[Descent] = []
    is_unfed: bool = False
    """It read a global index that had yet to take an earlier write."""

    @property
    def began_at(self) -> float:
        return self.at - self.seconds


class Stretch(Struct):
    """Some of a trail, or all of it."""

    patterns: dict[str, Pattern] = {}
    steps: list[Step] = []
    is_complete: bool = True
    followed_tables: list[str] = []
    followed_queues: list[str] = []
    """Those that had a trigger at the end of a shake's run."""


def step_of(trace: Trace, at: float, pattern: str, *, keeps_values: bool) -> Step:
    call = trace.invocation.decode("latin-1") or digest_of(orjson.dumps(trace.request))
    step = Step(trace.id.decode(), at, pattern, call, is_call_guessed=not trace.invocation)
    step.seconds, step.region = round(trace.seconds, 6), regions.current()
    step.descents, step.is_unfed = list(descents_of(trace)), bool(trace.unfed_s)
    step.faults = [kind for _, kind in trace.faults]
    causes = [error for _, _, error in trace.undone]
    if trace.failure is not None:
        step.error = code_of(trace.failure)
        step.is_unserved = trace.is_put_off or trace.failure.status >= HTTPStatus.INTERNAL_SERVER_ERROR
        step.is_last_attempt = bool(_LAST_ATTEMPT.search(trace.headers.get(b"amz-sdk-request", b"")[:200]))
        if isinstance(trace.failure, TransactionCancelledError):
            causes = list(filter(None, trace.failure.causes))
    step.reasons = [code_of(error) if hasattr(error, "code") else "" for error in causes]
    if trace.faults and keeps_values:
        step.request = orjson.dumps(trace.request).decode()[:_MAX_SHOWN_CHARACTERS]
        agents = (trace.headers.get(name, b"") for name in (b"user-agent", b"x-amz-user-agent"))
        step.agent = b" ".join(agents)[:_MAX_AGENT_BYTES].decode("latin-1").strip()
    if trace.is_sqs:
        _add_messages(step, trace, keeps_values)
    elif trace.planned:
        _add_items(step, trace, keeps_values)
    if not keeps_values and (trace.is_sqs or trace.planned):
        step.touches = touches_of(trace)
    return step


def is_work(pattern: Pattern) -> bool:
    """Whether it is for items or messages, unlike the making of a table."""
    return "Message" in pattern.operation or any(part.action != "call" for part in pattern.parts)


def calls_in(steps: Iterable[Step]) -> list[list[Step]]:
    """The attempts of each call, in the order of their first."""
    calls: list[list[Step]] = []
    latest: dict[str, list[Step]] = {}
    for step in steps:
        earlier = latest.get(step.call)
        if earlier is None or (step.is_call_guessed and not earlier[-1].faults):
            calls.append(earlier := [])
            latest[step.call] = earlier
        earlier.append(step)
    return calls


def _add_items(step: Step, trace: Trace, keeps_values: bool) -> None:
    planned, reply = trace.planned.values(), trace.reply or {}
    writes = {(plan.table.id, plan.key): plan for _, plan in planned if isinstance(plan, WritePlan)}
    if keeps_values:
        step.keys = [(plan.table.name, key) for spec, plan in planned if (key := key_of(spec, plan))]
        step.changes = [
            _change(effect, writes.get((effect.table.id, effect.key)), trace)
            for effect in trace.meter.effects or ()
        ]
    step.entries = len(planned)
    if not writes and trace.failure is None:
        step.has_more = "LastEvaluatedKey" in reply or "NextToken" in reply
        if "Count" in reply or "Items" in reply:
            step.entries, step.returned = trace.meter.scanned, reply.get("Count", len(reply.get("Items", ())))
        elif trace.operation == "GetItem":
            step.returned = int("Item" in reply)


def _change(effect: Effect, plan: WritePlan | None, trace: Trace) -> Change:
    table = effect.table
    old, new = (one.decode() if one else None for one in (effect.written.old, effect.written.new))
    key = {one.name: (new or old or {})[one.name] for one in table.definition.keys.attributes}
    change = Change(table.name, table.id, key, old, new)
    if member := table.definition.membership:
        # The oldest replica may have been written before it had others.
        change.table_id = min(table.id, *(peer.table_id for peer in member.peers))
    if trace.stamped and (found := trace.stamped.get((table.id, effect.key))):
        change.rank = found[1].rank
    if plan is not None and isinstance(plan.outcome, Revision) and plan.outcome.update is not None:
        change.added_to = [one.path.attribute for one in plan.outcome.update.actions if _is_arithmetic(one)]
    return change


def _is_arithmetic(action: tree.Action) -> bool:
    if isinstance(action, tree.Add):
        return "N" in action.value
    if not (isinstance(action, tree.Set) and isinstance(action.operand, tree.Arithmetic)):
        return False
    operands = action.operand.left, action.operand.right
    return any(action.path == (one.path if isinstance(one, tree.IfNotExists) else one) for one in operands)


def _add_messages(step: Step, trace: Trace, keeps_values: bool) -> None:
    if trace.failure is not None and "error-after-write" not in step.faults:
        return
    request: Document = trace.request
    given: list[Any] = request["Entries"] if trace.operation.endswith("Batch") else [request]
    failed = {entry_id for _, entry_id, _ in trace.undone}
    done = [entry for entry in given if not failed or entry["Id"] not in failed]
    step.entries = len(given)
    if trace.operation.startswith("SendMessage"):
        bodies = (entry["MessageBody"] for place, entry in enumerate(done) if place not in trace.repeats)
        step.sent = [body if keeps_values else digest_of(body.encode()) for body in bodies]
    elif trace.operation.startswith("DeleteMessage"):
        step.deleted = [entry["ReceiptHandle"] for entry in done]
    elif trace.operation == "ReceiveMessage":
        messages = trace.reply.get("Messages", ())
        step.received = [(one["ReceiptHandle"], digest_of(one["Body"].encode())) for one in messages]
        step.returned = len(messages)
