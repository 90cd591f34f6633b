import msgspec
import pytest
from prometheus_client.parser import text_string_to_metric_families

from console.cluster.catalog.tables.models import CatalogEntry
from console.traffic.log import totals
from console.traffic.model.counts import Counts
from console.traffic.model.patterns import Part, Pattern

REFUSED = Counts(2, errors={"ValidationException": 2}, latencies={80: 2})
BATCH = Pattern("BatchGetItem", (Part("get", "Gone"), Part("get", "Kept")))


@pytest.fixture
def scrape(admin_client):
    CatalogEntry.objects.create(name="Kept", definition="")

    def scrape(name, **labels):
        families = text_string_to_metric_families(admin_client.get("/metrics").text)
        return {
            one.labels["table"]: one.value
            for family in families
            for one in family.samples
            if one.name == f"ringside_operation_{name}" and labels.items() <= one.labels.items()
        }

    return scrape


def store(*counted, at=0):
    increments = totals.Increments()
    for sandbox, pattern, counts in counted:
        increments.count(sandbox, pattern, counts)
    increments.store(at)


def test_counters_add_up_by_table_and_outlive_all_but_their_table(scrape):
    counts = Counts(3, units={"Gone//read": 1.5, "Kept//read": 2, "Kept/ByDay/read": 1}, latencies={90: 3})
    store((0, BATCH, counts))
    store((0, BATCH, counts), (0, BATCH, msgspec.structs.replace(REFUSED, failed_units={"Kept//read": 0.5})))
    assert scrape("calls_total", operation="BatchGetItem") == {"Gone": 8, "Kept": 8}
    assert scrape("units_total", direction="read") == {"Gone": 3, "Kept": 6.5}
    assert scrape("errors_total", code="ValidationException") == {"Gone": 2, "Kept": 2}
    assert [scrape("duration_seconds_bucket", le=le)["Kept"] for le in ("0.002048", "0.004096")] == [2, 8]
    totals.drop_deleted_tables(totals.DELETED_TABLES_KEPT_S)
    assert scrape("calls_total") == {"Gone": 8, "Kept": 8}
    totals.drop_deleted_tables(10**9)
    assert scrape("calls_total") == {"Kept": 8}


def test_made_up_names_and_sandboxes_add_no_labels(scrape):
    refused = [(0, Pattern("GetItem", (Part("call", name),)), REFUSED) for name in ("Kept", "No1", "No2")]
    store(*refused, (7, BATCH, REFUSED), (8, BATCH, REFUSED))
    totals.drop_deleted_tables(10**9)
    assert scrape("calls_total") == {"Kept": 2, "": 4, "(sandboxed)": 4}
