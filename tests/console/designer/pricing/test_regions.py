"""Each table is billed in its own Regions, with its own recovery."""

from dataclasses import replace

import pytest

from console.designer.model.design import Attribute, Design, Entity, Key, Pattern, TableDesign
from console.designer.model.documents import from_document, to_document
from console.designer.pricing.estimates import estimate
from storeengine.capacity.assumptions import Assumptions
from tests.support.design_files import read
from tests.support.replicated_templates import CDK, WORLDWIDE

ITEM = Entity("Item", 100_000_000, (Attribute("id", size=900), Attribute("expires", "N", 6)))
# One unit a second for a month, at $0.625 a million.
WRITE_USD = 1.62


def busy(template, **assumptions):
    """With the same items in every table, and one put a second."""
    tables = tuple(replace(each, entities=(ITEM,)) for each in read(template)[0].tables)
    patterns = tuple(Pattern(table=each.name, operation="PutItem") for each in tables)
    design = replace(read(template)[0], tables=tables, patterns=patterns)
    return replace(design, assumptions=replace(design.assumptions, **assumptions))


def bill(design):
    return {line["name"]: line["usd"] for line in estimate(design)["bill"]}


def size_gb(design):
    return estimate(design)["sources"][0]["storage_bytes"] / 2**30


def test_one_table_is_billed_for_its_replica_and_the_other_for_its_recovery():
    lines = bill(busy(CDK))
    assert lines["On-demand replicated writes"] == pytest.approx(2 * WRITE_USD)
    assert lines["On-demand writes"] == pytest.approx(WRITE_USD)
    assert lines["Point-in-time recovery"] == pytest.approx(0.20 * size_gb(busy(CDK)))
    assert lines["Storage"] == pytest.approx(0.25 * (3 * size_gb(busy(CDK)) + 2 * 48 * ITEM.count / 2**30))


def test_each_replica_has_its_own_class_and_recovery():
    lines = bill(busy(WORLDWIDE))
    assert lines["Point-in-time recovery"] == pytest.approx(0.20 * size_gb(busy(WORLDWIDE)))
    assert lines["Storage, Standard-IA"] / 0.10 == pytest.approx(lines["Storage"] / 0.25 / 2)


@pytest.mark.parametrize(
    ("assumptions", "regions"),
    [
        ({}, [(2, 0), (1, 1)]),
        ({"regions": 3}, [(3, 0), (3, 1)]),
        ({"point_in_time_recovery": True}, [(2, 2), (1, 1)]),
        ({"own_regions": False, "own_recovery": False}, [(1, 0), (1, 0)]),
    ],
)
def test_assumptions_add_to_what_tables_have_or_leave_it_out(assumptions, regions):
    sources = estimate(busy(CDK, **assumptions))["sources"]
    assert [(each["regions"], each["recovered_regions"]) for each in sources] == regions


@pytest.mark.parametrize(("saved", "billed"), [(3, 3), (1, 1)])
def test_a_design_saved_before_tables_had_their_own_regions_keeps_its_owners_choice(saved, billed):
    document = to_document(busy(WORLDWIDE)) | {"assumptions": {"regions": saved}}
    assert estimate(from_document(document))["sources"][0]["regions"] == billed


@pytest.mark.parametrize(("ttl", "deletes", "units"), [(None, 0, 30), ("expires", 0, 50), ("expires", 4, 54)])
def test_other_regions_pay_for_what_expires(ttl, deletes, units):
    design = Design(
        tables=(TableDesign("sessions", Key("id"), entities=(ITEM,), ttl_attribute=ttl),),
        patterns=(Pattern(operation="PutItem", rate=10), Pattern(operation="DeleteItem", rate=deletes)),
        assumptions=Assumptions(regions=3),
    )
    assert bill(design)["On-demand replicated writes"] == pytest.approx(units * WRITE_USD)
