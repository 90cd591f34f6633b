"""TagResource, UntagResource and ListTagsOfResource. Tags that start with `ringside:` are settings."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import replace

from storeengine import regions
from storeengine.errors import AccessDeniedError, ResourceNotFoundError, ValidationError
from storeengine.items.schema import THROTTLING_MODES, THROTTLING_TAG, Table, TableDefinition
from storeengine.items.types import Document
from storeengine.operations.context import Context
from storeengine.operations.operation import Operation, PlainOperation
from storeengine.operations.requests.parameters import NAME, invalid
from storeengine.operations.requests.shapes import ListOf, Structure, Text, quote
from storeengine.operations.tables.lookup import change_table
from storeengine.operations.tables.replication import (
    MEMBER_OF_TAG,
    defaults_of,
    requested_settings,
    with_replication,
)

MAX_TAGS = 50
MAX_TAGS_BYTES = 10 * 1024

# Far past MAX_TAGS, which has a message of its own. It only bounds the work of refusing.
_MAX_LISTED_TAGS = 1000
_QUOTED_CHARACTERS = 1024
_PUNCTUATION = "+-=._:/@"
_TABLE_ARN = re.compile(r"arn:aws[a-z-]*:dynamodb:[a-z0-9-]+:[0-9]{12}:table/([^/]+)(/.+)?")
_LENGTHS = {"Key": range(1, 129), "Value": range(257)}
_TOO_MANY = "Number of Tags exceed the current limit for the provided ResourceArn"

_RESOURCE = {"ResourceArn": Text(1, 1283, required=True)}

TAGS = ListOf(Structure({"Key": Text(), "Value": Text()}), max_length=_MAX_LISTED_TAGS)

_TAG = Structure({**_RESOURCE, "Tags": replace(TAGS, required=True)})
_UNTAG = Structure({**_RESOURCE, "TagKeys": ListOf(Text(), max_length=_MAX_LISTED_TAGS, required=True)})
_LIST = Structure({**_RESOURCE, "NextToken": Text()})


def with_tags(
    table: TableDefinition, requested: list[Document], member: Document | None = None, *, is_new: bool = False
) -> TableDefinition:
    """`member` is the same request's `Replication`."""
    added: dict[str, str] = {}
    for tag in requested:
        key, value = _checked_key(tag.get("Key")), _checked("Value", tag.get("Value"))
        if key in added:
            raise ValidationError(f"Duplicate Tag Keys provided as input: Duplicate Tag Key found {key}")
        _check_setting(key, value)
        added[key] = value
    tags = table.tags | added
    if len(tags) > MAX_TAGS:
        raise ValidationError(_TOO_MANY)
    if (size := sum(len(f"{key}{value}".encode()) for key, value in tags.items())) > MAX_TAGS_BYTES:
        raise ValidationError(f"Tag set size {size} bytes is above max size limit of {MAX_TAGS_BYTES} bytes")
    return with_replication(replace(table, tags=tags), requested_settings(member, added), is_new=is_new)


def _checked(part: str, text: str | None) -> str:
    if (
        text is None
        or len(text) not in _LENGTHS[part]
        or not all(each in _PUNCTUATION or unicodedata.category(each)[0] in "LNZ" for each in text)
    ):
        shown = "null" if text is None else text[:_QUOTED_CHARACTERS]
        raise ValidationError(f"The Tag {part} provided is invalid, {part}: {shown}")
    return text


def _checked_key(text: str | None) -> str:
    key = _checked("Key", text)
    if key.lower().startswith("aws:"):
        raise ValidationError(f"Tag Key cannot be prefixed with aws:, Key: {key}")
    return key


def _check_setting(key: str, value: str) -> None:
    if key == THROTTLING_TAG:
        if value not in THROTTLING_MODES:
            raise invalid(f"The tag {key} must be one of [{', '.join(THROTTLING_MODES)}], not {quote(value)}")
    elif key.lower().startswith("ringside:") and key not in MEMBER_OF_TAG:
        known = ", ".join([THROTTLING_TAG, *MEMBER_OF_TAG])
        raise invalid(f"Ringside has no setting {quote(key)}. Its tags are {known}")


def _table_name(request: Document) -> str:
    reference = request["ResourceArn"]
    if not reference.startswith("arn:"):
        raise invalid(f"ARNs must start with 'arn:': {reference}")
    arn = _TABLE_ARN.fullmatch(reference)
    if arn is None or NAME.check("ResourceArn", arn[1]):
        raise ValidationError(f"Invalid TableArn: Invalid ResourceArn provided as input {reference}")
    regions.check_arn(reference)
    if arn[2] is None:
        return arn[1]
    if arn[2].startswith("/stream/"):
        raise _not_found(request)
    if arn[2].startswith("/index/"):
        raise invalid(
            "Invalid resource arn provided, only table or stream is accepted. "
            f"Provided resource arn: {reference}"
        )
    raise invalid(f"Provided Arn is not a DynamoDB resource arn: {reference}")


def _not_found(request: Document) -> ResourceNotFoundError:
    return ResourceNotFoundError(
        f"Requested resource not found: ResourceArn: {request['ResourceArn']} not found"
    )


async def _change_tags(
    context: Context, request: Document, change: Callable[[Table], TableDefinition]
) -> None:
    try:
        await change_table(context, _table_name(request), change)
    except ResourceNotFoundError:
        raise _not_found(request) from None


async def _tag_resource(context: Context, request: Document) -> Document:
    if not request["Tags"]:
        raise ValidationError("Atleast one Tag needs to be provided as Input.")
    await _change_tags(context, request, lambda table: with_tags(table.definition, request["Tags"]))
    return {}


async def _untag_resource(context: Context, request: Document) -> Document:
    if not request["TagKeys"]:
        raise ValidationError("Atleast one Tag Key needs to be provided as Input.")
    if len(request["TagKeys"]) > MAX_TAGS:
        raise ValidationError(_TOO_MANY)
    keys = [_checked_key(key) for key in request["TagKeys"]]
    await _change_tags(context, request, lambda table: _without_tags(table.definition, keys))
    return {}


def _without_tags(table: TableDefinition, keys: list[str]) -> TableDefinition:
    kept = {key: value for key, value in table.tags.items() if key not in keys}
    return with_replication(replace(table, tags=kept), defaults_of(table.tags.keys() - kept.keys()))


async def _list_tags(context: Context, request: Document) -> Document:
    """Every tag fits on the first page, and DynamoDB ignores a token that it did not give out."""
    table = await context.catalog.table(_table_name(request), fresh=True)
    if table is None:
        raise AccessDeniedError(
            f"Not authorized to perform: dynamodb:ListTagsOfResource on resource: {request['ResourceArn']} "
            "because there is no such table"
        )
    return {"Tags": [{"Key": key, "Value": value} for key, value in table.definition.tags.items()]}


OPERATIONS: dict[str, Operation] = {
    "TagResource": PlainOperation(_TAG, _tag_resource),
    "UntagResource": PlainOperation(_UNTAG, _untag_resource),
    "ListTagsOfResource": PlainOperation(_LIST, _list_tags),
}
