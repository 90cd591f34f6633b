"""What an archive holds, gathered as its parts go by. Its size does not grow with the items."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from datetime import datetime
from typing import IO, Self

from console.archive import records
from console.archive.errors import DamagedError
from console.archive.parts import (
    BackupHead,
    BackupRows,
    Changes,
    Contents,
    Head,
    Items,
    Messages,
    Part,
    QueueHead,
    Records,
    Start,
    TableHead,
    Versions,
    Withdrawal,
    read_parts,
)
from console.archive.registry import RECORDS

_NOUNS = {TableHead: ("table", "item"), QueueHead: ("queue", "message")}


class Inventory:
    def __init__(self) -> None:
        self.began_at: datetime | None = None
        self.regions: tuple[str, ...] = ()
        self.heads: dict[int, Head] = {}
        self._entries: defaultdict[int, int] = defaultdict(int)
        self._records: Counter[str] = Counter()

    @classmethod
    def of(cls, source: IO[bytes]) -> Self:
        """Read a whole archive. Raises ArchiveError unless all of it is sound."""
        inventory = cls()
        for part in read_parts(source):
            inventory.note(part)
        if inventory.began_at is None:
            raise DamagedError("it has no start")
        return inventory

    def note(self, part: Part) -> None:
        if isinstance(part, Start):
            self.began_at, self.regions = part.began_at, part.regions
        elif isinstance(part, Records):
            self._records[part.model] += len(records.decode(part))
        elif isinstance(part, Head):
            self.heads[part.id] = part
        elif isinstance(part, Withdrawal):
            self.heads.pop(part.holder, None)
        elif _fits(part, self.heads.get(part.holder)):
            self._entries[part.holder] += _count(part)
        else:
            raise DamagedError(f"it has contents that do not belong to holder {part.holder}")

    def summary(self) -> str:
        counts = Counter({"Region": len(self.regions)})
        for shape, (holder, entry) in _NOUNS.items():
            ids = [head.id for head in self.heads.values() if isinstance(head, shape)]
            counts.update({holder: len(ids), entry: sum(self._entries[one] for one in ids)})
        counts["on-demand backup"] = sum(isinstance(head, BackupHead) for head in self.heads.values())
        counts.update({kind.noun: self._records[kind.label] for kind in RECORDS.values() if kind.noun})
        return in_words(counts) or "nothing"


def in_words(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{n:,} {noun}{'' if n == 1 else 's'}" for noun, n in counts.items() if n)


def _fits(part: Contents, head: Head | None) -> bool:
    if isinstance(head, TableHead):
        if isinstance(part, Changes):
            return head.definition.recovery is not None
        return isinstance(part, Versions if head.definition.replication else Items)
    return head is not None and isinstance(part, Messages if isinstance(head, QueueHead) else BackupRows)


def _count(part: Contents) -> int:
    if isinstance(part, Changes):
        return 0
    if isinstance(part, Items):
        return len(part.items)
    if isinstance(part, Versions | BackupRows):
        return len(part.rows)
    return 0 if part.early else len(part.messages)
