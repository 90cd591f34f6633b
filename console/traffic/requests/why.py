"""One sentence on why a request failed, was throttled or slow, or read something old.

It says "because" only of what is known to be the cause. A fault that was merely in force comes after "while".
"""

from collections.abc import Iterable, Sequence

from console.traffic.model.causes import Cause, Limit
from console.traffic.model.patterns import Part
from console.traffic.model.records import Record
from console.traffic.requests.faults import Met, is_slow
from storeengine.capacity import limits
from storeengine.items.types import Item

_THROTTLES = (
    *("ThrottlingException", "ProvisionedThroughputExceededException", "RequestLimitExceeded"),
    *("LimitExceededException", "RequestThrottled"),
)
_FAULTS_BY_CODE = {
    **dict.fromkeys(_THROTTLES, ("throttle", "unprocessed")),
    "TransactionConflictException": ("conflict",),
    "InternalServerError": ("error", "error-after-write", "unprocessed"),
    "ServiceUnavailable": ("outage",),
}
_LIMITS = {
    limits.Cause.PROVISIONED: "{place} had used up its provisioned {units}",
    limits.Cause.MAX_ON_DEMAND: "{place} had reached its on-demand maximum of {units}",
    limits.Cause.SCALING: "{place} had so far scaled only to {units}",
    limits.Cause.QUOTA: "{place} had reached the quota of {units}",
    limits.Cause.HOT_KEY: "the hot key {key} of {place} had used up the {units} that one key may take",
    limits.Cause.BACKLOG: "{place} was too far behind its table to take more writes",
}
_MAX_NAMED = 3
_MAX_KEY_CHARACTERS = 80


def why(record: Record, parts: Sequence[Part], faults: Sequence[Met]) -> str:
    if record.undone:
        words = _of_parts(record, faults)
    elif record.cause:
        words = _of_failure(record, record.cause, faults)
    else:
        words = _of_success(record, parts, faults)
    if standing := [f"the {fault.description}" for fault in faults if not fault.hit]:
        words += f", while {_listed(standing)} {'was' if len(standing) == 1 else 'were'} in force"
    return f"{words}."


def reason(cause: Cause, faults: Sequence[Met]) -> str:
    """Words that can follow "because"."""
    if cause.limits:
        return _listed(map(limit_in_words, cause.limits))
    if fault := _fault_behind(cause, faults):
        return f"the {fault.description} hit it"
    match cause.code:
        case "ConditionalCheckFailedException" if cause.condition:
            return f"the item did not meet the condition {cause.condition}"
        case "DuplicateItemException":
            return "an item with that key was there already"
        case "TransactionConflictException":
            return "a transaction that was under way held the item"
        case "ResourceNotFoundException" if cause.missing_table:
            return f"there was no active table named {cause.missing_table}"
        case "":
            return "the reply had no room for more items"
    return f"of {cause.code} (“{cause.message.rstrip('.')}”)"


def limit_in_words(limit: Limit) -> str:
    place = f"index {limit.index} of table {limit.table}" if limit.index else f"table {limit.table}"
    units = f"{limit.units or 0:,.0f} {limit.direction} unit{'s' * (limit.units != 1)} a second"
    return _LIMITS[limit.cause].format(place=place, units=units, key=_key_in_words(limit.hot_key or {}))


def _of_failure(record: Record, cause: Cause, faults: Sequence[Met]) -> str:
    fault = _fault_behind(cause, faults)
    if fault and fault.kind == "error-after-write":
        return f"It was carried out, but the {fault.description} replaced its reply with an error"
    is_throttled = cause.limits or (fault and cause.code in _THROTTLES)
    return f"It {'was throttled' if is_throttled else 'failed'} because {reason(cause, faults)}"


