"""The errors that a caller of the engine can meet. Each carries DynamoDB's name and HTTP status for it."""

from collections.abc import Sequence
from typing import Any, ClassVar


class RequestError(Exception):
    """A request was not served. `fields` are further members of the error's JSON body."""

    code: ClassVar[str]
    status: ClassVar[int] = 400
    message_member: ClassVar[str] = "message"
    """As the service's model spells it. Some SDKs find the message under no other spelling."""

    def __init__(self, message: str, **fields: Any) -> None:
        super().__init__(message)
        self.message = message
        self.fields = fields


class ValidationError(RequestError):
    code = "ValidationException"


class KeyMismatchError(ValidationError):
    """A key attribute is missing, too long or of the wrong type. This cancels a transaction."""


class SerializationError(RequestError):
    """The body is not JSON, or a member has the wrong JSON type."""

    code = "SerializationException"


class UnknownOperationError(RequestError):
    code = "UnknownOperationException"


class ResourceNotFoundError(RequestError):
    code = "ResourceNotFoundException"


class MissingTableError(ResourceNotFoundError):
    """DynamoDB's message does not say which of a request's tables is missing."""

    def __init__(self, table: str) -> None:
        super().__init__("Requested resource not found")
        self.table = table


class GlobalTableNotFoundError(RequestError):
    code = "GlobalTableNotFoundException"


class ResourceInUseError(RequestError):
    code = "ResourceInUseException"


class LimitExceededError(RequestError):
    code = "LimitExceededException"


class ConditionFailedError(RequestError):
    code = "ConditionalCheckFailedException"


class DuplicateItemError(ConditionFailedError):
    """PartiQL's INSERT met an item with the same key."""

    code = "DuplicateItemException"


class UnavailableError(RequestError):
    """The cluster could not serve the request in time. Nothing was written, so a retry is safe."""

    code = "ServiceUnavailable"
    status = 503


def replicas_behind(range_id: int) -> UnavailableError:
    return UnavailableError(f"No replica of range {range_id} that answers is up to date.")


class NoSpaceError(UnavailableError):
    """A disk is too full to take more data."""


class OutcomeUnknownError(RequestError):
    """A write was sent and not acknowledged. It may have landed, or may still land."""

    code = "InternalServerError"
    status = 500


class StaleSchemaError(UnavailableError):
    """A node holds a newer schema of the table than the request named. Nothing was written."""


class TransactionConflictError(RequestError):
    """A transaction that is still under way holds the item."""

    code = "TransactionConflictException"

    def __init__(self) -> None:
        super().__init__("Transaction is ongoing for the item")


class ReplicatedWriteConflictError(RequestError):
    """Another Region is changing the item of a strong global table. Nothing was written."""

    code = "ReplicatedWriteConflictException"

    def __init__(self) -> None:
        super().__init__(
            "One or more items in this request are being modified by a request in another Region."
        )


class RegionCutOffError(RequestError):
    """A strong global table's Region has no majority. Nothing was written."""

    code = "InternalServerError"
    status = 500


class TransactionCancelledError(RequestError):
    """Nothing was written. `causes` has each item's error, or None for an item that was not at fault."""

    code = "TransactionCanceledException"
    message_member = "Message"

    def __init__(
        self, causes: Sequence[RequestError | None], message: str = "Transaction cancelled", **fields: Any
    ) -> None:
        super().__init__(message, **fields)
        self.causes = causes


class TransactionInProgressError(RequestError):
    code = "TransactionInProgressException"
    message_member = "Message"


class TokenMismatchError(RequestError):
    """The client token was used for another transaction."""

    code = "IdempotentParameterMismatchException"
    message_member = "Message"


class CollectionTooLargeError(RequestError):
    code = "ItemCollectionSizeLimitExceededException"


class IndexBehindError(RequestError):
    """A global index has so many entries still to take that its table accepts no more."""

    code = "ThrottlingException"

    def __init__(self, index_name: str) -> None:
        super().__init__(f"The index {index_name} is too far behind its table.")
        self.index_name = index_name


class ThrottledError(RequestError):
    """There was no capacity for the request. Nothing was read or written, so a retry is safe."""

    code = "ThrottlingException"
    reasons_member: ClassVar[str] = "throttlingReasons"
    shortages: Sequence[Any] = ()
    """The limits that it really met, which the reply names only roughly. A fault's throttle has none."""


class ProvisionExceededError(ThrottledError):
    code = "ProvisionedThroughputExceededException"
    reasons_member = "ThrottlingReasons"


class QuotaExceededError(ThrottledError):
    code = "RequestLimitExceeded"
    reasons_member = "ThrottlingReasons"


class ExpiredIteratorError(RequestError):
    code = "ExpiredIteratorException"

    def __init__(self) -> None:
        super().__init__("Iterator expired. The provided iterator exceeds the maximum age allowed.")


class TrimmedDataError(RequestError):
    code = "TrimmedDataAccessException"

    def __init__(self) -> None:
        super().__init__("The data you are trying to access has been trimmed.")


class TableNotFoundError(RequestError):
    """What the operations on backups raise in place of ResourceNotFoundError."""

    code = "TableNotFoundException"


class TableInUseError(RequestError):
    """The table of a backup or restore is being created or deleted."""

    code = "TableInUseException"


class TableAlreadyExistsError(RequestError):
    code = "TableAlreadyExistsException"


class BackupNotFoundError(RequestError):
    code = "BackupNotFoundException"


class BackupInUseError(RequestError):
    code = "BackupInUseException"


class RecoveryUnavailableError(RequestError):
    code = "PointInTimeRecoveryUnavailableException"


class ContinuousBackupsUnavailableError(RequestError):
    code = "ContinuousBackupsUnavailableException"


class InvalidRestoreTimeError(RequestError):
    code = "InvalidRestoreTimeException"


class PolicyNotFoundError(RequestError):
    code = "PolicyNotFoundException"


class ObjectNotFoundError(RequestError):
    """Application Auto Scaling has no such target or policy."""

    code = "ObjectNotFoundException"


class AccessDeniedError(RequestError):
    code = "AccessDeniedException"
