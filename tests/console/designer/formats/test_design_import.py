import copy
import gzip
import json
import random

import pytest

from console.designer.formats.documents import read_documents
from console.designer.formats.reading import MAX_FILE_BYTES, read_design
from console.designer.formats.writing import FORMATS, write_design
from console.designer.model.design import Capacity, Key
from console.designer.model.samples import items_of
from console.designer.model.tables import create_request
from storeengine.errors import ValidationError
from tests.support.design_files import DESCRIPTION, GLOBAL_TABLE, SERVERLESS, TEMPLATE, read, workbench_model

SIMPLE = "Resources:\n  Plain:\n    Type: AWS::Serverless::SimpleTable\n"


@pytest.mark.parametrize("version", ["1.0", "2.0", "3.0", "9.1", None])
def test_a_workbench_model_of_any_version_loads_with_every_item(version):
    design, warnings = read(workbench_model(version))
    [table] = design.tables
    assert sorted(item["id"]["S"] for item in items_of(table)) == ["b1", "b2", "loose"]
    assert [sample.entity for sample in table.samples].count("Book") == 2
    assert [each.name for each in table.entities[-1].attributes] == ["id", "since"]
    assert warnings == []


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (
            {"M": {"on": True, "at": {"x": 1.5}}},
            {"M": {"on": {"BOOL": True}, "at": {"M": {"x": {"N": "1.5"}}}}},
        ),
        ({"M": {"M": {"hp": {"N": "5"}}}}, {"M": {"hp": {"N": "5"}}}),
        ({"M": {"M": {"N": "5"}}}, {"M": {"M": {"N": "5"}}}),
        ({"L": '["007"]'}, {"L": [{"S": "007"}]}),
        ({"N": 12}, {"N": "12"}),
        ({"BOOL": "false"}, {"BOOL": False}),
    ],
)
def test_values_typed_into_workbench_are_read_as_meant(typed, meant):
    design, warnings = read(workbench_model(loose=[{"id": {"S": "a"}, "v": typed}]))
    assert design.tables[0].samples[0].item["v"] == meant
    assert len(warnings) == (typed != meant)


def test_an_empty_index_key_only_keeps_an_item_out_of_the_index():
    design, [warning] = read(workbench_model(loose=[{"id": {"S": "a"}, "shelf": {"S": ""}}]))
    assert design.tables[0].samples[0].item == {"id": {"S": "a"}}
    assert "shelf" in warning


def test_an_item_that_put_item_would_refuse_is_named():
    design, [warning] = read(workbench_model(loose=[{"id": {"S": "a"}, "tags": {"SS": []}}]))
    assert len(design.tables[0].samples) == 2
    assert "Item 1 of TableData" in warning
    assert "may not be empty" in warning


def test_a_template_is_worked_out_from_its_defaults():
    [table] = read(TEMPLATE)[0].tables
    [index] = table.indexes
    assert (table.name, table.partition_key, table.capacity) == (
        "test-orders",
        Key("no", "N"),
        Capacity(5, 3),
    )
    assert (table.stream, table.ttl_attribute) == ("KEYS_ONLY", "expires")
    assert (index.name, index.included, index.capacity) == ("by-day", ("total", "007"), Capacity(7, 3))
    assert table.kept["scaling"] == {"by-day": {"Read": {"least": 7, "most": 70, "target_percent": 55}}}


@pytest.mark.parametrize(
    "name",
    ["Reads", "Owner", "Key.Arn", "Kinesis", "ResourcePolicy", "tag bad", "IsLive", "scaling"],
)
def test_what_is_unresolved_or_lacking_gets_a_warning(name):
    assert any(name in warning for warning in read(TEMPLATE)[1])


def test_a_global_table_is_its_first_replica():
    design, warnings = read(GLOBAL_TABLE)
    [table] = design.tables
    assert (table.capacity, table.indexes[0].capacity) == (Capacity(9, 2), Capacity(4, 2))
    assert (table.table_class, len(table.kept["replicas"])) == ("STANDARD_INFREQUENT_ACCESS", 2)
    assert any("eu-west-1" in warning for warning in warnings)


def test_a_simple_table_has_sams_defaults():
    [table] = read(SIMPLE)[0].tables
    assert (table.name, table.partition_key, table.capacity) == ("Plain", Key("id", "S"), None)


