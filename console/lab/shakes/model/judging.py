"""What each trial has shown so far. A false alarm costs more than a miss, so a finding must earn its name."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Literal, TypeAlias, cast

from console.lab.shakes.model.happenings import HAPPENINGS, Shot
from console.lab.shakes.model.state import Run, Shake

Symptom: TypeAlias = Literal["data", "failed", "hung", "check", "half-done"]
Outcome: TypeAlias = Literal["survived", "gave-up", "deferred", "no-effect", "undecided"]
State: TypeAlias = Outcome | Literal["waiting", "running", "suspect", "unsteady", "finding"]
SYMPTOMS: tuple[Symptom, ...] = ("data", "failed", "hung", "check", "half-done")

SLOW_S = 8.0
"""A command that takes longer is run again less often."""
MAX_CONTROLS = 16


@dataclass(slots=True)
class Judged:
    shot: Shot
    runs: list[Run]
    """Those that count, which have all ended."""
    state: State
    is_running: bool
    symptom: Symptom | None = None
    leader: "Judged | None" = None
    """An earlier trial that showed the same mistake. Only that one is run again."""

    @property
    def cause(self) -> tuple[str, str]:
        family = "half-done" if self.symptom == "half-done" else HAPPENINGS[self.shot.happening].family
        return family, self.shot.aim

    @property
    def spots(self) -> frozenset[str]:
        """Where the data differed in every run."""
        return frozenset.intersection(*(frozenset(one.spot for one in run.differences) for run in self.runs))


class Judge:
    def __init__(self, shake: Shake) -> None:
        self._shake = shake
        controls = [shake.runs[number] for number in shake.controls]
        self._unsettled = max((run.observed.unsettled for run in controls), default=0)
        self._last_control_s = max((run.started_s for run in controls), default=0.0)
        self._least_writes_to_pass = min(
            (
                run.observed.writes
                for run in shake.runs
                if run.ending and run.ending.check_status == 0 and (run.ending.status or run.differences)
            ),
            default=None,
        )
        runs: defaultdict[int | None, list[Run]] = defaultdict(list)
        for run in shake.runs:
            runs[run.trial].append(run)
        self.trials = [self._judged(trial.shots[0], runs[place]) for place, trial in enumerate(shake.trials)]
        doubts = sum(one.state == "unsteady" for one in self.trials)
        self._wanted_controls = min((4 if shake.usual_s > SLOW_S else 8) + 2 * doubts, MAX_CONTROLS)
        self._settle_suspects()

    @property
    def suspects(self) -> list[Judged]:
        return [one for one in self.trials if one.state == "suspect" and one.leader is None]

    @property
    def missing_controls(self) -> int:
        return max(self._wanted_controls - len(self._shake.controls), 0)

    def reruns_needed(self, suspect: Judged) -> int:
        return (2 if suspect.symptom == "hung" or self._shake.usual_s > SLOW_S else 3) - len(suspect.runs)

    def is_followed_by_control(self, suspect: Judged) -> bool:
        """What goes by the clock may have been the same in all earlier clean runs, but not in a later one."""
        return self._last_control_s >= suspect.runs[0].ended_s

    def _judged(self, shot: Shot, all_runs: list[Run]) -> Judged:
        runs = [run for run in all_runs if run.ending]
        is_running = len(runs) < len(all_runs)
        # A run that failed before its fault is made again, and one that hung is given more time.
        if (runs and _is_void(runs[0])) or (
            runs[1:] and self._of(shot, runs[0]) == "hung" != self._of(shot, runs[1])
        ):
            del runs[0]
        if not runs:
            return Judged(shot, runs, "running" if is_running else "waiting", is_running)
        first = self._of(shot, runs[0])
        if first not in SYMPTOMS:
            return Judged(shot, runs, cast("Outcome", first), is_running)
        judged = Judged(shot, runs, "suspect", is_running, first)
        if any(self._of(shot, run) != first for run in runs[1:]) or (first == "data" and not judged.spots):
            judged.state = "unsteady"
        return judged

    def _of(self, shot: Shot, run: Run) -> Symptom | Outcome:
        ending, observed, happening = run.ending, run.observed, HAPPENINGS[shot.happening]
        if ending is None or not observed.hits:
            return "no-effect" if ending and ending.is_clean else "undecided"
        may_give_up = observed.was_reported or happening.may_give_up
        if ending.status is None:
            return "undecided" if may_give_up or run.is_hurried else "hung"
        if ending.status and not may_give_up:
            return "failed"
        if not (ending.status or observed.is_complete):
            return "undecided"
        if ending.is_clean and not run.differences:
            return "deferred" if observed.holds_lease else "survived"
        may_defer = may_give_up or happening.family in ("order", "page", "stale", "late")
        if ending.status or (may_defer and observed.unsettled > self._unsettled):
            if ending.check_status and self._check_held_earlier(run):
                return "half-done"
            return "gave-up" if ending.status else "deferred"
        return "data" if run.differences else "check"

    def _check_held_earlier(self, run: Run) -> bool:
        """A check that wants the work finished fails whenever a command gives up. That shows nothing."""
        return self._least_writes_to_pass is not None and self._least_writes_to_pass < run.observed.writes

    def _settle_suspects(self) -> None:
        leaders: dict[Hashable, Judged] = {}
        suspects = (one for one in self.trials if one.state == "suspect")
        for one in sorted(suspects, key=lambda one: one.runs[0].ended_s):
            leader = leaders.setdefault(one.cause, one)
            if leader is not one:
                one.leader, one.state = leader, leader.state
            elif (
                self.reruns_needed(one) <= 0
                and self.is_followed_by_control(one)
                and not self.missing_controls
            ):
                one.state = "finding"


def _is_void(run: Run) -> bool:
    return run.ending is not None and not (run.observed.hits or run.ending.is_clean)