def _of_parts(record: Record, faults: Sequence[Met]) -> str:
    if record.cause and _fault_behind(record.cause, faults) and record.status >= 500:
        return _of_failure(record, record.cause, faults)
    clauses = []
    for cause in record.undone[:_MAX_NAMED]:
        (place, key_place), *others = cause.parts
        subject = f"{len(cause.parts)} parts" if others else f"part {place + 1}"
        if not others and key_place is not None and key_place < len(record.keys):
            subject += f" ({_key_in_words(record.keys[key_place][1])})"
        clauses.append(f"{subject} failed because {reason(cause, faults)}")
    if rest := sum(len(cause.parts) for cause in record.undone[_MAX_NAMED:]):
        clauses.append(f"{rest} more failed")
    if record.error == "TransactionCanceledException":
        return f"The transaction was cancelled: {_listed(clauses)}"
    return f"The batch was not {'done' if record.error else 'done in full'}: {_listed(clauses)}"


def _of_success(record: Record, parts: Sequence[Part], faults: Sequence[Met]) -> str:
    words = f"It succeeded at attempt {record.attempt}" if record.attempt > 1 else "It succeeded"
    hits = [fault for fault in faults if fault.hit]
    if stale := next((fault for fault in hits if fault.kind == "stale-read"), None):
        words = f"It was answered as before a write, because the {stale.description} hit it"
        hits.remove(stale)
    elif record.replicas:
        words = _of_read(record, parts)
    if is_slow(record):
        words += f"; it took {_duration(record.seconds)}"
    if hits:
        words += f", and {_listed(f'the {fault.description}' for fault in hits)} hit it"
    return words


def _of_read(record: Record, parts: Sequence[Part]) -> str:
    served = _replicas_in_words(record)
    node, role, behind = max(record.replicas, key=lambda replica: replica[2])
    entries = f"{behind:,} committed log {'entry' if behind == 1 else 'entries'} of its range"
    age = _duration(record.stale_s or record.unfed_s)
    if record.stale_s:
        words = f"It read the data as it was {age} earlier, because its sandbox has stale reads on"
        return f"{words}, and so missed at least {entries}" if behind else words
    if behind:
        return f"It may have read old data, because {role} {node}, which served it, lacked at least {entries}"
    index = next((part.index for part in parts if part.index and not part.consistent), "")
    if record.unfed_s:
        unseen = f"a write made {age} earlier had not been seen to reach index {index}"
        return f"It may have read old data, because {unseen}"
    if record.quorums:
        return _of_quorum(record, served, *record.quorums)
    if record.operation == "TransactGetItems" or (parts and all(part.consistent for part in parts)):
        return f"It read the latest data, from {served}"
    if index:
        return f"It read index {index} from {served}, and an index can be behind its table"
    return f"It was an eventually consistent read from {served}, and is not known to have missed a write"


def _replicas_in_words(record: Record) -> str:
    if len(record.replicas) > _MAX_NAMED:
        roles = sorted({f"{role}s" for _, role, _ in record.replicas})
        return f"{_listed(roles)} on {len({node for node, _, _ in record.replicas})} nodes"
    return _listed(f"{role} {node}" for node, role, _ in sorted(record.replicas))


def _of_quorum(record: Record, served: str, n: int, r: int, w: int) -> str:
    if any(role == "stand-in" for _, role, _ in record.replicas):
        return f"It may have read old data, because it heard {served}, and a stand-in lacks earlier writes"
    nodes = _listed(sorted({node for node, _, _ in record.replicas}))
    words = f"It read a leaderless table from {nodes}"
    if r + w <= n:
        return f"{words}, and may have missed a write, because R + W ({r} + {w}) is not above N ({n})"
    return f"{words}, where a read waits for {r} of {n} copies and a write for {w}"


def _fault_behind(cause: Cause, faults: Sequence[Met]) -> Met | None:
    kinds = () if cause.limits else _FAULTS_BY_CODE.get(cause.code, ())
    return next((fault for kind in kinds for fault in faults if fault.hit and fault.kind == kind), None)


def _key_in_words(key: Item) -> str:
    texts = ((name, str(text)) for name, value in key.items() for text in value.values())
    return ", ".join(
        f"{name} = {text[:_MAX_KEY_CHARACTERS]}{'…' * (len(text) > _MAX_KEY_CHARACTERS)}"
        for name, text in texts
    )


def _duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


def _listed(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last
