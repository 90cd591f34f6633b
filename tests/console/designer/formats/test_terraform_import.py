from dataclasses import replace

import pytest

from console.designer.formats.kept import kept_of
from console.designer.formats.reading import read_files
from console.designer.formats.writing import write_design
from console.designer.model.design import Capacity, Key
from console.designer.model.samples import items_of
from storeengine.errors import ValidationError
from tests.support.design_files import GLOBAL_TABLE, TEMPLATE, read

ARN = "arn:aws:dynamodb:eu-west-1:123456789012:table/orders"
TABLE = """
resource "aws_dynamodb_table" "t" {
  name         = "orders"
  billing_mode = "PAY_PER_REQUEST"
  hash_key     = "id"
  attribute {
    name = "id"
    type = "N"
  }
  MORE
}
"""
PLAIN = """
provider "aws" {
  region = "eu-west-1"
  default_tags { tags = { team = "shop" } }
}
variable "keys" { default = { id = "S", day = "N" } }
resource "aws_dynamodb_table" "t" {
  name           = "orders"
  hash_key       = "id"
  read_capacity  = 5
  write_capacity = 2
  tags           = { Name = "orders" }
  dynamic "attribute" {
    for_each = var.keys
    iterator = key
    content {
      name = key.key
      type = key.value
    }
  }
  global_secondary_index {
    name            = "by-day"
    hash_key        = "day"
    projection_type = "KEYS_ONLY"
    read_capacity   = 1
    write_capacity  = 1
  }
  ttl { attribute_name = "not_enabled" }
  point_in_time_recovery { enabled = true }
  replica { region_name = "us-west-2" }
}
resource "aws_appautoscaling_target" "reads" {
  service_namespace  = "dynamodb"
  resource_id        = "table/${aws_dynamodb_table.t.id}"
  scalable_dimension = "dynamodb:table:ReadCapacityUnits"
  min_capacity       = 5
  max_capacity       = 50
}
resource "aws_appautoscaling_policy" "reads" {
  resource_id        = aws_appautoscaling_target.reads.resource_id
  scalable_dimension = aws_appautoscaling_target.reads.scalable_dimension
  target_tracking_scaling_policy_configuration {
    target_value       = 62.5
    scale_in_cooldown  = 0
    scale_out_cooldown = 0
  }
}
"""
MODULE = """
module "orders" {
  source  = "terraform-aws-modules/dynamodb-table/aws"
  version = "~> 5.0"
  region  = "eu-west-1"

  name           = "orders"
  hash_key       = "id"
  billing_mode   = "PROVISIONED"
  read_capacity  = 5
  write_capacity = 2
  tags           = { team = "shop" }
  attributes     = [{ name = "id", type = "S" }, { name = "day", type = "N" }]
  global_secondary_indexes = [
    { name = "by-day", hash_key = "day", projection_type = "KEYS_ONLY",
      read_capacity = 1, write_capacity = 1 }
  ]
  point_in_time_recovery_enabled = true
  replica_regions                = [{ region_name = "us-west-2" }]
  autoscaling_enabled            = true
  autoscaling_read               = { max_capacity = 50, target_value = 62.5 }
}
"""
INDEX = {"name": "by-day", "hash_key": "day", "projection_type": "KEYS_ONLY"}
UNITS = {"read_capacity": 1, "write_capacity": 1}
SCALED = {"resource_id": "table/orders", "scalable_dimension": "dynamodb:table:ReadCapacityUnits"}
VALUES = {
    "aws_dynamodb_table": {
        **{"name": "orders", "id": "orders", "arn": ARN, "billing_mode": "PROVISIONED", "hash_key": "id"},
        **{"range_key": None, "read_capacity": 5, "write_capacity": 2, "table_class": "STANDARD"},
        **{"stream_enabled": False, "stream_view_type": "", "import_table": [], "timeouts": None},
        "attribute": [{"name": "day", "type": "N"}, {"name": "id", "type": "S"}],
        "global_secondary_index": [INDEX | UNITS | {"range_key": "", "non_key_attributes": []}],
        "point_in_time_recovery": [{"enabled": True, "recovery_period_in_days": 0}],
        "replica": [
            {"region_name": "us-west-2", "arn": "a", "kms_key_arn": "", "consistency_mode": "EVENTUAL"}
        ],
        "tags_all": {"team": "shop", "Name": "orders"},
        "ttl": [{"attribute_name": "", "enabled": False}],
        "warm_throughput": [{"read_units_per_second": 5, "write_units_per_second": 2}],
    },
    "aws_appautoscaling_target": SCALED | {"min_capacity": 5, "max_capacity": 50},
    "aws_appautoscaling_policy": SCALED
    | {
        "target_tracking_scaling_policy_configuration": [
            {"target_value": 62.5, "scale_in_cooldown": 0, "scale_out_cooldown": 0, "disable_scale_in": False}
        ]
    },
}
RESOURCES = [{"address": f"{kind}.t", "mode": "managed", "type": kind, "name": "t"} for kind in VALUES]
STATE = {
    "version": 4,
    "terraform_version": "1.9.0",
    "resources": [
        each | {"mode": mode, "instances": [{"attributes": VALUES[each["type"]]}]}
        for each in RESOURCES
        for mode in ("managed", "data")
    ],
}
SHOWN = {
    "root_module": {
        "child_modules": [{"resources": [one | {"values": VALUES[one["type"]]} for one in RESOURCES]}]
    }
}
IN_JSON = {
    "//": "A comment",
    "provider": {"aws": [{"region": "eu-west-1"}]},
    "variable": {"keys": {"type": "map(string)", "default": {"id": "S", "day": "N"}}},
    "resource": {kind: {"t": dict(values)} for kind, values in VALUES.items()},
}
IN_JSON["resource"]["aws_dynamodb_table"]["t"] |= {
    "name": '${lower("ORDERS")}',
    "attribute": None,
    "warm_throughput": None,
    "dynamic": {
        "attribute": {
            "for_each": "${var.keys}",
            "content": {"name": "${attribute.key}", "type": "${attribute.value}"},
        }
    },
}


