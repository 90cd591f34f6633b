"""Made-up samples, so that every figure is known."""

import msgspec
import pytest

from console.cluster.metrics.tally import bucket_of
from console.traffic.log import thinning
from console.traffic.log.models import PatternSample, StoredPattern
from console.traffic.model.counts import Counts, sum_of
from console.traffic.model.patterns import Part, Pattern
from console.traffic.patterns import series, windows
from storeengine.capacity.assumptions import Assumptions
from storeengine.capacity.bill import monthly_bill, total_usd
from storeengine.capacity.loads import Load
from storeengine.capacity.prices import Prices

NOW = 1_800_000_000
SCAN = Pattern("Scan", (Part("scan", "Shop", filter="Status = {}"),))
PUT = Pattern("PutItem", (Part("put", "Shop", (("PK", "=", "ORDER#{}"),)),))
GET = Pattern("GetItem", (Part("get", "Users", (("id", "=", "{}"),)),))
SEND = Pattern("SendMessage", (Part("call", queue="jobs"),))


@pytest.fixture
def get(admin_client, monkeypatch):
    for module in (series, thinning, windows):
        monkeypatch.setattr(module, "time", lambda: NOW)
    return lambda path: admin_client.get(f"/api/v1/patterns/{path}").json()


def sample(pattern, ages_s, application="", calls=1, **figures):
    """The same calls in each of the seconds that are so long ago."""
    encode = msgspec.json.encode
    StoredPattern.objects.get_or_create(digest=pattern.digest, pattern=encode(pattern), seen_at=NOW)
    figures |= {"parts": [calls] * len(pattern.parts), "latencies": {bucket_of(0.002): calls}}
    common = {"span_s": 1, "recording": 0, "application": application, "digest": pattern.digest}
    PatternSample.objects.bulk_create(
        PatternSample(at=at, counts=encode(Counts(calls, at, at, **figures)), **common)
        for at in (NOW - age_s for age_s in ages_s)
    )


def test_a_month_is_the_costs_pages_bill_for_the_same_rates_however_long_ago_they_ended(get):
    sample(SCAN, range(1000, 1100), units={"Shop//read": 60})
    sample(PUT, range(1000, 1100), calls=4, units={"Shop//write": 3}, failed_units={"Shop//write": 1})
    sample(SEND, range(1000, 1100), calls=9)
    reply = get("")
    bill = monthly_bill([Load("Shop", None, 60, 4, 0)], Assumptions(free_tier=False), Prices())
    assert reply["totals"]["usd_a_month"] == pytest.approx(total_usd(bill))
    assert reply["window"]["measured_s"] == 100
    assert [(one["operation"], one["calls"], one["share"]) for one in reply["results"]] == [
        ("Scan", 100, pytest.approx(0.75)),
        ("PutItem", 400, pytest.approx(0.25)),
        ("SendMessage", 900, None),
    ]
    assert reply["results"][1]["write_units"] == 300
    assert reply["results"][2]["usd_a_month"] is None


def test_filters_narrow_the_units_and_the_time_but_not_what_is_offered(get):
    both = Pattern("BatchGetItem", (Part("get", "Shop"), Part("get", "Users")))
    sample(SCAN, [3000, 5], "office", units={"Shop//read": 60})
    sample(both, range(10, 20), "web", units={"Shop//read": 1, "Users//read": 2})
    reply = get("?table=Users")
    assert [(one["table"], one["read_units"]) for one in reply["results"]] == [("Users", 20)]
    assert (reply["totals"]["read_units"], reply["window"]["measured_s"]) == (20, 10)
    assert (reply["tables"], reply["applications"]) == (["Shop", "Users"], ["office", "web"])
    assert get(f"{both.digest}/?table=Users")["usd_a_month"] == reply["totals"]["usd_a_month"]
    assert {one["operation"]: one["is_burst"] for one in get("")["results"]} == {
        "Scan": False,
        "BatchGetItem": True,
    }
    assert not reply["results"][0]["is_burst"]
    assert get("?application=office")["totals"]["calls"] == 2
    assert get("?application=office&seconds=60")["totals"]["calls"] == 1
    nothing = get("?table=Absent")
    assert (nothing["count"], nothing["totals"]["usd_a_month"], nothing["window"]["measured_s"]) == (0, 0, 0)


@pytest.mark.parametrize(("age_s", "step_s"), [(100, 1), (900, 10), (3000, 60)])
def test_a_steady_rate_is_drawn_flat_after_thinning(get, age_s, step_s):
    sample(GET, range(1, age_s + 1), calls=3, units={"Users//read": 1.5}, errors={"Refused": 1})
    thinning.thin()
    pattern = get(f"{GET.digest}/")
    columns = pattern["series"]
    assert (columns["step_s"], columns["at"][0]) == (step_s, NOW - age_s)
    assert [set(columns[name]) for name in ("calls", "read_units", "errors")] == [{3}, {1.5}, {1}]
    assert columns["p99_ms"][0] == pytest.approx(2, rel=0.05)
    assert pattern["trend"] == columns["calls"]


def test_any_member_finds_the_merged_pattern_even_one_that_is_idle(get):
    parts = (Part("get", "Shop"), Part("get", "Users"))
    whole, half, old = (Pattern("BatchGetItem", some) for some in (parts, parts[:1], parts[1:]))
    sample(whole, [5], "web", calls=3)
    sample(half, [5])
    sample(old, [5000])
    sample(PUT, [5000])
    for member in (whole, half, old):
        found = get(f"{member.digest}/")
        assert [part["count"] for part in found["parts"]] == [4, 3]
        assert [(one["application"], one["calls"]) for one in found["calls_by_application"]] == [
            ("web", 3),
            (None, 1),
        ]
    assert [get(f"{PUT.digest}/?seconds={seconds}")["calls"] for seconds in (1, 3600, 7200)] == [0, 0, 1]
    assert "no such pattern" in str(get(f"{GET.digest}/"))


def test_a_sum_is_what_adding_in_turn_gives():
    many = [
        Counts(1, 7, 9, [1, 2], {"A": 1}, units={"t//read": 0.5}, latencies={3: 1}),
        Counts(),
        Counts(2, 5, 6, [2, 0], {"A": 1, "B": 1}, scanned=4, latencies={3: 1, 4: 1}),
    ]
    total = Counts()
    for one in many:
        total.add(one)
    assert (sum_of(many), sum_of([])) == (total, Counts())
