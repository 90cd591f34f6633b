"""What only a leader table can honour. Every refusal on a leaderless table is worded here."""

from enum import Enum

from storeengine.errors import ValidationError
from storeengine.expressions import Update, tree
from storeengine.items.schema import TableDefinition


class LeaderOnly(Enum):
    """A feature's name, and why it takes a leader."""

    CONDITIONS = "conditions", "no node is sure to hold the latest item, so two writers could both pass one"
    ARITHMETIC = "arithmetic", "two writers could start from the same number, and one change would be lost"
    BULK_EDITS = "bulk edits", "each of their writes has a condition, which no node can check for sure"
    TRANSACTIONS = "transactions", "no node can hold an item back from other writers"
    INDEXES = "secondary indexes", "an item may have several versions at once, and no log feeds an index"
    STREAMS = "streams", "its writes have no single order to record"
    REPLICAS = "replicas in other Regions", "no log holds its writes for sending on"

    def refuse_on(self, table: TableDefinition) -> None:
        if table.replication is not None:
            name, reason = self.value
            raise ValidationError(
                f"{table.name} is a leaderless table, which does not support {name}: {reason}. "
                "Use a leader table for that."
            )


def check_definition(table: TableDefinition) -> None:
    if table.indexes:
        LeaderOnly.INDEXES.refuse_on(table)
    if table.streams:
        LeaderOnly.STREAMS.refuse_on(table)


def check_update(table: TableDefinition, update: Update) -> None:
    for action in update.actions:
        adds_number = isinstance(action, tree.Add) and "N" in action.value
        if adds_number or (isinstance(action, tree.Set) and isinstance(action.operand, tree.Arithmetic)):
            LeaderOnly.ARITHMETIC.refuse_on(table)
