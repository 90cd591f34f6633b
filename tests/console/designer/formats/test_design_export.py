import ast
import json
import re
from dataclasses import replace

import pytest

from console.designer.formats.writing import offers, write_design
from console.designer.model.design import Design, TableDesign
from console.designer.model.samples import items_of
from console.designer.model.tables import create_request
from storeengine.errors import ValidationError
from tests.support.design_files import AWKWARD, GLOBAL_TABLE, TEMPLATE, awkward_design, read, workbench_model
from tests.support.replicated_templates import CDK, SCALED, WORLDWIDE

DESIGNS = {
    "awkward": awkward_design,
    "template": lambda: read(TEMPLATE)[0],
    "global": lambda: read(GLOBAL_TABLE)[0],
    "worldwide": lambda: read(WORLDWIDE)[0],
    "scaled": lambda: read(SCALED)[0],
}


def exported(design, name):
    return write_design(design, name)[1]


@pytest.mark.parametrize("kind", DESIGNS)
def test_ringsides_own_file_comes_back_whole(kind):
    design = DESIGNS[kind]()
    assert read(exported(design, "ringside")) == (design, [])


@pytest.mark.parametrize("name", ["cloudformation", "cloudformation-json"])
@pytest.mark.parametrize("kind", DESIGNS)
def test_a_template_comes_back_as_the_same_table(kind, name):
    [before] = (design := DESIGNS[kind]()).tables
    [after] = read(exported(design, name))[0].tables
    assert create_request(after) == create_request(before)
    assert after.ttl_attribute == before.ttl_attribute
    for member in ("scaling", "properties", "index_properties"):
        assert after.kept.get(member) == before.kept.get(member)
    for old, new in zip(before.kept.get("replicas", ()), after.kept.get("replicas", ()), strict=True):
        assert old.items() <= new.items()


def test_what_the_import_could_not_know_is_asked_for():
    design = read(TEMPLATE)[0]
    template = json.loads(exported(design, "cloudformation-json"))
    assert set(template["Parameters"]) == {"KeyArn", "SharedStream"}
    assert template["Resources"]["Orders"]["Properties"]["SSESpecification"]["KMSMasterKeyId"] == {
        "Ref": "KeyArn"
    }
    assert "kms_key_arn = var.key_arn" in exported(design, "terraform")


def test_a_workbench_model_keeps_its_items_facets_and_aliases():
    design = read(workbench_model())[0]
    text = exported(design, "workbench")
    [before], [after] = design.tables, read(text)[0].tables
    assert create_request(after) == create_request(before)
    assert sorted(map(repr, after.samples)) == sorted(map(repr, before.samples))
    assert '"PartitionKeyAlias": "ISBN"' in text


def test_a_workbench_model_says_what_it_cannot_hold():
    design = awkward_design()
    after = read(exported(design, "workbench"))[0]
    assert items_of(after.tables[0]) == items_of(design.tables[0])
    assert "by-two has keys of several attributes" in after.description
    assert "by-bytes is a local index" in after.description


def test_text_stays_text_in_terraform():
    written = r'''"a \"b\" 'c' $${d} \u0024$${e} %%{f} \\ é\n\"\"\"); raise SystemExit #"'''
    assert f"name = {written}\n" in exported(awkward_design(), "terraform")


def test_text_stays_text_in_python():
    module = ast.parse(exported(awkward_design(), "boto3"))
    functions = [node for node in module.body if isinstance(node, ast.FunctionDef)]
    assert AWKWARD in [ast.get_docstring(each, clean=False) for each in functions]
    assert len({each.name for each in functions}) == len(functions)


def test_text_that_cloudformation_would_look_up_is_refused():
    design = awkward_design()
    design = replace(design, tables=(replace(design.tables[0], ttl_attribute="{{resolve:ssm:a}}"),))
    with pytest.raises(ValidationError, match="no way to escape"):
        exported(design, "cloudformation")


def test_only_ringsides_own_file_holds_an_unfinished_design():
    design = Design(tables=(TableDesign("draft"),))
    assert read(exported(design, "ringside"))[0] == design
    with pytest.raises(ValidationError, match=r"'draft' cannot be exported yet.*no partition key"):
        exported(design, "terraform")


def blocks(template, header):
    """The Terraform blocks that start so, each on one line."""
    pattern = rf"^( *){re.escape(header)}.*?^\1}}"
    found = re.finditer(pattern, exported(read(template)[0], "terraform"), re.MULTILINE | re.DOTALL)
    return [" ".join(each[0].split()) for each in found]


