"""Searches of a log that the test writes, and who may make them."""

from datetime import UTC, datetime
from random import Random
from time import time

import msgspec
import pytest
from django.test import Client

from console.cluster.models import Fault
from console.traffic.log.models import PatternSample, RequestRecord, StoredPattern
from console.traffic.model.causes import Cause
from console.traffic.model.counts import Counts
from console.traffic.model.patterns import Part, Pattern
from console.traffic.model.records import ANY, Record, term
from console.traffic.requests import search
from tests.support.accounts import make_user, with_token

pytestmark = pytest.mark.django_db


def row(number, *found_by, at=1000.0, **members):
    record = Record(f"{number:032X}", at, "GetItem", "0", 0.001, Counts(), **members)
    terms = [term(0, *pair) for pair in (("operation", ANY), *found_by)]
    return RequestRecord(
        id=number,
        request_id=record.id,
        at=at,
        is_notable=False,
        terms=terms,
        record=msgspec.json.encode(record),
    )


@pytest.fixture
def get():
    client = with_token(make_user("viewer"))
    return lambda path: client.get(path if "/api/" in path else f"/api/v1/requests/{path}").json()


def numbers_of(get, path):
    while path:
        page = get(path)
        yield from (int(one["id"], 16) for one in page["results"])
        path = page["next"]


def test_pages_hold_every_match_once_newest_first_however_the_ids_lie(get, monkeypatch):
    monkeypatch.setattr(search, "_MOST_OF_LARGE_BLOCK", 5)
    random = Random(6)
    edges = [1 << 12, 1 << 16, 3 << 16, 1 << 20, 5 << 20]
    numbers = {edge + step for edge in edges for step in range(-8, 8)} | set(
        random.sample(range(1, 6 << 20), 60)
    )
    keys = {number: random.sample("aaaabbc", 2) for number in sorted(numbers, reverse=True)}
    RequestRecord.objects.bulk_create(
        row(number, *(("key", key) for key in its)) for number, its in keys.items()
    )
    for wanted in ("", "a", "c", "bc", "z"):
        path = "?page_size=16&" + "&".join(f"key={key}" for key in wanted)
        assert [*numbers_of(get, path)] == [number for number, its in keys.items() if set(wanted) <= set(its)]


def test_one_box_takes_an_id_a_call_or_a_key(get):
    RequestRecord.objects.bulk_create([row(171, ("key", " a\0")), row(172, ("invocation", "call"))])
    for text, expected in ((f"{171:032x}", [171]), ("%20a%00", [171]), ("call%20", [172]), ("a", [])):
        assert [*numbers_of(get, f"?search={text}")] == expected


def test_a_number_is_found_however_it_is_written(get):
    row(1, ("key", "10.5")).save()
    assert [*numbers_of(get, "?search=10.50")] == [1]


def test_a_merged_pattern_finds_the_records_of_all_its_members(get):
    words = [f"tenant{chr(97 + number)}" for number in range(25)]
    patterns = [Pattern("GetItem", (Part("get", "Shop", (("PK", "=", f"{word}#{{}}"),)),)) for word in words]
    patterns.append(Pattern("Scan", (Part("scan", "Shop"),)))
    for number, pattern in enumerate(patterns, 1):
        StoredPattern.objects.create(
            digest=pattern.digest, pattern=msgspec.json.encode(pattern), seen_at=time()
        )
        row(number, ("pattern", pattern.digest)).save()
    assert sorted(numbers_of(get, f"?pattern={patterns[3].digest}")) == [*range(1, 26)]


def test_an_outage_names_only_the_faults_that_could_explain_it(get):
    def fault(kind, start, end, **members):
        started_at, ends_at = (datetime.fromtimestamp(at, UTC) for at in (start, end))
        Fault.objects.create(kind=kind, started_at=started_at, ends_at=ends_at, **members)

    fault("crash", 990, 1010, node="n1")
    fault("crash", 900, 990, node="n2")
    fault("crash", 990, 1010, settings={"process": "worker"})
    fault("throttle", 990, 1010)
    cause = Cause("ServiceUnavailable", "Range 3 is unavailable.")
    RequestRecord.objects.bulk_create([row(1, status=503, error=cause.code, cause=cause), row(2)])
    assert [one["why"] for one in get("")["results"]] == [
        "It succeeded.",
        "It failed because of ServiceUnavailable (“Range 3 is unavailable”), "
        "while the crash of n1 was in force.",
    ]


def test_a_missing_id_says_why_and_how_many_were_left_out(get):
    counts = msgspec.json.encode(Counts(calls=9000, recorded=5000))
    PatternSample.objects.create(at=time(), span_s=1, recording=0, digest="0", counts=counts)
    assert get("coverage/")["left_out"] == 4000
    detail = get(f"{1:032}/")["detail"]
    assert all(
        words in detail for words in ("too new", "4,000 of the last hour's 9,000", "dropped", "sandbox")
    )
    assert "not a request id" in get("a%00.b/")["detail"]


def test_nobody_reads_records_without_signing_in():
    row(1).save()
    assert {Client().get(f"/api/v1/requests/{path}").status_code for path in ("", f"{1:032}/")} == {401}