def with_more(more):
    return TABLE.replace("MORE", more)


def plan(values, unknown, expressions=None):
    resource = RESOURCES[0] | {
        "values": values,
        "expressions": expressions,
        "change": {"after_unknown": unknown},
    }
    module = {"root_module": {"resources": [resource]}}
    return {
        "format_version": "1.2",
        "planned_values": module,
        "configuration": module,
        "resource_changes": [resource],
    }


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        MODULE,
        IN_JSON,
        STATE,
        {"format_version": "1.0", "values": SHOWN},
        {"format_version": "1.2", "planned_values": SHOWN},
    ],
    ids=["tf", "module", "tf.json", "state", "shown state", "shown plan"],
)
def test_every_form_gives_the_same_table(content):
    design, warnings = read(content)
    [table] = design.tables
    assert (table.name, table.partition_key, table.capacity) == ("orders", Key("id", "S"), Capacity(5, 2))
    assert (table.stream, table.ttl_attribute) == (None, None)
    [index] = table.indexes
    assert (index.partition_keys, index.projection) == ((Key("day", "N"),), "KEYS_ONLY")
    assert table.settings == {"Tags": [{"Key": "team", "Value": "shop"}, {"Key": "Name", "Value": "orders"}]}
    kept = kept_of(table)
    assert kept.replicas == [{"Region": "eu-west-1"}, {"Region": "us-west-2"}]
    assert kept.properties == {"PointInTimeRecoverySpecification": {"PointInTimeRecoveryEnabled": True}}
    reads = kept.scaling[""]["Read"]
    assert (reads.least, reads.most, reads.target_percent) == (5, 50, 62.5)
    assert [each for each in warnings if "auto scaling" not in each and "Replicas" not in each] == []


@pytest.mark.parametrize("template", [TEMPLATE, GLOBAL_TABLE], ids=["table", "global table"])
def test_an_export_imports_back(template):
    design, _ = read(template)
    back, _ = read(write_design(design, "terraform")[1])
    for table, again in zip(design.tables, back.tables, strict=True):
        assert replace(again, kept={}, settings={}) == replace(table, kept={}, settings={})
        before, after = kept_of(table), kept_of(again)
        assert after.scaling == before.scaling
        assert [each["Region"] for each in after.replicas] == [each["Region"] for each in before.replicas]


@pytest.mark.parametrize(
    ("repeat", "name", "names"),
    [
        ("count = 2", "t-${count.index}", ["t-0", "t-1"]),
        ('for_each = toset(["b", "a", "b"])', "t-${each.value}", ["t-a", "t-b"]),
        ('for_each = { a = { end = "z" } }', "${each.key}-${each.value.end}", ["a-z"]),
    ],
)
def test_a_resource_is_repeated(repeat, name, names):
    design, warnings = read(with_more(repeat).replace("orders", name))
    assert ([table.name for table in design.tables], warnings) == (names, [])


