"""OpenTofu applies the example module. TOFU_PREFIX names a folder that has it and the AWS provider:

micromamba create -p FOLDER -c conda-forge opentofu terraform-provider-aws
"""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from pytest_ringside.variables import confined
from tests.support.regions import EUROPE, HOME, client_in, with_regions
from tests.support.sandboxes import sandbox

MODULE = Path(__file__).parents[2] / "examples" / "terraform" / "main.tf"
PREFIX = os.environ.get("TOFU_PREFIX")

pytestmark = [
    pytest.mark.exhaustive,
    pytest.mark.timeout(1800),
    pytest.mark.skipif(not PREFIX, reason="TOFU_PREFIX is not set"),
]


@pytest.fixture
def inside(cluster):
    with sandbox(with_regions(cluster)) as inside:
        yield inside


@pytest.fixture
def tofu(inside, tmp_path):
    """It inherits no variable, checks for no update, and has our endpoint for every service."""
    shutil.copy(MODULE, tmp_path)
    (tmp_path / "tofurc").write_text("disable_checkpoint = true\n")
    own = {"HOME": str(tmp_path), "TF_CLI_CONFIG_FILE": str(tmp_path / "tofurc"), "CHECKPOINT_DISABLE": "1"}

    def run(command, *arguments):
        done = subprocess.run(
            [f"{PREFIX}/bin/tofu", command, "-no-color", "-input=false", *arguments],
            cwd=tmp_path,
            env=confined(own, inside.env),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=900,
        )
        (tmp_path / f"{command}.log").write_text(done.stdout)
        assert done.returncode == 0, done.stdout[-6000:]

    return run


def test_a_module_applies_plans_nothing_more_and_is_destroyed(inside, tofu):
    tofu("init", f"-plugin-dir={PREFIX}/plugins")
    tofu("apply", "-auto-approve")

    home, europe, sqs = client_in(inside, HOME), client_in(inside, EUROPE), inside.client(service="sqs")
    assert europe.list_tables()["TableNames"] == ["carts", "orders"]
    scaled = client_in(inside, EUROPE, "application-autoscaling")
    assert len(scaled.describe_scaling_policies(ServiceNamespace="dynamodb")["ScalingPolicies"]) == 4
    assert [one["max_units"] for one in inside.rest("GET", "tables/orders/scaling/")[1]["policies"]] == [
        200
    ] * 4
    assert len(sqs.list_queues()["QueueUrls"]) == 2

    # The exit status is 2 if anything would change.
    tofu("plan", "-detailed-exitcode")
    tofu("destroy", "-auto-approve")
    assert home.list_tables()["TableNames"] == europe.list_tables()["TableNames"] == []
    assert not sqs.list_queues().get("QueueUrls")
