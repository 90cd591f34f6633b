"""Decides which run comes next, and takes in each that ends."""

from collections.abc import Callable, Mapping, MutableMapping
from typing import NamedTuple

from msgspec.structs import replace

from console.lab.shakes.model.baseline import Baseline
from console.lab.shakes.model.happenings import HAPPENINGS, LASTING, ONCE, Shot
from console.lab.shakes.model.judging import SLOW_S, Judge, Judged
from console.lab.shakes.model.leavings import leavings_of
from console.lab.shakes.model.observing import observe
from console.lab.shakes.model.planning import Trial, irregular, plan
from console.lab.shakes.model.state import Ending, Evidence, Run, Shake
from console.traffic.model.steps import Stretch

NO_LIMIT_S = 24 * 3600.0

_LEAST_CLEAN_LIMIT_S = 20.0
_GRACE_S = 45.0
"""How far past its budget a shake may go, to settle what it suspects."""
_PATIENT_S = 45.0
"""A queue hides a message for 30 s, and most leases last as long. A client that polls notices later."""
_LEAST_BASIS = 4
_MAX_LATE_RUNS = 8
_SPLIT_UP = -1
"""The trial of a run that went wrong under several faults, and so says nothing of any one."""
_MAX_OUTPUT_CHARACTERS = 4000


class _Wish(NamedTuple):
    trial: int | None
    limit_s: float
    is_alone: bool = False
    is_hurried: bool = False