def test_a_folder_is_one_configuration_whose_later_values_win():
    files = {
        "main.tf": TABLE.replace("MORE", "").replace("orders", "${var.stage}-${local.what}"),
        "variables.tf": 'variable "stage" { default = "dev" }',
        "locals.tf.json": '{"locals": {"what": "orders"}}',
        "empty.tf": "",
        "terraform.tfvars": 'stage = "test"',
        "prod.tfvars.json": '{"stage": "prod"}',
    }
    design, warnings = read_files([(name, text.encode()) for name, text in files.items()])
    assert design.tables[0].name == "prod-orders"
    assert warnings == ["prod.tfvars.json: Its values replace those of an earlier file: stage."]
    for name, cause in (("bad.tf", r"bad\.tf is not valid Terraform at line 1"), ("a.yaml", "is neither")):
        with pytest.raises(ValidationError, match=cause):
            read_files([("main.tf", b""), (name, b"a: b")])


def test_items_and_policies_find_their_table():
    design, _ = read(
        with_more("")
        + """
resource "aws_dynamodb_table_item" "one" {
  for_each   = toset(["1", "2"])
  table_name = aws_dynamodb_table.t.name
  item       = jsonencode({ id = { N = each.key } })
}
resource "aws_dynamodb_resource_policy" "p" {
  resource_arn = aws_dynamodb_table.t.arn
  policy       = jsonencode({ Version = "2012-10-17" })
}"""
    )
    [table] = design.tables
    assert list(items_of(table)) == [{"id": {"N": "1"}}, {"id": {"N": "2"}}]
    assert kept_of(table).properties == {"ResourcePolicy": {"PolicyDocument": {"Version": "2012-10-17"}}}


WARNINGS = {
    "How many there are depends on var.n": with_more("count = var.n"),
    "stream_enabled depends on var.on": with_more("stream_enabled = var.on"),
    "tags depends on local.common": with_more('tags = merge(local.common, { a = "b" })'),
    "The block replica depends on var.regions": with_more(
        'dynamic "replica" {\nfor_each = var.regions\ncontent {}\n}'
    ),
    "Region depends on var.there": with_more("replica { region_name = var.there }"),
    "index by is left out, as its hash_key depends on var.key": with_more(
        'global_secondary_index {\nname = "by"\nhash_key = var.key\n}'
    ),
    "it has no region_name": with_more("replica {}"),
    "argument ttl.new is left out": with_more("ttl { new = 1 }"),
    "module.own: Any tables": with_more("") + 'module "own" { source = "./table" }',
    "names no imported table": with_more("") + 'resource "aws_dynamodb_tag" "a" { resource_arn = var.arn }',
    "TableName depends on random_pet.a.id": plan(
        {"hash_key": "id", "billing_mode": "PAY_PER_REQUEST", "attribute": [{"name": "id", "type": "S"}]},
        {"name": True, "arn": True, "read_capacity": True, "ttl": True, "attribute": [{}]},
        {"name": {"references": ["random_pet.a.id", "random_pet.a"]}},
    ),
}


def test_values_of_the_wrong_shape_are_no_crash():
    design, _ = read(with_more("replica { region_name = 1.5 }"))
    assert kept_of(design.tables[0]).replicas[1] == {"Region": "1.5"}
    with pytest.raises(ValidationError, match="no hash_key"):
        read(plan({}, True))


@pytest.mark.parametrize("cause", WARNINGS)
def test_nothing_is_guessed_or_left_out_unsaid(cause):
    [warning] = [each for each in read(WARNINGS[cause])[1] if "Of its Replicas" not in each]
    assert cause in warning


def _doubling(first, line):
    lines = (f"v{n + 1} = " + line.replace("LAST", f"local.v{n}") for n in range(22))
    return with_more("tags = local.v22") + "\n".join(["locals {", f"v0 = {first}", *lines, "}"])


REFUSALS = {
    "hash_key depends on var.key": with_more("").replace('hash_key     = "id"', "hash_key = var.key"),
    "count or for_each gives none": with_more("count = 0"),
    "no aws_dynamodb_table": 'resource "aws_s3_bucket" "a" {}',
    "line 10, column 6": with_more("a = = 1").replace("  a = =", " a = ="),
    "Line 10 sets name a second time": with_more('name = "b"'),
    "declared twice": with_more("") * 2,
    "as it is printed": "Terraform will perform the following actions:\n\n  + resource",
    "Save the plan": '{"@level":"info","@message":"Terraform 1.9.0","@module":"terraform.ui"}',
    "encrypted": {"serial": 1, "encrypted_data": "AAAA"},
    "0.11": {"version": 3, "terraform_version": "0.11.14", "modules": []},
    "limit of 1 MB": with_more("#" * (1 << 20)),
    "expand to more": _doubling("[]", "[LAST, LAST]"),
    "grows past": _doubling('"a"', '"${LAST}${LAST}"'),
    "nested": with_more("tags = " + "[" * 2000 + "]" * 2000),
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_a_refusal_names_its_cause(cause):
    with pytest.raises(ValidationError, match=cause):
        read(REFUSALS[cause])
