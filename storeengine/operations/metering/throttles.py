"""A shortage of capacity, as DynamoDB's error for it."""

from collections.abc import Sequence

from storeengine.capacity.lanes import Shortage
from storeengine.capacity.limits import Cause, Direction
from storeengine.errors import ProvisionExceededError, QuotaExceededError, ThrottledError
from storeengine.operations.requests.arns import index_arn
from storeengine.operations.requests.parameters import table_arn

_REASON_ENDINGS = {
    Cause.PROVISIONED: "ProvisionedThroughputExceeded",
    Cause.MAX_ON_DEMAND: "MaxOnDemandThroughputExceeded",
    Cause.QUOTA: "AccountLimitExceeded",
    Cause.SCALING: "KeyRangeThroughputExceeded",
    Cause.HOT_KEY: "KeyRangeThroughputExceeded",
    Cause.BACKLOG: "KeyRangeThroughputExceeded",
}
_ERRORS = {Cause.PROVISIONED: ProvisionExceededError, Cause.QUOTA: QuotaExceededError}

_TABLE_PROVISION = (
    "The level of configured provisioned throughput for the table was exceeded. "
    "Consider increasing your provisioning level with the UpdateTable API."
)
_INDEX_PROVISION = (
    "The level of configured provisioned throughput for one or more global secondary indexes of the table "
    "was exceeded. Consider increasing your provisioning level for the under-provisioned global secondary "
    "indexes with the UpdateTable API."
)
_TABLE_CAPACITY = (
    "Throughput exceeds the current capacity of your table or index. DynamoDB is automatically scaling your "
    "table or index so please try again shortly. If exceptions persist, check if you have a hot key: "
    "https://docs.aws.amazon.com/amazondynamodb/latest/developerguide/bp-partition-key-design.html"
)
_INDEX_CAPACITY = (
    "Throughput exceeds the current capacity for one or more global secondary indexes. "
    "DynamoDB is automatically scaling your index so please try again shortly."
)
_MAX_ON_DEMAND = "Throughput exceeds the maximum OnDemandThroughput configured on table or index"
_QUOTA = (
    "Throughput exceeds the current throughput limit for your account. "
    "Please contact AWS Support at https://aws.amazon.com/support to request a limit increase"
)


def reason_name(cause: Cause, direction: Direction, *, of_index: bool) -> str:
    return f"{'Index' if of_index else 'Table'}{direction.title()}{_REASON_ENDINGS[cause]}"


def throttled(region: str, shortages: Sequence[Shortage]) -> ThrottledError:
    """The first shortage decides the type and the message. Every one is among the reasons."""
    error = _ERRORS.get(shortages[0].cause, ThrottledError)
    reasons = [_reason(region, shortage) for shortage in shortages]
    return error(_message(shortages[0]), **{error.reasons_member: reasons})


def _reason(region: str, shortage: Shortage) -> dict[str, str]:
    table, index = shortage.lane.table, shortage.lane.index
    return {
        "reason": reason_name(shortage.cause, shortage.lane.id.direction, of_index=index is not None),
        "resource": index_arn(region, table.name, index.name) if index else table_arn(region, table.name),
    }


def _message(shortage: Shortage) -> str:
    match shortage.cause:
        case Cause.PROVISIONED:
            return _INDEX_PROVISION if shortage.lane.index else _TABLE_PROVISION
        case Cause.MAX_ON_DEMAND:
            return _MAX_ON_DEMAND
        case Cause.QUOTA:
            return _QUOTA
        case _:
            return _INDEX_CAPACITY if shortage.lane.index else _TABLE_CAPACITY
