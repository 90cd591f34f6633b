"""The settings that both CreateTable and UpdateTable take: stream, encryption, class and protection."""

from dataclasses import replace

from storeengine.errors import ValidationError
from storeengine.items.schema import Stream, StreamView, TableDefinition
from storeengine.items.types import Document
from storeengine.operations.requests.arns import kms_key_arn
from storeengine.operations.requests.parameters import invalid
from storeengine.operations.requests.shapes import Boolean, Choice, Shape, Structure, Text

DEFAULT_KMS_KEY = "alias/aws/dynamodb"
_MILLISECOND_S = 0.001

SETTINGS: dict[str, Shape] = {
    "StreamSpecification": Structure(
        {
            "StreamEnabled": Boolean(required=True),
            "StreamViewType": Choice(("OLD_IMAGE", "KEYS_ONLY", "NEW_AND_OLD_IMAGES", "NEW_IMAGE")),
        }
    ),
    "SSESpecification": Structure(
        {"Enabled": Boolean(), "SSEType": Choice(("AES256", "KMS")), "KMSMasterKeyId": Text(max_length=2048)}
    ),
    "TableClass": Choice(("STANDARD", "STANDARD_INFREQUENT_ACCESS")),
    "DeletionProtectionEnabled": Boolean(),
}


def with_settings(table: TableDefinition, request: Document, now: float, *, is_new: bool) -> TableDefinition:
    if (stream := request.get("StreamSpecification")) is not None:
        _check_view(stream, is_new)
        view = stream.get("StreamViewType")
        table = _without_stream(table, now, is_new) if view is None else _with_stream(table, view, now)
    if (encryption := request.get("SSESpecification")) is not None:
        table = replace(table, kms_key=_kms_key(encryption))
    if (table_class := request.get("TableClass")) is not None:
        table = replace(table, table_class=table_class)
    if (is_protected := request.get("DeletionProtectionEnabled")) is not None:
        table = replace(table, deletion_protection=is_protected)
    return table


def check_encryption_changes(table: TableDefinition, request: Document, region: str) -> None:
    """DynamoDB knows the present key only by its ARN. For its id or an alias, it encrypts the table anew."""
    if (encryption := request.get("SSESpecification")) is None:
        return
    key = _kms_key(encryption)
    if table.kms_key is None:
        if encryption.get("Enabled") is False:
            raise invalid("Table is already encrypted by default")
    elif key == kms_key_arn(region, table.kms_key) and ":key/" in key:
        raise invalid(
            "Table is already encrypted with given KMSMasterKeyId. Use KMSMasterKeyId parameter if you want "
            "to change Master Key"
        )


def _check_view(stream: Document, is_new: bool) -> None:
    has_view = stream.get("StreamViewType") is not None
    if stream["StreamEnabled"] and not has_view:
        raise invalid(
            "Table is being created with a stream enabled, UpdateViewType is required"
            if is_new
            else "If stream is being enabled then UpdateViewType is required"
        )
    if not stream["StreamEnabled"] and has_view:
        raise invalid(
            "Table is being created with a stream disabled, UpdateViewType should not be specified"
            if is_new
            else "If stream is being disabled, then UpdateViewType must not be specified"
        )


def _with_stream(table: TableDefinition, view: StreamView, now: float) -> TableDefinition:
    if table.stream is not None:
        raise ValidationError(f"Table already has an enabled stream: TableName: {table.name}")
    # The millisecond is the stream's label, so it must differ from its predecessors' whatever the clock did.
    enabled_at = max([now, *(stream.enabled_at + _MILLISECOND_S for stream in table.streams)])
    stream = Stream(table.last_serial + 1, view, round(enabled_at, 3))
    return replace(table, streams=(*table.streams, stream), last_serial=stream.serial)


def _without_stream(table: TableDefinition, now: float, is_new: bool) -> TableDefinition:
    if table.stream is None and not is_new:
        raise ValidationError(f"Table has no stream to disable: TableName: {table.name}")
    streams = (replace(each, disabled_at=now) if each == table.stream else each for each in table.streams)
    return replace(table, streams=tuple(streams))


def _kms_key(specification: Document) -> str | None:
    kind = specification.get("SSEType")
    key: str | None = specification.get("KMSMasterKeyId")
    is_enabled = specification.get("Enabled")
    if is_enabled is False or (is_enabled is None and kind is None):
        if kind is not None or key:
            member = "KMSMasterKeyId" if kind is None else "SSEType"
            raise invalid(f"{member} can not be specified if Enabled is false")
        return None
    if kind == "AES256":
        raise invalid("SSEType AES256 is not supported")
    if key and kind is None:
        raise invalid("SSEType KMS is required if KMSMasterKeyId is specified")
    return key or DEFAULT_KMS_KEY
