"""A global index by colour ends up as its table implies, and never shows a row that nobody wrote.

Actions: write ({"version", "colour"}, where no colour keeps the item out of the index) and delete; peek,
whose key is a colour and whose result is its rows as [key, version]; and the final compare, whose result
has the `table` (key: {"version", "colour"}) and the caught-up `index` (colour: rows).
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from console.lab.checkers.result import Findings
from console.lab.checkers.timing import Overwrites, by_key, could_show, final_read
from console.lab.history import Operation


def check_index(operations: Sequence[Operation], findings: Findings) -> None:
    writes = {one.value["version"]: one for one in operations if one.action == "write"}
    histories = by_key(one for one in operations if one.is_write)
    overwrites = {key: Overwrites(calls, _version) for key, calls in findings.in_time(histories.items())}

    def check_row(read: Operation, key: str, version: int, colour: str | None) -> bool:
        write = writes.get(version)
        if write and could_show(read, write) and (write.key, write.value["colour"]) == (key, colour):
            return True
        message = (
            f"{key} was shown at version {version} in {colour or 'no colour'}, which nobody had written."
        )
        findings.violation("phantom", message, read, *filter(None, [write]))
        return False

    for one in findings.in_time(operations):
        if one.action == "peek" and one.is_ok:
            rows = [(key, version) for key, version in one.result if check_row(one, key, version, one.key)]
            findings.eventual_read(is_stale=any(overwrites[key].is_stale(one, seen) for key, seen in rows))
    if (final := final_read(operations)) is None:
        findings.doubt("The index had not caught up, or could not be read, at the end.")
        return
    table = final.result["table"]
    for key, item in table.items():
        check_row(final, key, item["version"], item["colour"])
    for key, later in findings.in_time(overwrites.items()):
        version = table.get(key, {}).get("version")
        for write in later.missed(final, version):
            findings.lose(write, final, *filter(None, [writes.get(version)]))
    _compare(final, writes, findings)


def _compare(final: Operation, writes: Mapping[int, Operation], findings: Findings) -> None:
    table, index = final.result["table"], final.result["index"]
    implied = Counter((item["colour"], key, item["version"]) for key, item in table.items() if item["colour"])
    held = Counter((colour, key, version) for colour, rows in index.items() for key, version in rows)
    for kind, verb, rows in (
        ("missing-row", "lacks", implied - held),
        ("extra-row", "keeps", held - implied),
    ):
        for colour, key, version in rows:
            message = f"The index {verb} {key} at version {version} in {colour}, unlike its table."
            findings.violation(kind, message, final, *filter(None, [writes.get(version)]))


def _version(write: Operation) -> Any:
    return write.value and write.value["version"]
