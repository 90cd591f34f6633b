"""From what is known of a shake to its report."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import get_args

from console.lab.shakes.model.findings import finding_of, ids_of, merged
from console.lab.shakes.model.happenings import HAPPENINGS
from console.lab.shakes.model.judging import Judge
from console.lab.shakes.model.report import Cell, Column, Report, Row
from console.lab.shakes.model.state import Shake

_CELLS: tuple[Cell, ...] = get_args(Cell)
_TOLD: tuple[Cell, ...] = ("finding", "accepted", "survived", "gave-up", "deferred")


def report_of(shake: Shake, now_s: float, repeat: str) -> Report:
    """`repeat` is the command that repeats a run, with `findings.RUN` in it."""
    report = Report(
        state="ended" if shake.is_over else "shaking" if shake.targets else "learning",
        output=shake.obstacle_output,
        seconds=round(now_s, 2),
        runs=len(shake.runs) - len(shake.running),
        clean_runs=len(shake.controls),
        is_side_by_side=shake.jobs > 1,
        varying=shake.varying,
        irregular=shake.irregular,
    )
    if shake.is_repeat:
        report.summary = shake.obstacle or _of_repeat(shake)
        return report
    trials = Judge(shake).trials
    groups = merged(trials)
    report.findings = [finding_of(shake, group, repeat) for group in groups]
    accepted = {
        id(one)
        for group, found in zip(groups, report.findings, strict=True)
        if found.is_accepted
        for one in group
    }
    cells: defaultdict[str, defaultdict[str, list[Cell]]] = defaultdict(lambda: defaultdict(list))
    shown = {one.cause for one in trials if one.state in ("suspect", "finding")}
    for trial, judged in zip(shake.trials, trials, strict=True):
        cell: Cell = "accepted" if id(judged) in accepted else judged.state
        if cell == "waiting" and trial.is_extra:
            if judged.cause in shown:
                continue
            if now_s > shake.budget_s / 2:
                report.calls_not_tried += 1
                continue
        report.planned += 1
        report.done += cell not in ("waiting", "running")
        if shake.is_over and cell in ("waiting", "running"):
            cell = "not-tried"
        for shot in trial.shots:
            cells[shot.aim][HAPPENINGS[shot.happening].column or shot.happening].append(cell)
    for target in shake.targets:
        worst = {column: min(found, key=_CELLS.index) for column, found in cells[target.aim].items()}
        report.rows.append(Row(target.aim, target.operation, target.words, target.calls, worst))
    used = {column for row in report.rows for column in row.cells}
    report.columns = [Column(name, one.words) for name, one in HAPPENINGS.items() if name in used]
    if shake.is_over:
        _give_verdict(shake, report)
        if report.verdict != "unknown" and report.done == report.planned:
            report.unused_accepted = sorted(set(shake.accepted).difference(*map(ids_of, groups)))
    return report


def _give_verdict(shake: Shake, report: Report) -> None:
    cells = Counter(cell for row in report.rows for cell in row.cells.values())
    new = sum(not finding.is_accepted for finding in report.findings)
    if shake.obstacle:
        report.summary = shake.obstacle
    elif new:
        report.verdict, report.summary = "failed", f"{new} finding{'s' * (new > 1)}."
    elif cells["suspect"]:
        report.summary = "Something went wrong under a fault, but there was no time to confirm it."
    elif not any(cells[cell] for cell in _TOLD):
        is_late = cells["not-tried"] or not report.rows
        report.summary = "There was no time to try a fault." if is_late else "No fault could be judged."
    else:
        report.verdict, report.summary = "passed", "No new finding." if report.findings else "No finding."
    if cells["not-tried"] and report.verdict != "unknown":
        report.summary += f" There was no time for {cells['not-tried']} of the {cells.total()} faults."
    if report.verdict == "passed":
        report.summary = " ".join([report.summary, *_left_open(shake, cells)])


def _left_open(shake: Shake, cells: Counter[Cell]) -> Iterator[str]:
    """A pass must not seem to say more than it does."""
    if unjudged := cells["undecided"] + cells["unsteady"]:
        yield f"{unjudged} of the {cells.total()} faults could not be judged."
    if count := len(shake.irregular):
        yield f"{count} pattern{'s were' if count > 1 else ' was'} in only some clean runs, and not tried."
    if not (shake.leaves_data or any(run.ending and run.ending.check_status == 0 for run in shake.runs)):
        yield "The command leaves no data to compare, so little but its exit status was judged."


def _of_repeat(shake: Shake) -> str:
    if shake.running or not shake.runs:
        return ""
    observed, happening = shake.runs[0].observed, HAPPENINGS[shake.trials[0].shots[0].happening]
    if not observed.hits:
        return "The fault hit nothing. The command no longer sends that request, or not as often."
    return f"The fault hit {observed.subject}: {happening.words}."
