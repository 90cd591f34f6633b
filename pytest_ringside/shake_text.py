"""A shake's report and its findings as plain text, from the JSON that the server gives."""

import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from pytest_ringside.accepted import FILE_NAME

Json: TypeAlias = Mapping[str, Any]

_WIDTH = 100
_OUTPUT_LINES = 25
_OBSTACLE_LINES = 40
_LISTED = 8
_REQUEST_CHARACTERS = 600
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
# The frames of libraries in Python's and Node's stack traces, which would crowd out the user's own.
_LIBRARY_FRAMES = re.compile(
    r'^  File "[^"\n]*/(site|dist)-packages/.*\n(    .*\n)*'
    r"|^ +at .*(/node_modules/|\bnode:internal/).*\d\)?\n",
    re.MULTILINE,
)
# Control characters but for tabs and new lines, marks that turn text around, and halves of characters.
_STEERING = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_LEFT_OPEN = {
    "gave-up": "Gave up openly with the injected error, which is not a finding:",
    "deferred": "Left a message in its queue, or a lease to run out, which is not a finding:",
    "suspect": "Went wrong, with no time left to confirm it:",
    "unsteady": "Went wrong once, but not in the same way again:",
    "undecided": "Could not be judged:",
    "not-tried": "Not tried:",
}


def report_text(report: Json, *, link: str = "", accepted_file: str = FILE_NAME) -> str:
    """The verdict comes last, where a terminal leaves it in view."""
    new = [finding for finding in report["findings"] if not finding["is_accepted"]]
    parts = [
        finding_text(finding, title=f"Finding {number} of {len(new)}", accepted_file=accepted_file)
        for number, finding in enumerate(new, 1)
    ]
    parts += [notes_text(report, accepted_file=accepted_file), verdict_text(report, link=link)]
    return "\n\n".join(filter(None, parts))


def finding_text(finding: Json, *, title: str = "Finding", accepted_file: str = FILE_NAME) -> str:
    speaker = "check" if finding["symptom"] in ("check", "half-done") else "command"
    fix, request = finding["fix"], _cut(finding["request"], _REQUEST_CHARACTERS)
    sections = {
        "Called from": [finding["caller"]] if finding["caller"] else [],
        "The difference in the data": list(_differences(finding)),
        f"The {speaker}'s output ends": _tail(finding["output"], _OUTPUT_LINES),
        "The request": [f"{finding['operation']} {request}"] if request else [],
        "The requests around it (> marks the fault)": list(_around(finding["around"])),
        f"The usual fix{', in ' + fix['sdk'] if fix['sdk'] else ''}": [
            *_wrapped(fix["words"], _WIDTH - 4),
            *(["", *textwrap.indent(fix["code"], "  ").splitlines()] if fix["code"] else []),
        ],
        # Its own lines are not indented, as that would change a script that it quotes.
        "Repeat this run": [finding["repeat"]] if finding["repeat"] else [],
        f"To accept it, add this line to {accepted_file}": [
            f"{finding['id']}  # {_line(finding['summary'])}"
        ],
    }
    lines = [f"{title} ".ljust(_WIDTH, "-"), *_wrapped(finding["summary"], _WIDTH)]
    for heading, body in sections.items():
        if body:
            lines += ["", f"  {heading}:", *(f"    {line}" if line else "" for line in body)]
    return harmless("\n".join(lines))


def notes_text(report: Json, *, accepted_file: str = FILE_NAME) -> str:
    """What is not a new finding, briefly. It is empty if there is nothing to say."""
    accepted = [finding for finding in report["findings"] if finding["is_accepted"]]
    sections = {
        "Accepted:": [f"{finding['id']}  {finding['summary']}" for finding in accepted],
        f"Listed in {accepted_file}, but not found by this shake:": report["unused_accepted"],
        **{heading: _patterns_with(report, cell) for cell, heading in _LEFT_OPEN.items()},
        "Not tried, as only some clean runs send it:": report["irregular"],
        "Differs between clean runs, so it is never reported:": _varying(report["varying"]),
    }
    parts = ["\n".join([heading, *_listed(lines)]) for heading, lines in sections.items() if lines]
    if later := report["calls_not_tried"]:
        parts.append(f"There was no time for {_counted(later, 'fault')} on later calls of the same patterns.")
    return harmless("\n\n".join(parts))


