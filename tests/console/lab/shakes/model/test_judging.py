import pytest

from console.lab.shakes.model.baseline import Difference
from console.lab.shakes.model.happenings import Shot
from console.lab.shakes.model.judging import Judge
from console.lab.shakes.model.observing import Observed
from console.lab.shakes.model.planning import Trial
from console.lab.shakes.model.state import Ending, Run, Shake


def run(started_s, trial=0, *, spot="points", status=0, **observed):
    differences = [Difference(spot, "Shop", False, "", spot, "1", "2")] if spot else []
    seen = Observed(**{"hits": 1, **observed})
    ended = {
        "ended_s": started_s + 1,
        "ending": Ending(status, 1),
        "observed": seen,
        "differences": differences,
    }
    return Run(0, trial, started_s, 20, False, **ended)


def state(*runs, happening="lost-reply", controls=(0, 1, 2, 3, 4, 5, 6, 50)):
    shake = Shake(100, 1, trials=[Trial([Shot(happening, "UpdateItem", "0" * 16, 0)])])
    shake.runs = [*(run(at, None, spot="", hits=0) for at in controls), *runs]
    shake.controls = list(range(len(controls)))
    return Judge(shake).trials[0].state


def test_a_finding_needs_its_reruns_enough_clean_runs_and_a_later_one():
    three = run(10), run(11), run(12)
    assert state(*three) == "finding"
    assert state(*three[:2]) == "suspect"
    assert state(*three, controls=(0, 1, 50)) == "suspect"
    assert state(*three, controls=range(8)) == "suspect"


@pytest.mark.parametrize("other", [{"spot": ""}, {"spot": "elsewhere"}, {"status": 1}, {"hits": 0}])
def test_a_rerun_that_goes_otherwise_clears_it(other):
    assert state(run(10), run(11), run(12, **other)) == "unsteady"


@pytest.mark.parametrize(
    ("happening", "wanted"), [("throttle", "deferred"), ("reorder", "deferred"), ("duplicate", "suspect")]
)
def test_work_that_still_waits_in_a_queue_is_not_lost(happening, wanted):
    assert state(run(10, unsettled=1), happening=happening) == wanted
    assert state(run(10), happening=happening) == "suspect"


def test_a_run_whose_trail_is_incomplete_is_not_judged():
    assert state(run(10, is_complete=False)) == "undecided"
