from decimal import Decimal

import pytest

from console.designer.formats.notes import Notes
from console.designer.formats.stand_ins import StandIn
from console.designer.formats.terraform.configuration import Configuration
from console.designer.formats.terraform.syntax import parse_files

AROUND = """
variable "open" {}
variable "size" {
  type    = number
  default = "5"
}
variable "shapes" {
  type    = list(object({ name = string, kind = optional(string, "S"), more = optional(number) }))
  default = [{ name = "a" }, { name = 7, kind = "N" }]
}
locals {
  names  = ["b", "a"]
  circle = local.circle
}
resource "aws_s3_bucket" "logs" {
  count  = 2
  bucket = "logs-${count.index}"
}
"""


def evaluated(expression):
    text = f'{AROUND}resource "aws_dynamodb_table" "t" {{\n  x = {expression}\n}}'
    [instance] = Configuration(parse_files([("", text)], Notes()), Notes()).instances()
    return instance.values.get("x")


KNOWN = {
    "0.1 + 0.2": Decimal("0.3"),
    "10-var.size * 2 / 4 % 2": Decimal("9.5"),
    '"n${100}-${var.size == 5}"': "n100-true",
    r'"a\tb\u00e9\\n $${c} %%{d} 5%"': "a\tbé\\n ${c} %{d} 5%",
    '<<-X\n    {"a": "${upper("b")}\\n"}\n      c\n    X': '{"a": "B\\n"}\n  c\n',
    "(true # why\n && !false\n ? 1\n : 2)": 1,
    "true == 1": False,
    "false && var.open": False,
    'true ? "a" : var.open': "a",
    "var.shapes[*].kind": ["S", "N"],
    "var.shapes.*.name[1]": "7",
    "var.shapes.0.more == null": True,
    '[for i, n in local.names : "${i}${n}" if n != "c"]': ["0b", "1a"],
    "[for k, v in toset(local.names) : k]": ["a", "b"],
    '{for n in ["ab", "ac"] : substr(n, 0, 1) => n...}': {"a": ["ab", "ac"]},
    '{ (local.names[0]) = 1, "c" : 2, for = 3 }': {"b": 1, "c": 2, "for": 3},
    'try(local.names[5], var.shapes[0].gone, "else")': "else",
    "can(local.names.a)": False,
    "merge([{ a = 1, b = var.open }, null, { a = 2 }]...).a": 2,
    'lookup({ a = 1 }, "a", var.open)': 1,
    'format("%s-%03d%%", "a", 7)': "a-007%",
    'replace(join("_", sort(local.names)), "_", "-")': "a-b",
    "length(flatten([range(3), [[var.size]]]))": 4,
    'coalesce(null, "", element(local.names, 3))': "a",
    'jsonencode({ b = [1.50, null], a = "x" })': '{"a":"x","b":[1.5,null]}',
    "aws_s3_bucket.logs[1].bucket": "logs-1",
}


@pytest.mark.parametrize("expression", KNOWN)
def test_an_expression_has_terraforms_value(expression):
    value = evaluated(expression)
    assert value == KNOWN[expression]
    assert not isinstance(value, StandIn)


UNKNOWN = {
    'var.open == "prod" ? 1 : 2': "var.open (which has no default)",
    'try(var.open.a, "else")': "var.open",
    'lower(format("%s-a", var.open))': "var.open",
    "length(var.open)": "var.open",
    'contains([var.open], "open")': "var.open",
    "{ open = 1 }[var.open]": "var.open",
    "[for n in local.names : n if n == var.open]": "var.open",
    "local.elsewhere": "local.elsewhere (which is not declared here)",
    "local.circle": "refers to itself",
    "data.aws_region.here.name": "data.aws_region.here",
    'lookup(aws_s3_bucket.logs[0], "arn", "else")': "aws_s3_bucket.logs[0].arn",
    'try(file("name.txt"), "else")': "the function file",
    'replace("a", "/a/", "b")': "a regular expression",
    '"%{ if true }a%{ endif }"': "directive",
    "local.names[2]": "no member 2",
    "1 / 0": "divided by zero",
}


@pytest.mark.parametrize("expression", UNKNOWN)
def test_what_cannot_be_known_names_its_cause(expression):
    assert UNKNOWN[expression] in evaluated(expression).cause
