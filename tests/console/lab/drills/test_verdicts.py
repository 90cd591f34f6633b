"""From measurements to recovery times, marks and verdicts."""

import pytest

from console.cluster.metrics.tally import Tally
from console.lab.drills import recovery
from console.lab.drills.elections import Elections
from console.lab.drills.objectives import Circumstances, conclude, reason_to_abort
from console.lab.drills.recovery import Election, EngineEvent
from console.lab.drills.report import blank, no_recovery
from console.lab.drills.traffic import Wait
from console.lab.drills.watching import reading_of

LIMITS = {"recovery_s": 5, "error_rate": 0.1, "p99_ms": 500}
LOSS = {"verdict": "failed", "lost": 2, "violations": [{"kind": "lost-write", "message": "Lost."}]}
TWICE = {"kind": "duplicate", "message": "7 came twice."}


def verdict(limits=LIMITS, check=None, seconds=1.0, circumstances=None, **totals):
    report = blank("x", "", seed=0, watches=False, seconds=9)
    report["checks"] = [
        {
            "workload": "sets",
            "verdict": "passed",
            "reason": "Why.",
            "lost": 0,
            "violations": [],
            **(check or {}),
        }
    ]
    report["totals"] |= {"acknowledged": 100, "error_rate": 0.1, "p99_ms": 20, **totals}
    report["totals"]["lost"] = report["checks"][0]["lost"]
    report["recovery"]["seconds"] = seconds
    conclude(report, limits, Circumstances(**(circumstances or {})))
    return report["verdict"]


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ({}, "passed"),
        ({"seconds": 5.1}, "failed"),
        ({"error_rate": 0.11}, "failed"),
        ({"p99_ms": 501}, "failed"),
        ({"circumstances": {"unhealthy": "n1 is down."}}, "failed"),
        ({"check": LOSS, "limits": {}}, "failed"),
        ({"check": LOSS, "limits": {"lost_writes": 1}}, "failed"),
        ({"check": LOSS, "limits": {"lost_writes": 2}}, "passed"),
        ({"check": LOSS | {"violations": [TWICE]}, "limits": {"lost_writes": 2}}, "failed"),
        ({"check": LOSS | {"doubt": "Out of time."}, "limits": {"lost_writes": 2}}, "unknown"),
        ({"circumstances": {"interference": "Healed."}}, "unknown"),
        ({"circumstances": {"interference": "Another crash."}, "seconds": 6}, "unknown"),
        ({"acknowledged": 99}, "unknown"),
        ({"check": {"verdict": "unknown"}}, "unknown"),
        ({"circumstances": {"is_recovered": False}}, "unknown"),
        ({"circumstances": {"interruption": "Aborted."}}, "unknown"),
        ({"circumstances": {"interruption": "Aborted."}, "error_rate": 0.9}, "unknown"),
        ({"circumstances": {"interruption": "Aborted."}, "check": LOSS}, "failed"),
        ({"circumstances": {"interruption": "Aborted."}, "seconds": 6}, "failed"),
    ],
)
def test_a_failure_outweighs_a_doubt_and_a_doubt_a_success(case, expected):
    assert verdict(**case) == expected


def test_an_abort_condition_names_what_tripped_it():
    recent = {"outage_s": 3, "error_rate": 0.75, "p99_ms": None}
    assert reason_to_abort({"outage_s": 3, "p99_ms": 1}, recent) is None
    assert reason_to_abort({"error_rate": 0.5}, recent) == "Error rate reached 75%, over the limit of 50%."


def crash(at, ended_at):
    facts = {"text": "crash of n1", "body": {"kind": "crash"}, "refusal": None, "recovery": no_recovery()}
    return {"at": at, "ended_at": ended_at, **facts}