def test_a_loop_makes_a_table_for_each_value():
    body = {"Type": "AWS::Serverless::SimpleTable", "Properties": {"TableName": {"Ref": "Name"}}}
    design, _ = read({"Resources": {"Fn::ForEach::All": ["Name", ["one", "two", "two"], {"T${Name}": body}]}})
    assert [table.name for table in design.tables] == ["one", "two", "two-2"]


def test_serverless_variables_come_from_the_file_and_never_from_the_server():
    design, warnings = read(SERVERLESS)
    assert (design.tables[0].name, design.tables[0].capacity) == ("notes-qa-HOME", Capacity(4, 2))
    assert ["queues.yml" in warnings[0], "env:HOME" in warnings[1]] == [True, True]


def test_a_description_and_its_request_give_the_same_table():
    design, [warning] = read(DESCRIPTION)
    request = create_request(design.tables[0])
    assert (request["BillingMode"], design.tables[0].settings) == ("PAY_PER_REQUEST", {})
    assert "us-east-2, eu-west-1" in warning
    again, warnings = read(request)
    assert (create_request(again.tables[0]), warnings) == (request, [])


@pytest.mark.parametrize("text", [TEMPLATE, json.dumps(workbench_model(), indent=1)], ids=["yaml", "json"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_how_a_file_was_saved_makes_no_difference(text, encoding):
    saved = text.replace("\n", "\r\n").encode(encoding)
    assert read_design(saved, "file.txt") == read_design(gzip.compress(saved), "file.gz") == read(text)


def _multiplying(first, line):
    return "\n".join(
        [first, *(line.replace("THIS", f"v{n + 1}").replace("LAST", f"v{n}") for n in range(40))]
    )


REFUSALS = {
    "is empty": " \n",
    "line 2, column 1": '{"a": \n',
    "not tabs": "a:\n\tb: 1",
    "comment": "// mine\n{}",
    "no-break space": "a:\xa0b\n\nc: d",
    "not a design": '{"Items": []}',
    "has no table": "Resources: {Queue: {Type: AWS::SQS::Queue}}",
    "tables.yml": "service: a\nresources: ${file(tables.yml)}",
    "no KeySchema": "Resources: {T: {Type: AWS::DynamoDB::Table}}",
    "no hash_key": 'resource "aws_dynamodb_table" "a" {}',
    "version 2": '{"format": "ringside-design", "version": 2}',
    "half of a character": '{"TableName": "\\ud800"}',
    "128 levels": "[" * 100_000,
    "levels deep": "a: " + "[" * 100_000,
    "own anchor": "a: &a [*a]",
    "1,000 YAML aliases": "a: &a 1\nb: [" + "*a, " * 1001 + "]",
    "aliases expanded": _multiplying("v0: &v0 [a]", "THIS: &THIS [*LAST, *LAST]"),
    "references": _multiplying("service: a\nresources: ${self:v20}\nv0: a", "THIS: ${self:LAST}${self:LAST}"),
    "circle": SIMPLE + "    Condition: A\nConditions: {A: !Not [!Condition A]}",
    "16 MB": " " * (MAX_FILE_BYTES + 1),
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_a_refusal_names_its_cause(cause):
    with pytest.raises(ValidationError, match=cause):
        read(REFUSALS[cause])


def _places(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from _places(node[key])


def damaged(document, chance):
    odd = [None, True, -1, 1.5, 10**30, "", "x", "${self:a}", [], [[]], [1], {}, {"a": {}}, {"Ref": "Gone"}]
    document = copy.deepcopy(document)
    for _ in range(chance.randint(1, 2)):
        places = list(_places(document))
        (node, key), (other, other_key) = chance.choice(places), chance.choice(places)
        node[key] = copy.deepcopy(chance.choice([*odd, other[other_key]]))
    return document


@pytest.mark.parametrize("seed", range(5))
def test_a_damaged_file_is_read_or_refused_and_never_crashes(seed):
    texts = (TEMPLATE, GLOBAL_TABLE, SERVERLESS, json.dumps(DESCRIPTION), json.dumps(workbench_model()))
    [document], chance = read_documents(texts[seed]), random.Random(seed)
    imported = 0
    for _ in range(30):
        try:
            design, _ = read(damaged(document, chance))
        except ValidationError:
            continue
        imported += 1
        for each in FORMATS:
            write_design(design, each.name)
    assert imported
