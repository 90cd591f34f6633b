import jsonschema
import pytest
from django.core.management import call_command

from tests.support.tables import rest_table


def test_the_schema_is_valid_and_has_no_warnings(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yml")
    assert "/api/v1/tables/{name}/query/" in (tmp_path / "schema.yml").read_text()


def _as_json_schema(node):
    """OpenAPI 3.0 says `nullable` where JSON Schema allows the type null."""
    if isinstance(node, list):
        return [_as_json_schema(child) for child in node]
    if not isinstance(node, dict):
        return node
    converted = {name: _as_json_schema(child) for name, child in node.items()}
    return {"anyOf": [converted, {"type": "null"}]} if node.get("nullable") else converted


@pytest.fixture(scope="module")
def schema(cluster):
    return _as_json_schema(cluster.rest("GET", "schema/")[1])


def _check(schema, operation, reply):
    shape = operation["responses"]["200"]["content"]["application/json"]["schema"]
    jsonschema.validate(reply, {**shape, "components": schema["components"]})


@pytest.mark.parametrize("path", ["cluster", "nodes", "ranges", "events", "metrics", "faults", "demo"])
def test_replies_have_the_shape_that_it_gives(cluster, schema, path):
    status, reply = cluster.rest("GET", f"{path}/")
    assert status == 200
    _check(schema, schema["paths"][f"/api/v1/{path}/"]["get"], reply)


def _example(operation):
    return operation["requestBody"]["content"]["application/json"]["examples"]["Example"]["value"]


def test_the_examples_that_name_a_table_work(cluster, schema):
    calls = [
        ("patch", "tables/{name}/"),
        ("put", "tables/{name}/ttl/"),
        ("post", "transactions/write/"),
        ("post", "transactions/read/"),
        ("post", "statements/execute/"),
        ("post", "statements/batch/"),
        ("post", "statements/transaction/"),
        ("post", "tables/{name}/stream/"),
        ("post", "tables/{name}/tags/"),
        ("post", "tables/{name}/indexes/"),
    ]
    with rest_table(cluster, "notes", id="S") as table:
        for method, path in calls:
            operation = schema["paths"][f"/api/v1/{path}"][method]
            status, reply = cluster.rest(method.upper(), path.format(name=table.name), _example(operation))
            assert str(status) in operation["responses"], (path, reply)
            if status == 200:
                _check(schema, operation, reply)
        for part in ("indexes/", "tags/", "ttl/", ""):
            _check(
                schema, schema["paths"][f"/api/v1/tables/{{name}}/{part}"]["get"], table.rest("GET", part)[1]
            )


def test_its_examples_work(cluster, schema):
    with rest_table(cluster, id="S") as table:
        _check(schema, schema["paths"]["/api/v1/tables/"]["get"], cluster.rest("GET", "tables/")[1])
        for verb in ("put", "update", "get", "query", "scan", "delete"):
            operation = schema["paths"][f"/api/v1/tables/{{name}}/{verb}/"]["post"]
            _check(schema, operation, table.call(verb, **_example(operation)))