def test_a_replica_keeps_its_key_policy_and_tags_in_terraform():
    dublin, _ = blocks(WORLDWIDE, "replica {")
    assert 'kms_key_arn = "arn:aws:kms:eu-west-1:111122223333:key/1234abcd"' in dublin
    [policy] = blocks(WORLDWIDE, 'resource "aws_dynamodb_resource_policy"')
    [tag] = blocks(WORLDWIDE, 'resource "aws_dynamodb_tag"')
    assert '"Sid" = "Auditors"' in policy
    assert 'key = "site" value = "dublin"' in tag
    assert all('r.arn if r.region_name == "eu-west-1"' in each for each in (policy, tag))


def test_terraform_looks_a_key_alias_up_in_its_own_region():
    holders = [*blocks(WORLDWIDE, "server_side_encryption"), blocks(WORLDWIDE, "replica {")[1]]
    labels = [re.findall(r"kms_key_arn = data\.aws_kms_key\.(\w+)\.arn", each) for each in holders]
    home, mumbai = (blocks(WORLDWIDE, f'data "aws_kms_key" "{label}"')[0] for [label] in labels)
    assert 'region = "us-east-1" key_id = "alias/carts"' in home
    assert 'region = "ap-south-1" key_id = "arn:aws:kms:ap-south-1:111122223333:alias/carts"' in mumbai


def test_a_retained_table_is_guarded_in_terraform():
    assert blocks(WORLDWIDE, "lifecycle") == ["lifecycle { prevent_destroy = true }"]


def test_terraform_leaves_an_auto_scaled_index_to_its_policy():
    [table] = blocks(SCALED, 'resource "aws_dynamodb_table"')
    assert "ignore_changes = [global_secondary_index]" in table


def test_cooldowns_and_scheduled_actions_reach_terraform():
    [policy] = blocks(SCALED, 'resource "aws_appautoscaling_policy"')
    assert "scale_in_cooldown = 300 scale_out_cooldown = 0" in policy
    [action] = blocks(SCALED, 'resource "aws_appautoscaling_scheduled_action"')
    assert 'schedule = "cron(0 8 * * ? *)" timezone = "Europe/Dublin"' in action
    assert 'start_time = "2030-01-01T00:00:00Z" end_time = "2031-01-01T00:00:00Z"' in action
    assert "min_capacity = 40 max_capacity = 400" in action


def test_cooldowns_and_scheduled_actions_reach_cloudformation():
    resources = json.loads(exported(read(SCALED)[0], "cloudformation-json"))["Resources"]
    _, target, policy = (each["Properties"] for each in resources.values())
    tracking = policy["TargetTrackingScalingPolicyConfiguration"]
    assert (tracking["ScaleInCooldown"], tracking["ScaleOutCooldown"]) == (300, 0)
    [action] = target["ScheduledActions"]
    assert action["ScalableTargetAction"] == {"MinCapacity": 40, "MaxCapacity": 400}


def test_a_replica_that_cdk_adds_is_exported():
    assert blocks(CDK, "replica {") == ['replica { region_name = "eu-west-1" }']


@pytest.mark.parametrize(
    ("template", "name", "lacking"),
    [
        (WORLDWIDE, "terraform", ["RecoveryPeriodInDays", "TableClass", "RetainExceptOnCreate"]),
        (WORLDWIDE, "boto3", ["the replica in eu-west-1", "DeletionPolicy"]),
        (SCALED, "workbench", ["ScheduledActions", "ScaleInCooldown"]),
        (WORLDWIDE.replace("Tags:", "NewThisYear:"), "terraform", ["NewThisYear"]),
        (SCALED + "  Cache: {Type: AWS::DAX::Cluster, Properties: {A: orders}}", "cloudformation", ["Cache"]),
    ],
    ids=["terraform", "boto3", "workbench", "an unknown member", "a resource that was not imported"],
)
def test_what_a_file_cannot_carry_is_named_in_it_and_in_its_offer(template, name, lacking):
    design = read(template)[0]
    text = exported(design, name)
    [omissions] = [each["omissions"] for each in offers(design) if each["name"] == name]
    assert [each for each in lacking if each not in " ".join(omissions)] == []
    assert [each for each in omissions if each not in text] == []
