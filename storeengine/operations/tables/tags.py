"""TagResource, UntagResource and ListTagsOfResource. Tags that start with `ringside:` are settings."""

import re
import unicodedata
from dataclasses import replace

from storeengine import regions
from storeengine.errors import AccessDeniedError, ValidationError
from storeengine.items.schema import THROTTLING_MODES, THROTTLING_TAG, TableDefinition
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
_PUNCTUATION = "+-=._:/@"
_TABLE_ARN = re.compile(r"arn:aws[a-z-]*:dynamodb:[a-z0-9-]+:[0-9]{12}:table/([^/]+)")

_KEY = Text(1, 128, required=True)
_RESOURCE = {"ResourceArn": Text(1, 1283, required=True)}

TAGS = ListOf(Structure({"Key": _KEY, "Value": Text(0, 256, required=True)}), max_length=_MAX_LISTED_TAGS)

_TAG = Structure({**_RESOURCE, "Tags": replace(TAGS, required=True)})
_UNTAG = Structure({**_RESOURCE, "TagKeys": ListOf(_KEY, max_length=_MAX_LISTED_TAGS, required=True)})
_LIST = Structure({**_RESOURCE, "NextToken": Text()})


def with_tags(
    table: TableDefinition, requested: list[Document], member: Document | None = None, *, is_new: bool = False
) -> TableDefinition:
    """`member` is the same request's `Replication`."""
    added = {tag["Key"]: tag["Value"] for tag in requested}
    if len(added) != len(requested):
        raise invalid("Duplicate Tag Keys provided as input")
    tags = table.tags | added
    if len(tags) > MAX_TAGS:
        raise invalid(f"Number of Tags exceed the current limit of {MAX_TAGS} for the provided ResourceArn")
    if sum(len(f"{key}{value}".encode()) for key, value in tags.items()) > MAX_TAGS_BYTES:
        raise invalid(f"Tag set size is above max size limit of {MAX_TAGS_BYTES} bytes")
    for key, value in added.items():
        _check_tag(key, value)
    return with_replication(replace(table, tags=tags), requested_settings(member, added), is_new=is_new)


def _check_tag(key: str, value: str) -> None:
    for part, text in (("Key", key), ("Value", value)):
        if not all(each in _PUNCTUATION or unicodedata.category(each)[0] in "LNZ" for each in text):
            raise ValidationError(f"The Tag {part} provided is invalid, {part}: {text}")
    if key.lower().startswith("aws:"):
        raise ValidationError(f"Tag Key cannot be prefixed with aws:, Key: {key}")
    if key == THROTTLING_TAG:
        if value not in THROTTLING_MODES:
            raise invalid(f"The tag {key} must be one of [{', '.join(THROTTLING_MODES)}], not {quote(value)}")
    elif key.lower().startswith("ringside:") and key not in MEMBER_OF_TAG:
        known = ", ".join([THROTTLING_TAG, *MEMBER_OF_TAG])
        raise invalid(f"Ringside has no setting {quote(key)}. Its tags are {known}")


def _table_name(request: Document) -> str:
    arn = _TABLE_ARN.fullmatch(request["ResourceArn"])
    if arn is None or NAME.check("ResourceArn", arn[1]):
        raise ValidationError(
            f"Invalid TableArn: Invalid ResourceArn provided as input {request['ResourceArn']}"
        )
    regions.check_arn(arn[0])
    return arn[1]


async def _tag_resource(context: Context, request: Document) -> Document:
    name = _table_name(request)
    if not request["Tags"]:
        raise ValidationError("Atleast one Tag needs to be provided as Input.")
    await change_table(context, name, lambda table: with_tags(table.definition, request["Tags"]))
    return {}


async def _untag_resource(context: Context, request: Document) -> Document:
    name = _table_name(request)
    if not request["TagKeys"]:
        raise ValidationError("Atleast one Tag Key needs to be provided as Input.")
    await change_table(context, name, lambda table: _without_tags(table.definition, request["TagKeys"]))
    return {}


def _without_tags(table: TableDefinition, keys: list[str]) -> TableDefinition:
    kept = {key: value for key, value in table.tags.items() if key not in keys}
    return with_replication(replace(table, tags=kept), defaults_of(table.tags.keys() - kept.keys()))


async def _list_tags(context: Context, request: Document) -> Document:
    name = _table_name(request)
    if request.get("NextToken") is not None:
        # Every tag fits on the first page, so no token is ever given out.
        raise ValidationError("Invalid NextToken")
    table = await context.catalog.table(name, fresh=True)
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
