import re
import urllib.request
from pathlib import Path

import pytest
from botocore.exceptions import ClientError
from prometheus_client.parser import text_string_to_metric_families

from tests.support.waiting import wait_for


def scrape(cluster):
    headers = {"Authorization": f"Bearer {cluster.env['RINGSIDE_TOKEN']}"}
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(urllib.request.Request(f"{cluster.url}/metrics", headers=headers), timeout=60) as reply:
        return list(text_string_to_metric_families(reply.read().decode()))


def total(families, name, **labels):
    samples = (sample for family in families for sample in family.samples)
    return sum(one.value for one in samples if one.name == name and labels.items() <= one.labels.items())


def test_a_stranger_gets_no_metrics(client, db):
    assert client.get("/metrics").status_code == 401


def test_a_cluster_that_has_never_run_can_be_scraped(admin_client):
    families = list(text_string_to_metric_families(admin_client.get("/metrics").text))
    assert total(families, "ringside_build_info") == 1
    assert total(families, "ringside_processes") == 0


def test_requests_are_counted_by_outcome_and_duration(cluster):
    before, dynamodb = scrape(cluster), cluster.client()
    for _ in range(5):
        dynamodb.list_tables()
    with pytest.raises(ClientError):
        dynamodb.describe_table(TableName="not-there")

    def has_grown(outcome, count):
        name = "ringside_requests_total"
        return total(scrape(cluster), name, outcome=outcome) >= total(before, name, outcome=outcome) + count

    wait_for(lambda: has_grown("ok", 5) and has_grown("client_error", 1))

    def listings(families):
        return total(families, "ringside_operation_calls_total", table="", operation="ListTables")

    wait_for(lambda: listings(scrape(cluster)) >= listings(before) + 5)
    after = scrape(cluster)
    durations = next(family for family in after if family.name == "ringside_request_duration_seconds")
    process = durations.samples[0].labels["process"]
    buckets = [
        one.value for one in durations.samples if "le" in one.labels and one.labels["process"] == process
    ]
    assert buckets == sorted(buckets)
    assert buckets[0] < buckets[-1] == total(after, "ringside_requests_total", process=process)
    assert total(after, "ringside_request_duration_seconds_sum") > 0


def test_the_ring_is_described_and_every_metric_is_in_the_manual(cluster):
    families = scrape(cluster)
    assert total(families, "ringside_ranges") == 32
    assert total(families, "ringside_node_replicas") == 3 * 32
    assert total(families, "ringside_node_state") == cluster.rest("GET", "nodes/")[1]["count"]
    assert total(families, "ringside_processes", role="engine") >= 1
    manual = (Path(__file__).parents[4] / "docs/reference/metrics.md").read_text()
    listed = re.findall(r"^\| `(ringside_\w+)`", manual, re.MULTILINE)
    assert {name.removesuffix("_total") for name in listed} == {family.name for family in families}