def verdict_text(report: Json, *, link: str = "") -> str:
    lines = []
    if output := _tail(report["output"], _OBSTACLE_LINES):
        lines += ["The output ends:", *(f"  {line}".rstrip() for line in output), ""]
    lines.append(f"{'No verdict. ' if report['verdict'] == 'unknown' else ''}{report['summary']}")
    if report["rows"]:
        manner = "side by side" if report["is_side_by_side"] else "one at a time"
        lines.append(
            f"Shook {_counted(len(report['rows']), 'pattern')} in {_counted(report['runs'], 'run')}, "
            f"{manner}, in {report['seconds']:.0f} s."
        )
    return harmless("\n".join([*lines, link] if link else lines))


def harmless(text: str) -> str:
    """Data and output are anyone's text, and must not steer the terminal that shows them."""
    return _STEERING.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def _differences(finding: Json) -> Iterator[str]:
    place = None
    for one in finding["differences"]:
        if place != (place := f"{'queue ' * one['is_queue']}{one['table']}  {one['item']}".rstrip()):
            yield _line(place)
        name = f"{one['attribute']}: " if one["attribute"] else ""
        yield f"  {_line(name)}{_line(one['clean'])} in a clean run, but {_line(one['shaken'])} in this one"
    if more := finding["more_differences"]:
        yield f"and {more:,} more"


def _around(requests: Sequence[Json]) -> Iterator[str]:
    for one in requests:
        what = f"{one['pattern'].partition(' ')[0]}, sent again" if one["is_retry"] else one["pattern"]
        yield f"{'>' if one['is_hit'] else ' '} {_line(what)}"
        keys = "" if one["is_retry"] else _cut("; ".join(one["keys"]), _WIDTH)
        caller = f" ({one['caller']})" if one["caller"] and not one["is_retry"] else ""
        yield f"      {_line(keys + ': ' * bool(keys) + one['outcome'] + caller)}"


def _patterns_with(report: Json, cell: str) -> list[str]:
    order = [column["name"] for column in report["columns"]]
    found = ((row, [name for name in order if row["cells"].get(name) == cell]) for row in report["rows"])
    return [f"{_cut(row['pattern'], _WIDTH - 30)}  ({', '.join(names)})" for row, names in found if names]


def _varying(pairs: Sequence[Sequence[str]]) -> list[str]:
    tables: dict[str, list[str]] = {}
    for table, attribute in pairs:
        tables.setdefault(table, []).append(attribute or "which items it holds")
    return [_cut(f"{table}: {', '.join(names)}", 2 * _WIDTH) for table, names in tables.items()]


def _listed(lines: Sequence[str]) -> list[str]:
    shown = lines if len(lines) <= _LISTED + 1 else [*lines[:_LISTED], f"and {len(lines) - _LISTED:,} more"]
    return [f"  {_line(line)}" for line in shown]


def _tail(output: str, count: int) -> list[str]:
    """As a terminal would have left it, where a progress bar has written over its own line."""
    lines = _LIBRARY_FRAMES.sub("", _COLOURS.sub("", output)).strip("\r\n").rstrip().split("\n")[-count:]
    return [_cut(line.rstrip().rpartition("\r")[2], 4 * _WIDTH) for line in lines] if any(lines) else []


def _wrapped(text: str, width: int) -> list[str]:
    return textwrap.wrap(_line(text), width, break_long_words=False, break_on_hyphens=False)


def _line(text: str) -> str:
    return text.replace("\n", "\\n")


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 3]}..."


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
