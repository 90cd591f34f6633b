"""The operations that manage tables, rather than their items."""

from storeengine.operations.tables import account, expiry, lifecycle, recovery, tags

OPERATIONS = (
    lifecycle.OPERATIONS | tags.OPERATIONS | expiry.OPERATIONS | recovery.OPERATIONS | account.OPERATIONS
)
