import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from console.cluster.metrics.tally import Tally

latencies = st.lists(st.floats(1e-4, 60), min_size=1, max_size=200)


def tally_of(seconds):
    tally = Tally()
    for each in seconds:
        tally.count(200, each)
    return tally


def test_counts_by_outcome():
    tally = Tally()
    for status in (200, 200, 200, 400, 413, 500, 503, 503):
        tally.count(status, 0.01)
    assert (tally.requests, tally.client_errors, tally.server_errors) == (8, 2, 3)


@settings(derandomize=True, deadline=None)
@given(latencies, st.sampled_from([50, 99]))
def test_percentile_is_close_to_the_true_one(seconds, percent):
    true_ms = sorted(seconds)[math.ceil(len(seconds) * percent / 100) - 1] * 1000
    assert tally_of(seconds).percentile_ms(percent) == pytest.approx(true_ms, rel=0.045)


@settings(derandomize=True, deadline=None)
@given(latencies, latencies)
def test_merging_equals_counting_together(first, second):
    merged, other = tally_of(first), tally_of(second)
    merged.merge(other.requests, other.client_errors, other.server_errors, other.latencies.items())
    assert merged == tally_of(first + second)


def test_no_requests_have_no_latency():
    assert Tally().percentile_ms(50) is None


def test_bucket_numbers_are_fixed():
    assert tally_of([0, 0.001, 1]).latencies == {0: 1, 79: 1, 159: 1}
