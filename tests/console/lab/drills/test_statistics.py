from console.lab.drills.statistics import intervals, longest_pause, summarize
from console.lab.history import CONDITION_FAILED, CONFLICT
from tests.support.histories import call, final, history, saw

OUTAGE = history(
    call("add", at=(0, 0.25)),
    saw([], at=(1, 1.5), client=1),
    call("add", at=(1, 3), error="Timeout"),
    call("add", at=(3, 3.5), error="ServiceUnavailable"),
    call("add", at=(4, 4.5)),
    call("swap", at=(5, 5.25), error=CONDITION_FAILED),
    call("transfer", at=(6, 6.5), error=CONFLICT),
    final([], at=(7, 70)),
)


def test_false_conditions_and_conflicts_are_not_errors_and_timeouts_are_slow():
    summary = summarize(OUTAGE)
    assert (summary.calls, summary.served, summary.acknowledged, summary.conflicts) == (7, 4, 2, 1)
    assert (summary.errors, summary.indeterminate, summary.error_rate) == (2, 1, 2 / 7)
    assert (summary.p50_ms, summary.p99_ms) == (500, 2000)


def test_an_interval_without_calls_has_no_latency():
    series = intervals(OUTAGE, since_s=1, until_s=3.5)
    assert [(one.calls, one.p99_ms) for one in series] == [(1, 500), (0, None), (2, 2000)]


def test_a_pause_lasts_until_that_client_is_served():
    pause = longest_pause(OUTAGE)
    assert (pause.started_s, pause.seconds, pause.recovered) == (1, 3.5, True)
    assert not longest_pause(OUTAGE[:4]).recovered
    assert longest_pause(OUTAGE[:6], since_s=5).recovered
    assert longest_pause(OUTAGE, since_s=7) is None


def test_conflicts_do_not_end_a_pause():
    locked = history(*(call("add", at=(at, at + 0.25), error=CONFLICT) for at in range(9)))
    pause = longest_pause(locked)
    assert (pause.seconds, pause.recovered) == (8.25, False)


def test_a_conflict_is_an_error_where_no_client_could_have_caused_it():
    assert summarize(history(call("add", at=(0, 1), error=CONFLICT))).error_rate == 1
