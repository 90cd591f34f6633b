import json
from dataclasses import replace

import pytest

from console.commands.estimate import main
from console.designer.model.design import Capacity, Design, Key, Pattern, TableDesign
from console.designer.model.documents import to_json
from console.designer.pricing.calculator import Workload, calculate, pasted_size
from console.designer.pricing.estimates import estimate, monthly_usd
from storeengine.capacity.assumptions import Assumptions
from storeengine.capacity.prices import Prices
from tests.support.costs import NOTES
from tests.support.design_files import read, workbench_model
from tests.support.dynamodb import table_request, throughput


def test_units_by_pattern_and_by_who_pays():
    result = estimate(NOTES)
    assert {one["name"]: one["read_units"] + one["write_units"] for one in result["patterns"]} == {
        "Open": 2,
        "By author": 6.5,
        "By rank": 4.5,
        "Add": 11,
        "Hand over": 22,
        "Remove": 11,
        "Export": 476 * 128.5 + 24.5,
    }
    table, index = result["sources"]
    assert (table["write_units"], index["write_units"], index["read_units"]) == (24, 20, 6.5)
    assert table["monthly_usd"] + index["monthly_usd"] == pytest.approx(result["monthly_usd"])


def test_each_projection_costs_what_the_design_would_with_it():
    [table] = NOTES.tables
    for place, row in enumerate(estimate(NOTES)["projections"]):
        for choice in row["choices"]:
            indexes = list(table.indexes)
            indexes[place] = replace(
                indexes[place], projection=choice["projection"], included=tuple(choice["included"])
            )
            changed = replace(NOTES, tables=(replace(table, indexes=tuple(indexes)),))
            assert choice["monthly_usd"] == pytest.approx(monthly_usd(changed))


def test_a_projection_that_lacks_an_attribute_says_so():
    choices = estimate(NOTES)["projections"][0]["choices"]
    assert [(one["included"], one["unserved"]) for one in choices] == [
        ([], ["By author"]),
        (["title"], []),
        ([], []),
    ]


def test_the_calculator_rounds_each_page_of_a_query():
    workload = Workload(300_000, items_per_read=5, consistency="strong", global_indexes=2, entry_bytes=1025)
    reads, writes = calculate(workload, Assumptions(), Prices())["patterns"]
    assert (reads["read_units"], writes["write_units"]) == (293 + 74, 293 + 2 * 2)


@pytest.mark.parametrize(
    "text",
    ['{"id": "é", "n": 1234}', '{"id": {"S": "é"}, "n": {"N": "1234"}}', '{"Item": {"abc": {"S": "defgh"}}}'],
)
def test_a_pasted_item_in_each_form(text):
    assert pasted_size(text) == 8


@pytest.fixture
def run(tmp_path, capsys):
    def run(*flags, design=NOTES):
        (tmp_path / "notes.json").write_bytes(to_json(design))
        return main([str(tmp_path / "notes.json"), *flags]), *capsys.readouterr()

    return run


def test_the_command_guards_a_budget(run):
    usd = round(monthly_usd(NOTES), 2)
    assert run("--budget", str(usd))[0] == 0
    status, output, errors = run("--json", "--budget", str(usd - 0.01))
    assert (status, json.loads(output)["within_budget"]) == (1, False)
    assert "over the budget" in errors
    assert run("--budget", str(usd - 0.01), "--price", "write_request=0")[0] == 0


def test_a_pattern_with_no_price_cannot_pass_a_budget(run):
    status, _, errors = run(
        "--budget", "1000", design=replace(NOTES, patterns=(Pattern("Lost", index="gone"),))
    )
    assert (status, "Lost" in errors) == (2, True)


IDLE = TableDesign("idle", Key("id"))


@pytest.mark.parametrize("flags", [(), ("--mode", "provisioned")])
@pytest.mark.parametrize("tables", [(), (IDLE,), read(workbench_model())[0].tables])
def test_nothing_to_price_cannot_pass_a_budget(run, tables, flags):
    status, output, errors = run("--json", "--budget", "1000", *flags, design=Design(tables=tables))
    assert (status, json.loads(output)["within_budget"], "nothing to price" in errors) == (2, None, True)
    assert run(*flags, design=Design(tables=tables))[0] == 0


def test_capacity_or_stored_items_alone_are_something_to_price(run):
    provisioned = Design(tables=(replace(IDLE, capacity=Capacity()),))
    for design in (provisioned, replace(NOTES, patterns=())):
        assert run("--budget", "1000", design=design)[0] == 0
    assert run("--budget", "1000", "--mode", "on_demand", design=provisioned)[0] == 2


@pytest.mark.parametrize(("default", "status"), [({"Default": 7}, 0), ({}, 2)])
def test_guessed_units_cannot_pass_a_budget(tmp_path, capsys, default, status):
    table = table_request("orders", pk="S", ProvisionedThroughput=throughput({"Ref": "Reads"}, 5))
    template = {
        "Parameters": {"Reads": {"Type": "Number", **default}},
        "Resources": {"Orders": {"Type": "AWS::DynamoDB::Table", "Properties": table}},
    }
    (file := tmp_path / "template.json").write_text(json.dumps(template))
    assert main([str(file), "--budget", "1000"]) == status
    assert ("does not say what capacity" in capsys.readouterr().err) == bool(status)


def test_a_name_that_sounds_like_capacity_is_no_guess_at_it(tmp_path, capsys):
    table = table_request("orders", pk="S", ProvisionedThroughput=throughput(5, 5))
    orders = {"Orders": {"Type": "AWS::DynamoDB::Table", "Properties": table}}
    resources = orders | {"Fn::ForEach::ThroughputAlarms": ["Name", {"Ref": "Names"}, {}]}
    template = {"Parameters": {"Names": {"Type": "CommaDelimitedList"}}, "Resources": resources}
    (file := tmp_path / "template.json").write_text(json.dumps(template))
    assert main([str(file), "--budget", "1000"]) == 0
    assert "ThroughputAlarms depends on" in "".join(capsys.readouterr())


def test_scheduled_capacity_cannot_pass_a_budget(run):
    actions = {"ScheduledActions": [{"ScheduledActionName": "sale", "Schedule": "rate(1 day)"}]}
    table = replace(IDLE, capacity=Capacity(), kept={"scaling": {"": {"read": {"target": actions}}}})
    assert run("--budget", "1000", design=Design(tables=(table,)))[0] == 2
    assert run("--budget", "0.01", design=Design(tables=(table,)))[0] == 1


def test_a_file_of_prices_may_not_give_one_twice(run, tmp_path):
    file = tmp_path / "prices.json"
    file.write_text('{"storage": 1}', "utf-16")
    assert run("--prices", str(file))[0] == 0
    file.write_text('{"storage": 1, "storage": 2}')
    assert run("--prices", str(file))[:2] == (2, "")


@pytest.mark.parametrize("flags", [("--price", "tea=1"), ("--regions", "0"), ("--prices", "absent.json")])
def test_bad_input_is_not_mistaken_for_a_broken_budget(run, flags):
    assert run(*flags)[:2] == (2, "")
