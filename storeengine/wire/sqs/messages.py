"""Send, receive, delete and change visibility, singly and in batches."""

import re
from collections.abc import Mapping
from dataclasses import replace

from storeengine import traces
from storeengine.errors import RequestError, ValidationError
from storeengine.items.types import Document
from storeengine.queues.messages import Draft, Message
from storeengine.wire.errors import InternalError
from storeengine.wire.sqs import contents
from storeengine.wire.sqs.calls import Call, optional, required, strings, typed
from storeengine.wire.sqs.errors import RefusalError, code_of

MAX_ENTRIES = 10
MAX_BATCH_BYTES = 1 << 20

_ENTRY_ID = re.compile(r"[A-Za-z0-9_-]{1,80}")


async def send(call: Call) -> Document:
    draft = contents.read_draft(call.request, call.sender)
    return (await _store(call, [draft]))[0]


async def send_batch(call: Call) -> Document:
    entries = _entries(call)
    settings = (await call.queues.find(call.queue_name)).settings
    drafts: dict[str, Draft] = {}
    outcomes: dict[str, Document | RequestError | None] = dict.fromkeys(entries)
    size_bytes = 0
    for entry_id, entry in entries.items():
        try:
            draft = contents.read_draft(entry, call.sender)
            size_bytes += draft.content.size_bytes
            draft.check(settings)
            drafts[entry_id] = draft
        except ValidationError as error:
            outcomes[entry_id] = error
    if size_bytes > MAX_BATCH_BYTES:
        raise RefusalError("BatchRequestTooLong", f"A batch may hold {MAX_BATCH_BYTES} bytes in all.")
    for entry_id, failure in _failing(call, drafts).items():
        outcomes[entry_id] = failure
        del drafts[entry_id]
    outcomes.update(zip(drafts, await _store(call, list(drafts.values())), strict=True))
    return _batch_reply(outcomes)


async def receive(call: Call) -> Document:
    request = call.request
    system_names = {*strings(request, "AttributeNames"), *strings(request, "MessageSystemAttributeNames")}
    names = set(strings(request, "MessageAttributeNames"))
    limit = optional(request, "MaxNumberOfMessages", int)
    messages = await call.queues.receive(
        call.queue_name,
        1 if limit is None else limit,
        visibility_s=optional(request, "VisibilityTimeout", int),
        wait_s=optional(request, "WaitTimeSeconds", int),
        attempt=optional(request, "ReceiveRequestAttemptId", str),
        zone=call.zone,
    )
    return {"Messages": [_write(call, one, system_names, names) for one in messages]} if messages else {}


async def delete(call: Call) -> Document:
    receipt = required(call.request, "ReceiptHandle", str)
    return _single_reply(*await call.queues.delete(call.queue_name, [receipt], zone=call.zone))


async def delete_batch(call: Call) -> Document:
    entries = _entries(call)
    receipts = {entry_id: required(entry, "ReceiptHandle", str) for entry_id, entry in entries.items()}
    failing = _failing(call, entries)
    kept = {entry_id: receipt for entry_id, receipt in receipts.items() if entry_id not in failing}
    outcomes = await call.queues.delete(call.queue_name, list(kept.values()), zone=call.zone)
    return _batch_reply(dict(zip(kept, outcomes, strict=True)) | failing)


async def change_visibility(call: Call) -> Document:
    changes = [_change(call.request)]
    return _single_reply(*await call.queues.change_visibility(call.queue_name, changes, zone=call.zone))


async def change_visibility_batch(call: Call) -> Document:
    entries = _entries(call)
    changes = [_change(entry) for entry in entries.values()]
    outcomes = await call.queues.change_visibility(call.queue_name, changes, zone=call.zone)
    return _batch_reply(dict(zip(entries, outcomes, strict=True)))


async def _store(call: Call, drafts: list[Draft]) -> list[Document]:
    drafts = [replace(draft, mishap=call.mishap) for draft in drafts]
    replies = []
    for place, sent in enumerate(await call.queues.send(call.queue_name, drafts, zone=call.zone)):
        replies.append({"MessageId": sent.id, **contents.checksums(drafts[place].content)})
        if sent.sequence:
            replies[-1]["SequenceNumber"] = str(sent.sequence)
        if sent.is_repeat:
            traces.note_repeat(place)
    return replies


def _change(entry: Document) -> tuple[str, int]:
    return required(entry, "ReceiptHandle", str), required(entry, "VisibilityTimeout", int)


def _entries(call: Call) -> dict[str, Document]:
    given = optional(call.request, "Entries", list)
    if not given:
        raise RefusalError("EmptyBatchRequest", "A batch needs at least one entry.")
    if len(given) > MAX_ENTRIES:
        raise RefusalError("TooManyEntriesInBatchRequest", f"A batch may have {MAX_ENTRIES} entries.")
    entries = {required(typed(entry, dict, "An entry"), "Id", str): entry for entry in given}
    if not all(map(_ENTRY_ID.fullmatch, entries)):
        raise RefusalError(
            "InvalidBatchEntryId", "An Id has 1 to 80 letters, digits, hyphens or underscores."
        )
    if len(entries) < len(given):
        raise RefusalError("BatchEntryIdsNotDistinct", "Two entries of the batch have the same Id.")
    return entries


def _failing(call: Call, entries: Mapping[str, object]) -> dict[str, RequestError]:
    last = list(entries)[max(1, len(entries) - call.failing_entries) :]
    return {entry_id: InternalError("Internal server error") for entry_id in last}


def _single_reply(error: RequestError | None) -> Document:
    if error is not None:
        raise error
    return {}


def _batch_reply(outcomes: Mapping[str, Document | RequestError | None]) -> Document:
    successful, failed = [], []
    for entry_id, outcome in outcomes.items():
        if isinstance(outcome, RequestError):
            reason = {"Code": code_of(outcome), "Message": outcome.message}
            failed.append({"Id": entry_id, "SenderFault": outcome.status < 500, **reason})
        else:
            successful.append({"Id": entry_id, **(outcome or {})})
    if failed:
        traces.note_batch(outcomes, outcomes.values())
    return {"Successful": successful, "Failed": failed}


def _write(call: Call, message: Message, system_names: set[str], names: set[str]) -> Document:
    content, source = message.content, message.dead_letter_source
    reply: Document = {
        "MessageId": message.id,
        "ReceiptHandle": message.receipt,
        "Body": content.body,
        "MD5OfBody": contents.md5(content.body.encode()),
    }
    system = {
        "SenderId": content.sender or None,
        "SentTimestamp": message.sent_at_ms,
        "ApproximateReceiveCount": message.receive_count,
        "ApproximateFirstReceiveTimestamp": message.first_received_at_ms,
        "DeadLetterQueueSourceArn": source and call.arn(source),
        "MessageGroupId": content.group,
        "MessageDeduplicationId": content.deduplication_id,
        "SequenceNumber": message.sequence or None,
        contents.TRACE_HEADER: content.trace_header,
    }
    wanted = system.keys() if "All" in system_names else system_names
    if shown := {name: str(value) for name, value in system.items() if name in wanted and value is not None}:
        reply["Attributes"] = shown
    if chosen := {name: one for name, one in content.attributes.items() if _is_asked(name, names)}:
        reply["MessageAttributes"] = {name: contents.write_attribute(one) for name, one in chosen.items()}
        reply["MD5OfMessageAttributes"] = contents.attributes_md5(chosen)
    return reply


def _is_asked(name: str, names: set[str]) -> bool:
    prefixes = (f"{name[:end]}.*" for end in range(len(name) + 1))
    return not names.isdisjoint(("All", "*", name, *prefixes))
