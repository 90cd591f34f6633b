"""The operations on queues themselves: their lives, attributes and tags."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from storeengine import sandboxes
from storeengine.items.types import Document
from storeengine.operations.requests.shapes import quote
from storeengine.queues.definitions import Limit, Queue, QueueSettings, is_name
from storeengine.queues.errors import InvalidParameterError, QueueNotFoundError
from storeengine.wire.sqs import attributes
from storeengine.wire.sqs.calls import Call, optional, required, string_map, strings

_PAGE = Limit("MaxResults", 1, 1000)
_COUNTS = {
    "ApproximateNumberOfMessages": "waiting",
    "ApproximateNumberOfMessagesNotVisible": "in_flight",
    "ApproximateNumberOfMessagesDelayed": "delayed",
}


async def create(call: Call) -> Document:
    name = required(call.request, "QueueName", str)
    given = attributes.read_settings(call, name, is_new=True)
    await call.queues.create(name, QueueSettings(**given), string_map(call.request, "tags"), compared=given)
    return {"QueueUrl": call.url(name)}


async def get_url(call: Call) -> Document:
    name = required(call.request, "QueueName", str)
    if optional(call.request, "QueueOwnerAWSAccountId", str) not in (None, sandboxes.account()):
        raise QueueNotFoundError(quote(name))
    return {"QueueUrl": call.url((await call.queues.find(name, fresh=True)).name)}


async def list_all(call: Call) -> Document:
    prefix = optional(call.request, "QueueNamePrefix", str) or ""
    return _page(call, "QueueUrls", [one for one in await call.queues.all() if one.name.startswith(prefix)])


async def list_sources(call: Call) -> Document:
    return {"queueUrls": [], **_page(call, "queueUrls", await call.queues.sources_of(call.queue_name))}


async def delete(call: Call) -> Document:
    await call.queues.delete_queue(call.queue_name)
    return {}


async def purge(call: Call) -> Document:
    await call.queues.purge(call.queue_name)
    return {}


async def get_attributes(call: Call) -> Document:
    names = set(strings(call.request, "AttributeNames"))
    queue = await call.queues.find(call.queue_name, fresh=True)
    values: Document = attributes.write_settings(queue, call.arn)
    values["QueueArn"] = call.arn(queue.name)
    values["CreatedTimestamp"] = int(queue.created_at)
    values["LastModifiedTimestamp"] = int(queue.modified_at)
    if unknown := names - {"All", *values, *_COUNTS, *attributes.NAMES}:
        raise attributes.unknown(min(unknown))
    if not names.isdisjoint(("All", *_COUNTS)):
        counts = await call.queues.counts(queue.name, zone=call.zone)
        values |= {name: getattr(counts, field) for name, field in _COUNTS.items()}
    shown = {name: str(value) for name, value in values.items() if "All" in names or name in names}
    return {"Attributes": shown} if shown else {}


async def set_attributes(call: Call) -> Document:
    required(call.request, "Attributes", dict)
    changes = attributes.read_settings(call, call.queue_name, is_new=False)
    await call.queues.configure(call.queue_name, lambda settings: replace(settings, **changes))
    return {}


async def list_tags(call: Call) -> Document:
    tags = (await call.queues.find(call.queue_name, fresh=True)).tags
    return {"Tags": dict(tags)} if tags else {}


async def tag(call: Call) -> Document:
    required(call.request, "Tags", dict)
    added = string_map(call.request, "Tags")
    await call.queues.retag(call.queue_name, lambda tags: {**tags, **added})
    return {}


async def untag(call: Call) -> Document:
    required(call.request, "TagKeys", list)
    keys = set(strings(call.request, "TagKeys"))

    def without(tags: Mapping[str, str]) -> Mapping[str, str]:
        return {key: value for key, value in tags.items() if key not in keys}

    await call.queues.retag(call.queue_name, without)
    return {}


def _page(call: Call, member: str, queues: Sequence[Queue]) -> Document:
    """The token is the last name of the page before. As on SQS, only MaxResults brings one."""
    size, after = optional(call.request, "MaxResults", int), optional(call.request, "NextToken", str) or ""
    if size is not None:
        _PAGE.check(size, InvalidParameterError)
    if after and not is_name(after):
        raise InvalidParameterError("NextToken is not one that a list of queues gave.")
    names = [queue.name for queue in queues if queue.name > after]
    reply: Document = {member: [call.url(name) for name in names[: size or _PAGE.high]]} if names else {}
    if size and len(names) > size:
        reply["NextToken"] = names[size - 1]
    return reply
