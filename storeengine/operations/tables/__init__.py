"""The operations that manage tables, rather than their items."""

from storeengine.operations.tables import (
    account,
    expiry,
    insights,
    kinesis,
    lifecycle,
    policies,
    recovery,
    tags,
)

OPERATIONS = (
    lifecycle.OPERATIONS
    | tags.OPERATIONS
    | expiry.OPERATIONS
    | recovery.OPERATIONS
    | account.OPERATIONS
    | policies.OPERATIONS
    | insights.OPERATIONS
    | kinesis.OPERATIONS
)
