"""Why a queue refuses a request. Each error carries the name that SQS gives it."""

from storeengine.errors import LimitExceededError, ResourceInUseError, ResourceNotFoundError, ValidationError


class QueueNotFoundError(ResourceNotFoundError):
    code = "QueueDoesNotExist"

    def __init__(self, name: str) -> None:
        super().__init__(f"The specified queue does not exist: {name}.")


class QueueExistsError(ResourceInUseError):
    code = "QueueNameExists"


class InvalidParameterError(ValidationError):
    code = "InvalidParameterValue"


class MissingParameterError(ValidationError):
    code = "MissingParameter"


class NoSuchResourceError(ResourceNotFoundError):
    """The operations of move tasks name a missing queue or task so."""

    code = "ResourceNotFoundException"


class InvalidSettingError(ValidationError):
    code = "InvalidAttributeValue"


class InvalidContentsError(ValidationError):
    code = "InvalidMessageContents"


class InvalidReceiptError(ValidationError):
    code = "ReceiptHandleIsInvalid"


class NotInFlightError(ValidationError):
    code = "MessageNotInflight"


class OverLimitError(LimitExceededError):
    code = "OverLimit"
