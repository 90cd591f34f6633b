"""How SQS writes an error. SDKs take the code from a header that the older query protocol left behind."""

from storeengine.errors import RequestError, ValidationError
from storeengine.items.types import Document

_PREFIXED = (
    "BatchEntryIdsNotDistinct",
    "BatchRequestTooLong",
    "EmptyBatchRequest",
    "InvalidBatchEntryId",
    "MessageNotInflight",
    "TooManyEntriesInBatchRequest",
    "UnsupportedOperation",
)
_QUERY_CODES = {code: f"AWS.SimpleQueueService.{code}" for code in _PREFIXED} | {
    "QueueDoesNotExist": "AWS.SimpleQueueService.NonExistentQueue",
    "QueueNameExists": "QueueAlreadyExists",
}


class RefusalError(ValidationError):
    """A refusal that only the protocol makes, under SQS's name for it."""

    def __init__(self, name: str, message: str) -> None:
        super().__init__(message)
        self.name = name


def code_of(error: RequestError) -> str:
    return error.name if isinstance(error, RefusalError) else error.code


def error_body(error: RequestError) -> Document:
    return {"__type": f"com.amazonaws.sqs#{code_of(error)}", "message": error.message}


def query_header(error: RequestError) -> tuple[bytes, bytes]:
    code, side = code_of(error), "Sender" if error.status < 500 else "Receiver"
    return b"x-amzn-query-error", f"{_QUERY_CODES.get(code, code)};{side}".encode()
