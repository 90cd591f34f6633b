"""The entry point. Every pytest run loads it, so it imports nothing more until a fixture is used."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from pytest_ringside.cluster import Cluster
    from pytest_ringside.sandbox import Sandbox


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("ringside", "Ringside")
    group.addoption(
        "--ringside-nodes", type=int, metavar="N", help="nodes of the throwaway cluster (default: 3)"
    )
    group.addoption("--ringside-data", metavar="DIR", help="use the cluster that runs in this data folder")
    group.addoption(
        "--ringside-attach", action="store_true", help="use the cluster that `ringside env`'s variables name"
    )


@pytest.fixture(scope="session")
def ringside_cluster(
    pytestconfig: pytest.Config, tmp_path_factory: pytest.TempPathFactory
) -> Iterator["Cluster"]:
    """A Ringside cluster for the whole run: a throwaway one, unless an option names one that is running."""
    from console.common.launching.errors import LaunchError
    from pytest_ringside.cluster import Cluster
    from pytest_ringside.throwaway import DEFAULT_NODES, throwaway

    nodes, data, attach = (pytestconfig.getoption(f"ringside_{name}") for name in ("nodes", "data", "attach"))
    if (nodes is not None) + (data is not None) + attach > 1:
        pytest.fail("Give only one of --ringside-nodes, --ringside-data and --ringside-attach.", False)
    with ExitStack() as stack:
        try:
            if attach:
                cluster = Cluster.from_environment()
            elif data is not None:
                cluster = Cluster.in_folder(pytestconfig.invocation_params.dir / data)
            else:
                folder = tmp_path_factory.mktemp("ringside")
                cluster = stack.enter_context(throwaway(folder, DEFAULT_NODES if nodes is None else nodes))
            cluster.rest("GET", "cluster/")
        except LaunchError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        yield cluster


@pytest.fixture
def ringside(ringside_cluster: "Cluster") -> Iterator["Sandbox"]:
    """Makes clients, tables and faults on the cluster, and removes them after the test."""
    from pytest_ringside.sandbox import Sandbox

    with Sandbox(ringside_cluster) as sandbox:
        yield sandbox


@pytest.fixture
def ringside_client(ringside: "Sandbox") -> Any:
    """A boto3 DynamoDB client of the cluster. It retries as boto3 does in production."""
    return ringside.client()


@pytest.fixture
def ringside_env(ringside_cluster: "Cluster", monkeypatch: pytest.MonkeyPatch) -> dict[str, str]:
    """Points the AWS clients that the test's code or subprocesses go on to make at the cluster."""
    import boto3

    from console.launcher.environment import FOREIGN_VARIABLES

    variables = ringside_cluster.variables | {
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS": "false",
    }
    for name in FOREIGN_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    # boto3.client() keeps the credentials that it first found.
    monkeypatch.setattr(boto3, "DEFAULT_SESSION", None)
    return variables
