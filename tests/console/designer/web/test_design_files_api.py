import json
import secrets
import subprocess
import sys
from contextlib import suppress

import pytest

from console.commands.client import RestClient, RestError
from console.commands.loading import Source, load
from console.designer.model.design import Sample
from console.designer.model.documents import to_json
from tests.support.cluster import clean_environment, ringside
from tests.support.design_files import TEMPLATE, awkward_design, workbench_model
from tests.support.designs import NOTES, notes
from tests.support.replicated_templates import WORLDWIDE
from tests.support.workbooks import workbook


@pytest.fixture
def rest(cluster):
    return RestClient(cluster.url, cluster.env["RINGSIDE_TOKEN"])


@pytest.fixture
def upload(rest, tmp_path):
    def send(text):
        (tmp_path / "design").write_text(text)
        return rest.upload("designs/import/", tmp_path / "design", {})

    return send


@pytest.fixture
def name(cluster):
    name, client = f"files-{secrets.token_hex(4)}", cluster.client()
    yield name
    with suppress(client.exceptions.ResourceNotFoundException):
        client.delete_table(TableName=name)


def test_a_model_deploys_with_the_items_of_its_facets(cluster, upload, name):
    imported = upload(json.dumps(workbench_model(name=name)))
    assert imported["warnings"] == []
    assert cluster.rest("POST", f"designs/{imported['id']}/deploy/")[1]["tables"] == [name]
    assert cluster.client().scan(TableName=name, ConsistentRead=True)["Count"] == 3


def test_a_template_deploys_despite_its_warnings(cluster, upload, name):
    imported = upload(TEMPLATE.replace("${Stage}-${Kind}", name))
    assert imported["warnings"]
    assert cluster.rest("POST", f"designs/{imported['id']}/deploy/")[1]["tables"] == [name]


def test_a_terraform_folder_and_a_workbook_load(cluster, rest, name, tmp_path):
    (tmp_path / "main.tf").write_text(
        'resource "aws_dynamodb_table" "t" {\n name = var.name\n billing_mode = "PAY_PER_REQUEST"\n'
        ' hash_key = "id"\n attribute {\n name = "id"\n type = "S"\n }\n}'
    )
    (tmp_path / "terraform.tfvars").write_text(f'name = "{name}"')
    (tmp_path / "seed.xlsx").write_bytes(
        workbook(Notes=[["id"], ["no"]], **{name: [["id", "n"], ["007", 1.5]]})
    )
    load(rest, [Source.parse(str(tmp_path / "seed.xlsx")), Source.parse(str(tmp_path))])
    items = cluster.client().scan(TableName=name, ConsistentRead=True)["Items"]
    assert items == [{"id": {"S": "007"}, "n": {"N": "1.5"}}]


def test_a_var_file_may_have_any_name(cluster, tmp_path):
    (tmp_path / "main.tf").write_text(
        'variable "stage" {}\nvariable "key" {}\n'
        'resource "aws_dynamodb_table" "t" {\nname = var.stage\nhash_key = var.key\n'
        'billing_mode = "PAY_PER_REQUEST"\nattribute {\nname = var.key\ntype = "S"\n}\n}\n'
    )
    (tmp_path / "prod").write_text('stage = "prod"')
    (tmp_path / "keys.json").write_text('{"key": "id"}')
    values = [f"--var-file={tmp_path / name}" for name in ("prod", "keys.json")]
    done = ringside("import", tmp_path, *values, "--json", **cluster.env)
    assert done.returncode == 0, done.stderr
    design = json.loads(done.stdout)
    assert (design["name"], design["warnings"]) == ("prod", [])


def test_an_upload_takes_an_encoding(rest, tmp_path):
    file = tmp_path / "design"
    file.write_text(json.dumps(workbench_model() | {"ModelName": "Щи"}, ensure_ascii=False), "cp1251")
    with pytest.raises(RestError, match="name its encoding"):
        rest.upload("designs/import/", file)
    assert rest.upload("designs/import/", file, {"encoding": "cp1251"})["name"] == "Щи"


def test_refusals_name_their_cause(cluster, upload):
    with pytest.raises(RestError, match="is empty"):
        upload("")
    assert cluster.rest("POST", "designs/import/", {})[0] == 415
    status, reply = cluster.rest("GET", f"designs/{upload(TEMPLATE)['id']}/export/pdf/")
    assert status == 404
    assert all(
        each["name"] in reply["detail"] for each in cluster.rest("GET", "designs/formats/")[1]["results"]
    )


def test_the_generated_code_runs(cluster, rest, upload, name, tmp_path):
    design = awkward_design(name)
    script = tmp_path / "patterns.py"
    with script.open("wb") as file:
        rest.download(f"designs/{upload(to_json(design).decode())['id']}/export/boto3/", file)
    environment = clean_environment() | cluster.env | {"NO_PROXY": "*"}
    run = subprocess.run(
        [sys.executable, script], env=environment, capture_output=True, text=True, timeout=120
    )
    assert run.returncode == 0, run.stderr
    created, *results = run.stdout.splitlines()
    assert (created, len(results)) == (f"{name} created with 2 items", len(design.patterns))
    assert cluster.client().describe_time_to_live(TableName=name)["TimeToLiveDescription"]["AttributeName"]


def test_the_export_command_names_what_its_file_lacks(cluster, upload):
    run = ringside("export", "--design", upload(WORLDWIDE)["id"], "--format", "terraform", **cluster.env)
    assert (run.returncode, "TableClass" in run.stdout, "TableClass" in run.stderr) == (0, True, True)


def test_the_import_command_names_a_sample_that_it_did_not_deploy(cluster, name, tmp_path):
    design = notes(name=name, samples=(*NOTES.samples, Sample("Note", {"title": {"S": "No key"}})))
    (tmp_path / "notes.json").write_bytes(to_json(design))
    run = ringside("import", tmp_path / "notes.json", "--deploy", **cluster.env)
    assert (run.returncode, f"{name}: " in run.stderr) == (0, True), run.stderr
