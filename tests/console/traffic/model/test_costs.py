import pytest

from console.traffic.model.costs import usd_of
from console.traffic.model.counts import Counts
from storeengine.capacity.prices import Prices


def test_every_replica_pays_for_a_write_that_was_made():
    million = 1_000_000
    counts = Counts(
        units={"orders//write": million, "orders//read": million}, failed_units={"orders//write": million}
    )
    peers = {"orders": ["STANDARD", "STANDARD_INFREQUENT_ACCESS"]}
    alone, replicated = (usd_of("", counts, Prices(), {}, peers=one) for one in ({}, peers))
    assert replicated - alone == pytest.approx(0.625 + 0.78)
