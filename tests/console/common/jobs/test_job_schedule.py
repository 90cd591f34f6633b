import threading
import time

import pytest

from console.common.jobs.declaring import Job
from console.common.jobs.lanes import Lane
from console.common.jobs.schedule import FIRST_WITHIN_S, Schedule


@pytest.fixture
def clock(monkeypatch):
    class Clock:
        now = 1000.0

        def monotonic(self):
            return self.now

    monkeypatch.setattr("console.common.jobs.schedule.time", clock := Clock())
    return clock


def times_sent(clock, job, until_s, broker_is_up=lambda at_s: True):
    began, sent = clock.now, []

    def send(name):
        if is_up := broker_is_up(clock.now - began):
            sent.append(clock.now - began)
        return is_up

    schedule = Schedule([job], send)
    while clock.now - began <= until_s:
        clock.now += schedule.tick()
    return sent


def test_the_schedule_sleeps_until_a_job_is_due(clock):
    assert times_sent(clock, Job("job", print, 2), 7) == [2, 4, 6]


def test_a_job_with_a_long_period_has_its_first_turn_early(clock):
    assert times_sent(clock, Job("job", print, 3600), 4000) == [FIRST_WITHIN_S, FIRST_WITHIN_S + 3600]


def test_a_turn_that_the_broker_missed_is_made_up_for(clock):
    assert times_sent(clock, Job("job", print, 3600), 100, lambda at_s: at_s > 25) == [30]


def test_a_job_without_work_is_not_sent(clock):
    assert times_sent(clock, Job("job", print, 2, when=lambda: clock.now > 1005), 7) == [6]


def test_a_full_lane_keeps_no_thread_and_runs_once_for_all_that_are_alike():
    runs, began, release = [], threading.Semaphore(0), threading.Event()

    def job(*args):
        runs.append(args)
        began.release()
        release.wait(60)

    lane = Lane(job, 2)
    threads = [threading.Thread(target=lane.run) for _ in range(2)]
    for thread in threads:
        thread.start()
        began.acquire()
    for args in [(), ("x",), (), ("x",), ()]:
        lane.run(*args)
    assert runs == [(), ()]
    release.set()
    for thread in threads:
        thread.join()
    assert sorted(runs) == [(), (), (), ("x",)]


def test_a_lane_outlasts_a_job_that_fails():
    lane = Lane(time.sleep, 1)
    for _ in range(2):
        with pytest.raises(TypeError):
            lane.run("no number")
