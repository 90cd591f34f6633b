"""The tags of scalable targets."""

from collections.abc import Callable
from dataclasses import replace

from storeengine.errors import ValidationError
from storeengine.items.scaling import ScalingTarget
from storeengine.items.schema import Table, TableDefinition
from storeengine.items.types import Document
from storeengine.operations.context import Context
from storeengine.operations.operation import Operation, PlainOperation
from storeengine.operations.requests.shapes import Attributes, ListOf, Shape, Structure, Text, refuse
from storeengine.operations.scaling import names
from storeengine.operations.tables.lookup import change_table, current_table
from storeengine.operations.tables.scaling import with_targets
from storeengine.operations.tables.tags import MAX_TAGS

_KEY, _VALUE = Text(1, 128), Text(0, 256)
_RESOURCE: dict[str, Shape] = {"ResourceARN": Text(1, 1011, required=True)}
_TAG = Structure(_RESOURCE | {"Tags": Attributes(required=True)})
_UNTAG = Structure(_RESOURCE | {"TagKeys": ListOf(_KEY, max_length=200, required=True)})


class TooManyTagsError(ValidationError):
    code = "TooManyTagsException"


def tagged(target: ScalingTarget, added: Document) -> ScalingTarget:
    tags = target.tags | added
    if len(tags) > MAX_TAGS:
        raise TooManyTagsError(f"A scalable target has at most {MAX_TAGS} tags")
    for key, value in added.items():
        if violations := [*_KEY.check("A tag's key", key), *_VALUE.check("A tag's value", value)]:
            refuse([violation.under("tags") for violation in violations])
    return replace(target, tags=tags)


def _target(table: Table, lane_id: str, request: Document) -> ScalingTarget:
    for target in table.definition.scaling:
        if names.lane_id(target.lane) == lane_id:
            return target
    raise names.no_such_target(request["ResourceARN"])


async def _change(
    context: Context, request: Document, change: Callable[[ScalingTarget], ScalingTarget]
) -> Document:
    name, lane_id = names.parse_target_arn(request["ResourceARN"])

    def changed(table: Table) -> TableDefinition:
        return with_targets(table.definition, [change(_target(table, lane_id, request))])

    await change_table(context, name, changed)
    return {}


async def _tag(context: Context, request: Document) -> Document:
    return await _change(context, request, lambda target: tagged(target, request["Tags"]))


async def _untag(context: Context, request: Document) -> Document:
    def untagged(target: ScalingTarget) -> ScalingTarget:
        kept = {key: value for key, value in target.tags.items() if key not in request["TagKeys"]}
        return replace(target, tags=kept)

    return await _change(context, request, untagged)


async def _list(context: Context, request: Document) -> Document:
    name, lane_id = names.parse_target_arn(request["ResourceARN"])
    return {"Tags": _target(await current_table(context, name), lane_id, request).tags}


OPERATIONS: dict[str, Operation] = {
    "TagResource": PlainOperation(_TAG, _tag),
    "UntagResource": PlainOperation(_UNTAG, _untag),
    "ListTagsForResource": PlainOperation(Structure(_RESOURCE), _list),
}