def test_recovery_is_split_by_the_elections_that_the_fault_caused():
    elections = [
        Election(0, "n1", 4.5, 4.75),
        Election(1, "n1", 4.6, 5),
        Election(2, "n2", 4.1, 9),
        Election(0, "n1", 7, 7.5),
        Election(3, "n1", 12, 13),
    ]
    waits = [Wait(0, 3), Wait(4.2, 4.8), Wait(11, 15)]
    split = {"detection_s": 0.5, "promotion_s": 0.5}
    assert recovery.of_fault(crash(4, 10), {"n1"}, waits, elections) == {"seconds": 1, **split}
    assert recovery.of_fault(crash(4, 10), {"n1"}, [Wait(4, 6)], elections) == {"seconds": 2, **split}
    assert recovery.of_fault(crash(4, 10), {"n3"}, waits, elections) == no_recovery() | {"seconds": 0.6}


def test_marks_take_their_times_from_elections_and_not_from_late_events():
    news = [EngineEvent(5.4, "failover", "n2 took over.", ["n1", "n2"], [0])]
    marks = recovery.marks([crash(4, 10)], news, [Election(0, "n1", 4.5, 4.75)], now=9)
    assert [(mark["at"], mark["kind"]) for mark in marks] == [
        (4, "fault"),
        (4.5, "detection"),
        (4.75, "promotion"),
    ]


def test_an_election_lasts_from_its_first_attempt():
    elections = Elections(lambda: 0)
    for at, state in enumerate([(1, 1, "n1#4"), (2, 1, "n1#4"), (3, 1, "n1#4"), (3, 3, "n2"), (4, 4, "n2")]):
        elections.note([(7, *state)], at)
    assert elections.seen == [Election(7, "n1", 1, 3)]


def second(*statuses):
    tally = Tally()
    for status in statuses:
        tally.count(status, 0.01)
    return tally


def test_watching_counts_server_errors_and_silence_ends_no_outage():
    seconds = [second(200, 400), second(200, 503), second(), second(500), second(200)]
    reading = reading_of(seconds)
    assert (reading.totals["calls"], reading.totals["errors"], reading.totals["lost"]) == (6, 2, None)
    assert max(reading.waits, key=lambda wait: wait.seconds) == Wait(1, 4)
    assert (reading.recent["outage_s"], reading_of(seconds[:-1]).recent["outage_s"]) == (0, 3)


def put_off(calls):
    tally = Tally()
    for _ in range(calls):
        tally.count(400, 0.001, is_put_off=True)
    return tally


def test_a_commands_outage_lasts_only_while_nothing_is_served():
    seconds = [*[second(200, 500)] * 5, *[second(500, 500)] * 2]
    assert reading_of(seconds, any_error_is_outage=False).recent["outage_s"] == 2


SERVED = [second(*[200] * 60)] * 2


@pytest.mark.parametrize(
    ("seconds", "limits", "expected", "words"),
    [
        (SERVED * 5, LIMITS, "passed", "over 600 requests."),
        ([*SERVED, *[put_off(9)] * 21, *SERVED], {"recovery_s": 5}, "failed", "21 s"),
        ([put_off(20)] * 10, {"error_rate": 0.1}, "failed", "100%"),
        ([*SERVED * 5, put_off(9), *SERVED], LIMITS, "passed", "9 were not served"),
        ([put_off(20)] * 10, {}, "unknown", "200 calls were not served"),
        ([put_off(20)] * 10, {"p99_ms": 500}, "unknown", "200 calls were not served"),
        ([second(*[400] * 60)] * 10, LIMITS, "unknown", "0 of the 100 valid calls"),
        ([*SERVED, *[second()] * 8, *SERVED], LIMITS, "unknown", "No call was made during the crash"),
    ],
)
def test_a_watch_passes_only_on_calls_that_were_served(seconds, limits, expected, words):
    reading, report = reading_of(seconds), blank("x", "", seed=0, watches=True, seconds=len(seconds))
    report.update(series=reading.series, totals=reading.totals, faults=[crash(4, 7)])
    report["recovery"] = recovery.overall(reading.waits, [])
    conclude(report, limits, Circumstances(mistaken=reading.mistaken))
    assert report["verdict"] == expected
    assert words in report["summary"]
