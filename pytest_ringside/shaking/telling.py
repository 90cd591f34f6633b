"""What a test's shake came to, in its report and in the summary."""

import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import pytest

from pytest_ringside.shake_text import finding_text, harmless, notes_text

MEMBER = "ringside_shake"
"""Of a test's report, which xdist carries from a worker to the process that prints."""

_LABELS = {"excused": "not shaken", "unrepeatable": "no verdict", "broken": "no verdict"}


@dataclass(frozen=True)
class Outcome:
    kind: Literal["shaken", "repeated", "excused", "unrepeatable", "broken"]
    """It is broken if Ringside refused or did not answer."""
    words: str = ""
    report: Mapping[str, Any] = field(default_factory=dict)


def repeat_command(item: pytest.Item) -> str:
    options, words = item.config.option, [_name_of(item)]
    words += [f"--ringside-data={options.ringside_data}"] * (options.ringside_data is not None)
    words += [f"--ringside-nodes={options.ringside_nodes}"] * (options.ringside_nodes is not None)
    words += ["--ringside-attach"] * options.ringside_attach
    return f"pytest --ringside-shake-repeat={{run}} {shlex.join(words)}"


def attach(item: pytest.Item, report: pytest.TestReport, outcome: Outcome | None, accepted_file: str) -> None:
    """A new finding fails the test, and so does a cluster that could not shake it. No verdict skips it."""
    if outcome is None:
        return
    shake = outcome.report
    new = [one for one in shake.get("findings", ()) if not one["is_accepted"]]
    lines = [f"finding: {_headline(one)}" for one in new]
    if new:
        texts = (finding_text(one, accepted_file=accepted_file) for one in new)
        report.outcome, report.longrepr = "failed", "\n\n".join([_headline(new[0]), *texts])
    elif outcome.kind == "broken" and report.passed:
        report.outcome, report.longrepr = "failed", f"Ringside could not shake this test. {outcome.words}"
    if outcome.kind != "shaken":
        lines = [f"{_LABELS.get(outcome.kind, outcome.kind)}: {outcome.words}"]
    elif shake["verdict"] == "unknown":
        lines.append(f"no verdict: {shake['summary']}")
    elif shake["done"] < shake["planned"]:
        lines.append(f"out of time: {shake['done']} of {shake['planned']} faults were tried.")
    if report.passed and (outcome.kind == "unrepeatable" or shake.get("verdict") == "unknown"):
        file, line, _ = item.reportinfo()
        reason = harmless(f"Ringside's shake gave {lines[-1]}")
        report.outcome, report.longrepr = "skipped", (str(file), (line or 0) + 1, reason)
    # Another test may well find what is listed as accepted.
    if shake and (notes := notes_text({**shake, "unused_accepted": []})):
        report.sections.append(("Ringside shake", notes))
    told = {
        "name": _name_of(item),
        "lines": [harmless(line.partition("\n")[0]) for line in lines],
        "is_judged": shake.get("verdict") in ("passed", "failed"),
        "runs": shake.get("runs", 0),
        "new": len(new),
        "accepted": len(shake.get("findings", ())) - len(new),
    }
    setattr(report, MEMBER, told)


def summary(told: Sequence[Mapping[str, Any]], *, is_repeat: bool) -> Iterator[str]:
    """`told` has what was attached to each test's report."""
    for one in told:
        if one["lines"]:
            yield from (one["name"], *(f"  {line}" for line in one["lines"]))
    if not told:
        yield "Nothing was shaken, as no test that passed sent a request."
    elif not is_repeat:
        tests, runs, new, accepted = (
            sum(one[name] for one in told) for name in ("is_judged", "runs", "new", "accepted")
        )
        found = f"{_counted(new, 'finding')}{f', and {accepted} accepted' * bool(accepted)}"
        yield f"Shook {_counted(tests, 'test')} in {_counted(runs, 'run')}: {found}."
        if unjudged := len(told) - tests:
            yield f"{_counted(unjudged, 'test')} could not be judged."


def _name_of(item: pytest.Item) -> str:
    """As it is typed in the folder where pytest was started."""
    file = os.path.relpath(item.path, item.config.invocation_params.dir)
    return f"{file}::{item.nodeid.partition('::')[2]}"


def _headline(finding: Mapping[str, Any]) -> str:
    return harmless(finding["summary"] + f" ({finding['caller']})" * bool(finding["caller"]))


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
