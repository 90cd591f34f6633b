"""From a recording's counts to its file, leaving out all that varies between runs, and back."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from console.traffic.model.counts import Counts
from console.traffic.model.patterns import tallied
from console.traffic.model.seen import Seen, merged
from console.traffic.recordings.files.format import Entry, RecordingFile
from console.traffic.recordings.files.names import steady_name

# Beginnings of operations. The last two follow however many messages each poll happened to get.
_POLLED = (
    "Describe",
    "List",
    "GetQueue",
    "GetRecords",
    "GetShardIterator",
    "ReceiveMessage",
    "ChangeMessageVisibility",
    "DeleteMessageBatch",
)


def renamed(patterns: Iterable[Seen], wildcards: Sequence[str] = ()) -> list[Seen]:
    """With steady names. Patterns that differed only in a made-up name become one."""

    def lanes(units: Mapping[str, float]) -> dict[str, float]:
        sums: defaultdict[str, float] = defaultdict(float)
        for lane, amount in units.items():
            table, _, rest = lane.partition("/")
            sums[f"{steady_name(table, wildcards)}/{rest}"] += amount
        return dict(sums)

    def rename(seen: Seen) -> Seen:
        parts = (
            replace(
                part,
                table=part.table and steady_name(part.table, wildcards),
                queue=part.queue and steady_name(part.queue, wildcards),
            )
            for part in seen.pattern.parts
        )
        pattern, numbers = tallied(seen.pattern.operation, zip(parts, seen.counts.parts, strict=True))
        units = {name: lanes(getattr(seen.counts, name)) for name in ("units", "failed_units", "vain_units")}
        return Seen(pattern, replace(seen.counts, parts=numbers, **units), seen.members)

    return merged(map(rename, patterns))


def file_of(patterns: Iterable[Seen], wildcards: Sequence[str] = (), *, is_complete: bool) -> RecordingFile:
    entries = map(_entry, renamed(patterns, wildcards))
    return RecordingFile([entry for entry in entries if entry.calls != 0], not is_complete)


def patterns_of(file: RecordingFile) -> list[Seen]:
    return [Seen(entry.pattern, _counts(entry), {entry.pattern.digest}) for entry in file.patterns]


def _entry(seen: Seen) -> Entry:
    pattern, counts = seen.pattern, seen.counts
    if pattern.operation.startswith(_POLLED):
        return Entry(pattern.operation, pattern.parts)
    units = Counter(counts.units) + Counter(counts.failed_units) - Counter(counts.vain_units)
    # One page with a `Limit` stays one page, even if a small table ended within it.
    grows = any(
        part.action == "scan" and (counts.pages_resumed or not part.has_limit) for part in pattern.parts
    )
    return Entry(
        pattern.operation,
        pattern.parts,
        # A batch that was done in part is one call together with those that finish it.
        calls=max(counts.calls - sum(counts.vain_errors.values()) - counts.done_in_part, 1 if units else 0),
        errors=dict(sorted((Counter(counts.errors) - Counter(counts.vain_errors)).items())),
        scanned=counts.scanned - counts.vain_scanned,
        returned=counts.returned,
        whole_scans=round(counts.ends_reached, 3) if grows else 0,
        read_units=_of_direction(units, "/read"),
        write_units=_of_direction(units, "/write"),
    )


def _of_direction(units: Mapping[str, float], suffix: str) -> dict[str, float]:
    lanes = sorted(lane for lane in units if lane.endswith(suffix))
    return {lane.removesuffix(suffix).rstrip("/"): units[lane] for lane in lanes}


def _counts(entry: Entry) -> Counts:
    calls = 1 if entry.calls is None else entry.calls
    further_pages = max(calls - int(entry.whole_scans), entry.parts[0].has_limit) if entry.whole_scans else 0
    return Counts(
        calls=calls,
        parts=[calls] * len(entry.parts),
        errors=entry.errors,
        scanned=entry.scanned,
        returned=entry.returned,
        ends_reached=entry.whole_scans,
        pages_offered=int(further_pages),
        pages_resumed=int(further_pages),
        units={
            f"{lane if '/' in lane else lane + '/'}/{direction}": amount
            for direction, lanes in (("read", entry.read_units), ("write", entry.write_units))
            for lane, amount in lanes.items()
        },
    )