class Conductor:
    """`baseline_of` may cache. It is given the numbers of the runs whose `evidence` to use."""

    def __init__(
        self,
        shake: Shake,
        evidence: MutableMapping[int, Evidence],
        baseline_of: Callable[[tuple[int, ...]], Baseline],
    ) -> None:
        self.shake = shake
        self._evidence = evidence
        self._baseline_of = baseline_of

    def next_run(self, now_s: float) -> Run | None:
        """None if it is over, or if a run must end first."""
        shake, running = self.shake, self.shake.running
        if shake.is_over or any(run.is_alone for run in running):
            return None
        wish = self._wish(now_s)
        if wish is None:
            shake.is_over = not running
            return None
        # One that is long overdue is asleep, and leaves the processors to others.
        working = sum(now_s - run.started_s < 3 * shake.usual_s for run in running)
        if running and (
            wish.is_alone or shake.jobs == 1 or working >= shake.jobs or len(running) >= 3 * shake.jobs
        ):
            return None
        run = Run(len(shake.runs), wish.trial, now_s, wish.limit_s, wish.is_alone, is_hurried=wish.is_hurried)
        shake.runs.append(run)
        for each in (*running, run) if running else ():
            each.has_had_company = True
        return run

    def finish(
        self, run: Run, now_s: float, ending: Ending, trail: Stretch, callers: Mapping[str, str]
    ) -> None:
        shake = self.shake
        outputs = {
            "output": "" if ending.status == 0 else ending.output[-_MAX_OUTPUT_CHARACTERS:],
            "check_output": ending.check_output[-_MAX_OUTPUT_CHARACTERS:] if ending.check_status else "",
        }
        run.ending, run.ended_s, run.observed = replace(ending, **outputs), now_s, observe(trail, callers)
        if shake.is_repeat or shake.is_over:
            return
        if run.trial is None:
            self._finish_clean(run, run.ending, trail)
            return
        trial = shake.trials[run.trial]
        is_hidden = trial.shots[0].happening in ONCE and not run.observed.was_reported
        if ending.is_clean and trail.is_complete and (is_hidden or not run.observed.hits):
            self._add_control(run, Evidence(leavings_of(trail)))
        elif len(trial.shots) > 1:
            first, *others = trial.shots
            shake.trials += [Trial([shot]) for shot in others]
            trial.shots, run.trial = [first], _SPLIT_UP
        elif not run.observed.hits and run.has_had_company:
            shake.jobs = 1
        elif ending.status is not None:
            evidence = Evidence(leavings_of(trail))
            if ending.status == 0 and self._compare(run, evidence):
                self._evidence[run.number] = evidence
            elif ending.is_clean and run.observed.was_reported:
                self._outlast(trial.shots[0])

    def _outlast(self, shot: Shot) -> None:
        """The program may have retries of its own. What does it do when those run out?"""
        lasting, trials = LASTING.get(shot.happening), self.shake.trials
        if lasting and all(
            (one.happening, one.aim) != (lasting, shot.aim) for each in trials for one in each.shots
        ):
            trials.append(Trial([replace(shot, happening=lasting)]))

    def _finish_clean(self, run: Run, ending: Ending, trail: Stretch) -> None:
        shake = self.shake
        if not ending.is_clean and run.has_had_company:
            shake.jobs = 1
        elif obstacle := _obstacle(run, ending):
            shake.is_over, shake.obstacle = True, obstacle
            shake.obstacle_output = ending.output or ending.check_output
        elif not shake.targets and sum(one.observed.met_late_index for one in shake.runs) >= _MAX_LATE_RUNS:
            shake.is_over = True
            shake.obstacle = (
                f"A global index was behind in {_MAX_LATE_RUNS} runs with no faults. "
                "Is the machine too busy, or is a fault set on the cluster?"
            )
        else:
            shake.usual_s = max(shake.usual_s, ending.seconds)
            self._add_control(run, Evidence(leavings_of(trail), None if shake.targets else trail))
        if (
            not (shake.is_over or shake.targets or shake.running)
            and len(shake.controls) >= self._first_controls
        ):
            self._plan()

    def _plan(self) -> None:
        shake = self.shake
        evidence = [self._evidence[number] for number in shake.basis]
        trails = [one.trail for one in evidence if one.trail]
        spared = {call for one in shake.runs if one.ending for call in one.ending.spared}
        shake.targets, shake.trials = plan(trails, spared)
        shake.irregular = irregular(trails)
        shake.leaves_data = any(one.leavings.items or one.leavings.messages for one in evidence)
        if shake.trials:
            return
        shake.is_over = True
        if all(step.error for step in trails[0].steps):
            shake.obstacle = (
                f"Every request of the command was refused, the first with {trails[0].steps[0].error}. "
                "Each run starts with only the tables that were loaded."
            )
        elif spared:
            shake.obstacle = "The only requests were the test's own checks."
        else:
            shake.obstacle = "The command's runs have no request in common."

    def _add_control(self, run: Run, evidence: Evidence) -> None:
        # What it left may show the very mistake that a stale read is to find, which would then pass as usual.
        if run.observed.met_late_index:
            return
        shake = self.shake
        shake.controls.append(run.number)
        if len(shake.basis) >= _LEAST_BASIS and not self._baseline.differences(evidence.leavings):
            return
        self._evidence[run.number] = evidence
        shake.basis.append(run.number)
        if len(shake.basis) > 1:
            shake.varying = self._baseline.varying
        for other in shake.runs:
            if other.differences:
                self._compare(other, self._evidence[other.number])

    def _compare(self, run: Run, evidence: Evidence) -> bool:
        family = HAPPENINGS[self.shake.trials[run.trial or 0].shots[0].happening].family
        run.differences = self._baseline.differences(
            evidence.leavings, counts_additions=family in ("resent", "redelivered", "error")
        )
        return bool(run.differences)

    @property
    def _baseline(self) -> Baseline:
        return self._baseline_of(tuple(self.shake.basis))

    @property
    def _first_controls(self) -> int:
        return 2 if self.shake.usual_s > SLOW_S and self.shake.jobs == 1 else 3

    @property
    def _hang_s(self) -> float:
        return 8 + 5 * self.shake.usual_s

    def _wish(self, now_s: float) -> _Wish | None:
        shake = self.shake
        if shake.is_repeat:
            return None if shake.runs else _Wish(0, NO_LIMIT_S)
        cleans = [run for run in shake.running if run.trial is None]
        if not shake.controls:
            return _Wish(None, max(shake.budget_s, _LEAST_CLEAN_LIMIT_S), is_alone=True)
        if not shake.targets:
            return (
                _Wish(None, self._hang_s)
                if len(shake.controls) + len(cleans) < self._first_controls
                else None
            )
        judge = Judge(shake)
        if now_s < shake.budget_s + max(_GRACE_S, 6 * shake.usual_s):
            for suspect in judge.suspects:
                if wish := self._settling(judge, suspect, cleans):
                    return wish
        return self._untried(judge, now_s)

    def _settling(self, judge: Judge, suspect: Judged, cleans: list[Run]) -> _Wish | None:
        """Clean runs come first, as one of them may clear many suspects."""
        patient_s = max(_PATIENT_S, 2 * self._hang_s)
        is_followed = judge.is_followed_by_control(suspect)
        awaits_control = not is_followed and all(run.started_s < suspect.runs[0].ended_s for run in cleans)
        if awaits_control or judge.missing_controls > len(cleans):
            return _Wish(None, patient_s)
        needed = judge.reruns_needed(suspect)
        if suspect.is_running or needed <= 0 or not is_followed:
            return None
        # Runs that share a port or a file can make each other fail.
        is_alone = needed == 1 and suspect.symptom in ("failed", "check")
        return _Wish(suspect.runs[0].trial, patient_s, is_alone)

    def _untried(self, judge: Judge, now_s: float) -> _Wish | None:
        shake = self.shake
        left_s = shake.budget_s - now_s
        shown = {one.cause for one in judge.trials if one.state in ("suspect", "finding")}
        # Those that were added on the way come before the extras too.
        for place, trial in sorted(enumerate(shake.trials), key=lambda pair: pair[1].is_extra):
            judged = judge.trials[place]
            if judged.state != "waiting" or left_s < shake.usual_s:
                continue
            if trial.is_extra and (left_s < shake.budget_s / 2 or judged.cause in shown):
                continue
            limit_s = min(self._hang_s, max(left_s, 2 + 3 * shake.usual_s))
            return _Wish(place, limit_s, is_hurried=limit_s < self._hang_s)
        return None


def _obstacle(run: Run, ending: Ending) -> str:
    when = (
        "with no faults" if run.number == 0 else "in one of its runs with no faults, though not in the first"
    )
    if ending.status is None:
        return f"The command was still running after {run.limit_s:.0f} s {when}."
    if ending.status:
        return f"The command failed with status {ending.status} {when}."
    if ending.check_status:
        return f"The check failed with status {ending.check_status} {when}."
    if not run.observed.requests:
        return "The command sent no request to its sandbox. Does it set an endpoint or a key of its own?"
    if not run.observed.is_complete:
        return "Not all of the command's requests could be kept. Shake a part of it that writes less."
    return ""
