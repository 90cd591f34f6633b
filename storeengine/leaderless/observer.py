"""What leaderless tables tell the rest of a process."""

from storeengine.items.schema import Table
from storeengine.leaderless.merging import Reading


class Observer:
    """Override what matters to you. Methods run on the event loop, so they must neither block nor raise."""

    def read(self, table: Table, version_count: int) -> None:
        """One key was read for a client, and had so many versions before merging. 0 is no item."""

    def conflict(self, table: Table, reading: Reading) -> None:
        """A read, a write or a copy met concurrent versions. `reading.discarded` has those that lose.

        The same conflict is met many times, and by many processes: tell conflicts apart by their dots.
        """

    def read_repaired(self, table: Table, zone: str, node: str, row_count: int) -> None:
        """A coordinator in `zone` brought rows of `node` up to date."""

    def hints_delivered(self, table: Table, source: str, homes: tuple[str, ...], row_count: int) -> None:
        """Rows reached all of their homes, and left `source`."""

    def synchronized(self, table: Table, source: str, target: str, row_count: int) -> None:
        """Anti-entropy changed rows of `target`."""
