"""A queue's settings as SQS's attributes, which are all text."""

import re
from collections.abc import Callable
from typing import Any

import orjson

from storeengine import regions, sandboxes
from storeengine.items.types import Document
from storeengine.operations.requests.shapes import quote
from storeengine.queues.definitions import (
    KEY_REUSE,
    LIMITS,
    AllowedSources,
    DeadLetterPolicy,
    Queue,
    QueueSettings,
    is_fifo,
    is_name,
)
from storeengine.queues.errors import InvalidParameterError, InvalidSettingError
from storeengine.wire.sqs.calls import Call, string_map
from storeengine.wire.sqs.errors import RefusalError

_NUMBERS = {limit.name: field for field, limit in (LIMITS | {"key_reuse_s": KEY_REUSE}).items()}
_FLAGS = {"ContentBasedDeduplication": "content_deduplication", "SqsManagedSseEnabled": "managed_encryption"}
_TEXTS = {
    "DeduplicationScope": "deduplication_scope",
    "FifoThroughputLimit": "throughput_limit",
    "KmsMasterKeyId": "kms_key",
    "Policy": "policy",
}
_OF_FIFO = ("FifoQueue", "ContentBasedDeduplication", "DeduplicationScope", "FifoThroughputLimit")
_RECORDED = ("SqsManagedSseEnabled", "KmsMasterKeyId", KEY_REUSE.name, "Policy", "FifoThroughputLimit")

NAMES = frozenset({*_NUMBERS, *_FLAGS, *_TEXTS, *_OF_FIFO, "RedrivePolicy", "RedriveAllowPolicy"})


def read_settings(call: Call, queue: str, *, is_new: bool) -> dict[str, Any]:
    """The fields of QueueSettings that the request gives."""
    given = string_map(call.request, "Attributes")
    if is_new or "FifoQueue" in given:
        _check_type(queue, _flag("FifoQueue", given.pop("FifoQueue", "")), is_new=is_new)
    changes: dict[str, Any] = {}
    for name, text in given.items():
        if name in _OF_FIFO and not is_fifo(queue):
            if text.lower() not in ("", "false"):
                raise unknown(name)
        elif name in _NUMBERS:
            changes[_NUMBERS[name]] = _integer(name, text)
        elif name in _FLAGS:
            changes[_FLAGS[name]] = _flag(name, text)
        elif name in _TEXTS:
            changes[_TEXTS[name]] = text
        elif name == "RedrivePolicy":
            changes["dead_letters"] = _read_dead_letters(text) if text else None
        elif name == "RedriveAllowPolicy":
            changes["allowed_sources"] = _read_allowed_sources(text) if text else None
        else:
            raise unknown(name)
    # One kind of encryption takes the place of the other.
    if changes.get("kms_key"):
        changes.setdefault("managed_encryption", False)
    elif changes.get("managed_encryption"):
        changes["kms_key"] = ""
    return changes


def write_settings(queue: Queue, arn: Callable[[str], str]) -> dict[str, str]:
    settings = queue.settings
    values = {name: str(getattr(settings, field)) for name, field in (_NUMBERS | _TEXTS).items()}
    values |= {name: str(getattr(settings, field)).lower() for name, field in _FLAGS.items()}
    values["FifoQueue"] = "true"
    if not settings.kms_key and settings.key_reuse_s == QueueSettings().key_reuse_s:
        del values[KEY_REUSE.name]
    if policy := settings.dead_letters:
        redrive = {"deadLetterTargetArn": arn(policy.queue), "maxReceiveCount": policy.max_receives}
        values["RedrivePolicy"] = orjson.dumps(redrive).decode()
    if allowed := settings.allowed_sources:
        sources = {"sourceQueueArns": list(map(arn, allowed.queues))} if allowed.queues else {}
        allow = {"redrivePermission": allowed.permission, **sources}
        values["RedriveAllowPolicy"] = orjson.dumps(allow).decode()
    return {name: text for name, text in values.items() if text and (queue.is_fifo or name not in _OF_FIFO)}


def recorded(queue: Queue) -> dict[str, str]:
    """Those that it was given, and that nothing acts on."""
    written = write_settings(queue, str)
    return {
        name: written[name] for name in _RECORDED if written.get(name, "") not in ("", "false", "perQueue")
    }


def queue_in(arn: object) -> str | None:
    """The name in the ARN of a queue of this account and Region."""
    match = isinstance(arn, str) and re.fullmatch(rf"arn:aws:sqs:[^:]+:{sandboxes.account()}:(.+)", arn)
    return match[1] if match and is_name(match[1]) and regions.is_named_in(match[0]) else None


def unknown(name: str) -> RefusalError:
    return RefusalError("InvalidAttributeName", f"Unknown attribute {quote(name)}.")


def _check_type(queue: str, wants_fifo: bool, *, is_new: bool) -> None:
    if wants_fifo == is_fifo(queue):
        return
    if is_new:
        raise InvalidParameterError(
            "The name of a FIFO queue must end with the .fifo suffix, and such a name needs FifoQueue=true."
        )
    if wants_fifo:
        raise unknown("FifoQueue")
    raise InvalidSettingError(
        "Invalid value for the parameter FifoQueue. Reason: Modifying queue type is not supported."
    )


def _read_dead_letters(text: str) -> DeadLetterPolicy:
    policy = _object("RedrivePolicy", text, "deadLetterTargetArn", "maxReceiveCount")
    if (target := queue_in(policy.get("deadLetterTargetArn"))) is None:
        raise InvalidSettingError(
            "The deadLetterTargetArn of RedrivePolicy must be the ARN of a queue in the same Region."
        )
    return DeadLetterPolicy(target, _integer("maxReceiveCount", policy.get("maxReceiveCount", 10)))


def _read_allowed_sources(text: str) -> AllowedSources:
    policy = _object("RedriveAllowPolicy", text, "redrivePermission", "sourceQueueArns")
    arns = policy.get("sourceQueueArns") or []
    if not isinstance(arns, list) or len(names := tuple(filter(None, map(queue_in, arns)))) < len(arns):
        raise InvalidSettingError("sourceQueueArns must list the ARNs of queues in the same Region.")
    return AllowedSources(str(policy.get("redrivePermission")), names)


def _object(name: str, text: str, *members: str) -> Document:
    try:
        found = orjson.loads(text)
    except orjson.JSONDecodeError:
        found = None
    if not isinstance(found, dict) or found.keys() - members:
        raise InvalidSettingError(f"{name} is a JSON object of {' and '.join(members)}.")
    return found


def _integer(name: str, value: Any) -> int:
    if not isinstance(value, str | int) or not re.fullmatch("-?[0-9]{1,10}", str(value)):
        raise InvalidSettingError(f"{name} must be a whole number.")
    return int(value)


def _flag(name: str, text: str) -> bool:
    if text.lower() not in ("", "true", "false"):
        raise InvalidSettingError(f"{name} must be true or false.")
    return text.lower() == "true"
