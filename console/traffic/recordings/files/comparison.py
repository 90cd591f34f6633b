"""What came, went or changed between two recordings, and whether the newer one is worse."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from console.traffic.model.patterns import BATCHES
from console.traffic.recordings.files.format import Entry, RecordingFile
from storeengine.capacity.figures import figure

DEFAULT_TOLERANCE_PERCENT = 10
MAX_TOLERANCE_PERCENT = 1_000_000

_OF_MANY_ITEMS = BATCHES | {"Query", "Scan", "ExecuteStatement"}


@dataclass(slots=True)
class Change:
    kind: Literal["came", "went", "changed"]
    old: Entry | None
    new: Entry | None
    faults: list[str] = field(default_factory=list)
    """Why it makes the newer recording worse. These sentences hold no text from the files."""

    @property
    def entry(self) -> Entry:
        entry = self.new or self.old
        assert entry is not None
        return entry


@dataclass(frozen=True, slots=True)
class Comparison:
    old: RecordingFile
    new: RecordingFile
    tolerance_percent: float
    changes: list[Change]
    """Those with faults come first."""
    faults: list[str]
    """Of the run as a whole."""

    @property
    def is_worse(self) -> bool:
        return bool(self.faults) or any(change.faults for change in self.changes)


def compare(
    old: RecordingFile,
    new: RecordingFile,
    tolerance_percent: float = DEFAULT_TOLERANCE_PERCENT,
    *,
    per_call: bool = False,
) -> Comparison:
    """With `per_call`, units that grew only because there are more calls are no fault."""
    before, after = ({entry.pattern: entry for entry in file.patterns} for file in (old, new))
    came = [Change("came", None, entry) for pattern, entry in after.items() if pattern not in before]
    went = [Change("went", entry, None) for pattern, entry in before.items() if pattern not in after]
    changed = [
        Change("changed", before[pattern], entry, list(_dearer(before[pattern], entry, tolerance_percent)))
        for pattern, entry in after.items()
        if before.get(pattern, entry) != entry
    ]
    _blame_scans(came, went)
    _blame_replacements(came, went, tolerance_percent)
    faults = [
        f"The run's {direction} units grew {_growth(earlier, later)}."
        for direction, earlier, later in zip(("read", "write"), totals(old), totals(new), strict=True)
        if not per_call and _grew(earlier, later, tolerance_percent)
    ]
    changes = sorted([*came, *changed, *went], key=lambda one: (not one.faults, one.kind, one.entry.pattern))
    return Comparison(old, new, tolerance_percent, changes, faults)


def totals(file: RecordingFile) -> tuple[float, float]:
    """The read units and the write units."""
    return sum(entry.reads for entry in file.patterns), sum(entry.writes for entry in file.patterns)


def _dearer(old: Entry, new: Entry, tolerance: float) -> Iterator[str]:
    if not (old.calls and new.calls):
        return
    for direction, before, after in (("read", old.reads, new.reads), ("write", old.writes, new.writes)):
        # Fewer and fuller pages or batches cost more each, and no more in all.
        if new.operation in _OF_MANY_ITEMS and not _grew(before, after, tolerance):
            continue
        if _grew(before / old.calls, after / new.calls, tolerance):
            yield f"Its {direction} units a call grew {_growth(before / old.calls, after / new.calls)}."


def _blame_scans(came: Sequence[Change], went: Sequence[Change]) -> None:
    """A Scan that only has another filter or projection is not new."""
    gone = Counter(source for change in went for source in change.entry.scans)
    for change in came:
        if any(not gone[source] for source in change.entry.scans):
            change.faults.append("It is a new Scan.")
        else:
            gone.subtract(change.entry.scans)


def _blame_replacements(came: Sequence[Change], went: Sequence[Change], tolerance: float) -> None:
    """Reads that came are taken to replace the reads that went from the same tables, and so are writes."""
    groups: defaultdict[object, tuple[list[Change], list[Change]]] = defaultdict(lambda: ([], []))
    for change in (*went, *came):
        if (entry := change.entry).calls and entry.reads + entry.writes:
            groups[*entry.pattern.tables, entry.writes > 0][change.kind == "came"].append(change)
    for gone, added in groups.values():
        before, after = _units(gone), _units(added)
        if not (gone and _grew(before, after, tolerance)):
            continue
        each_before = before / sum(change.entry.calls or 0 for change in gone)
        for change in added:
            each = _units([change]) / (change.entry.calls or 1)
            if _grew(each_before, each, tolerance):
                change.faults.append(
                    f"It replaces a cheaper pattern: the units a call grew {_growth(each_before, each)}."
                )


def _units(changes: Sequence[Change]) -> float:
    return sum(change.entry.reads + change.entry.writes for change in changes)


def _grew(before: float, after: float, tolerance_percent: float) -> bool:
    """Rounding keeps growth of exactly the tolerance within it."""
    return round(after - before * (1 + tolerance_percent / 100), 9) > 0


def _growth(before: float, after: float) -> str:
    share = f" (+{figure(round((after / before - 1) * 100, 1))}%)" if before >= 1e-9 else ""
    return f"from {figure(before)} to {figure(after)}{share}"
