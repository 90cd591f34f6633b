import pytest

from console.cluster.metrics.series import series


def test_sums_processes(clock, store):
    store([clock.now - 10], statuses=[200] * 96 + [400, 400], latency_s=0.002)
    store([clock.now - 10], statuses=[500, 503], latency_s=1.0)
    columns = series(60)
    point = columns["at"].index(clock.now - 10)
    assert [columns[name][point] for name in ("requests", "client_errors", "server_errors")] == [100, 2, 2]
    assert columns["p50_ms"][point] == pytest.approx(2, rel=0.045)
    assert columns["p99_ms"][point] == pytest.approx(1000, rel=0.045)


def test_idle_steps_have_no_latency(clock, db):
    columns = series(60)
    assert columns["requests"] == [0] * 60
    assert columns["p50_ms"] == columns["p99_ms"] == [None] * 60


@pytest.mark.parametrize("window_s", [60, 61, 300, 301, 900, 3600, 3601, 6 * 3600, 24 * 3600])
def test_any_window_is_covered_by_a_few_hundred_points(clock, db, window_s):
    columns = series(window_s)
    step_s = columns.pop("step_s")
    [points] = {len(column) for column in columns.values()}
    assert 60 <= points <= 360
    assert window_s <= points * step_s < window_s + step_s


def test_rates_are_per_second_and_steps_complete(clock, store):
    clock.now += 7
    store(range(clock.now - 3700, clock.now + 1), statuses=[200, 200, 400])
    columns = series(3600)
    assert set(columns["requests"]) == {3}
    assert set(columns["client_errors"]) == {1}
    assert columns["at"][-1] == clock.now - 17


def test_a_second_is_not_shown_while_recorders_may_be_storing_it(clock, db):
    assert series(60)["at"][-1] == clock.now - 2


def test_since_gives_only_later_steps(clock, store):
    store([clock.now - 4, clock.now - 3])
    columns = series(60, since=clock.now - 4)
    assert (columns["at"], columns["requests"]) == ([clock.now - 3, clock.now - 2], [1, 0])
    assert series(60, since=clock.now)["at"] == []


@pytest.mark.parametrize("window_s", [-1, 59, 24 * 3600 + 1])
def test_refuses_other_windows(window_s):
    with pytest.raises(ValueError, match="from 60 to 86400 seconds"):
        series(window_s)
