"""Running one item request with a trace, and putting the trace into words and milliseconds."""

from collections.abc import Callable

from console.cluster import runtime
from storeengine.errors import RequestError
from storeengine.items.types import Document
from storeengine.leader.coordinator import REQUEST_TIMEOUT_S
from storeengine.nodes import calls, tracing, versioned_calls
from storeengine.nodes.records import ReplicaState
from storeengine.ring.members import node_name

# Where the name of the node's function is not the word that users know.
_KINDS = {"accept": "shipment", "fetch_rows": "read", "issue": "issue_dot", "absorb": "replica_write"}


def trace_request(request: Callable[[], Document]) -> Document:
    """A request that fails at the nodes has a trace worth seeing. One that never got there just raises."""
    reply = error = None
    # The engine's loop runs the request in a copy of this thread's context, trace included.
    with tracing.traced() as trace:
        try:
            reply = request()
        except RequestError as refusal:
            if not trace.calls and refusal.status < 500:
                raise
            error = {"code": refusal.code, "detail": refusal.message}
    answered_s = trace.elapsed_s
    runtime.run(lambda _: trace.await_stragglers(REQUEST_TIMEOUT_S))
    return {
        "reply": reply,
        "error": error,
        "answered_ms": _ms(answered_s),
        "calls": [_call(call) for call in trace.calls],
        "quorums": [_quorum(quorum) for quorum in trace.quorums],
        "omitted_calls": trace.omitted_calls,
    }


def _call(traced: tracing.TracedCall) -> Document:
    state = getattr(traced.reply, "state", None)
    return {
        "zone": traced.zone,
        "node": node_name(traced.node),
        "kind": _kind(traced.call),
        "purpose": traced.purpose,
        "sent_ms": _ms(traced.sent_s),
        "ended_ms": None if traced.ended_s is None else _ms(traced.ended_s),
        "outcome": traced.outcome,
        "detail": _log_of(state) if isinstance(state, ReplicaState) else traced.detail,
    }


def _quorum(quorum: tracing.Quorum) -> Document:
    return {"at_ms": _ms(quorum.at_s), "nodes": [node_name(member) for member in quorum.nodes]}


def _kind(call: calls.Call[object]) -> str:
    if isinstance(call, calls.Read) and not call.spans:
        return "confirm"
    if isinstance(call, versioned_calls.Fetch) and call.span.low == call.span.high:
        return "find_issuer"
    return _KINDS.get(call.function, call.function)


def _log_of(state: ReplicaState) -> str:
    return f"log ends at {state.last.epoch}:{state.last.position}"


def _ms(seconds: float) -> float:
    return round(1000 * seconds, 3)
