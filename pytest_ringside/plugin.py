"""The entry point. Every pytest run loads it, so it imports nothing more until a fixture is used."""

from argparse import Namespace
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from pytest_ringside.cluster import Cluster
    from pytest_ringside.sandbox import Sandbox
    from pytest_ringside.shaking.session import Shaker
    from pytest_ringside.turns import Turns

# What is left of a real AWS session. Clients would send its token with our key, or prefer its profile.
FOREIGN_VARIABLES = (
    "AWS_SESSION_TOKEN",
    "AWS_SECURITY_TOKEN",
    "AWS_CREDENTIAL_EXPIRATION",
    "AWS_PROFILE",
    "AWS_DEFAULT_PROFILE",
)

_SHARED_FOLDER = pytest.StashKey[Path]()
_TURNS: "pytest.StashKey[Turns]" = pytest.StashKey()
_SHAKER: "pytest.StashKey[Shaker]" = pytest.StashKey()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("ringside", "Ringside")
    group.addoption("--ringside-nodes", type=int, metavar="N", help="use a throwaway cluster of N nodes")
    group.addoption(
        "--ringside-regions",
        metavar="HOME,OTHER",
        help="the Regions of a throwaway cluster; a running one must have them",
    )
    group.addoption("--ringside-data", metavar="DIR", help="use the cluster that runs in this data folder")
    group.addoption(
        "--ringside-attach", action="store_true", help="use the cluster that `ringside env`'s variables name"
    )
    group.addoption(
        "--ringside-shake", action="store_true", help="run each test again under DynamoDB's and SQS's faults"
    )
    group.addoption(
        "--ringside-shake-seconds",
        type=float,
        default=60,
        metavar="N",
        help="shake each test for about this long at most (default: 60)",
    )
    group.addoption("--ringside-shake-accepted", metavar="FILE", help="the file of accepted findings")
    group.addoption(
        "--ringside-shake-repeat", metavar="RUN", help="make only this run, which a finding names"
    )


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """A conftest.py or a settings file may make clients as soon as it is read."""
    _prepare_to_shake(early_config, early_config.known_args_namespace)


def pytest_configure(config: pytest.Config) -> None:
    """For a plugin that a conftest.py has loaded, which is too late for the hook above."""
    _prepare_to_shake(config, config.option)


def _prepare_to_shake(config: pytest.Config, options: Namespace) -> None:
    is_wanted = options.ringside_shake or options.ringside_shake_repeat is not None
    if not is_wanted or options.help or options.version or _SHAKER in config.stash:
        return
    from pytest_ringside.errors import RingsideError
    from pytest_ringside.shaking.session import shaking

    stack = ExitStack()
    config.add_cleanup(stack.close)
    try:
        config.stash[_SHAKER] = stack.enter_context(shaking(config, options))
    except RingsideError as error:
        raise pytest.UsageError(str(error)) from None


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    """xdist calls this for each worker, in the process that outlasts them all."""
    from pytest_ringside.throwaway import hosting

    config = node.config
    if node.gateway.spec.popen:
        _move_to_own_sandbox(node.gateway, config)
    # No fixture can be had here. xdist finds its workers' folders in the same way.
    if not node.gateway.spec.popen or not hasattr(config, "_tmp_path_factory"):
        return
    if _SHARED_FOLDER not in config.stash:
        config.stash[_SHARED_FOLDER] = config._tmp_path_factory.mktemp("ringside")
        stack = ExitStack()
        stack.enter_context(hosting(config.stash[_SHARED_FOLDER]))
        config.add_cleanup(stack.close)
    node.workerinput["ringside_folder"] = str(config.stash[_SHARED_FOLDER])


def _move_to_own_sandbox(gateway: Any, config: pytest.Config) -> None:
    """Before pytest starts in the worker, as a conftest.py or a settings file may make clients at once."""
    from pytest_ringside.errors import RingsideError
    from pytest_ringside.workers import copy_for

    stack = ExitStack()
    config.add_cleanup(stack.close)
    try:
        variables = stack.enter_context(copy_for(gateway.id))
    except RingsideError as error:
        raise pytest.UsageError(f"Ringside has no sandbox for the worker {gateway.id}. {error}") from None
    if variables:
        channel = gateway.remote_exec("import os; os.environ.update(channel.receive())")
        channel.send(variables)
        channel.waitclose()


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, object, object]:
    stash = item.config.stash
    if _TURNS in stash:
        stash[_TURNS].join()
    try:
        return (yield)
    finally:
        if _TURNS in stash:
            stash[_TURNS].leave()


@pytest.fixture(scope="session")
def ringside_cluster(
    request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory
) -> Iterator["Cluster"]:
    """A Ringside cluster for the whole run: one that is running, or else a throwaway one."""
    from pytest_ringside import choosing
    from pytest_ringside.errors import RingsideError
    from pytest_ringside.throwaway import hosting
    from pytest_ringside.turns import Turns

    config = request.config
    worker = getattr(config, "workerinput", {})
    resets = any("ringside_sandbox" in getattr(item, "fixturenames", ()) for item in request.session.items)
    with ExitStack() as stack:
        turns = None
        if shared := worker.get("ringside_folder"):
            turns = config.stash[_TURNS] = Turns(Path(shared))
            stack.callback(turns.close)
            stack.callback(config.stash.__delitem__, _TURNS)
            turns.join()

        def host() -> Path:
            if shared:
                return Path(shared)
            folder = tmp_path_factory.mktemp("ringside")
            stack.enter_context(hosting(folder))
            return folder

        try:
            if _SHAKER in config.stash:
                cluster = config.stash[_SHAKER].cluster
            else:
                folder, name = config.invocation_params.dir, worker.get("workerid")
                wish = choosing.Wish.of(config.option, folder, name, resets=resets)
                cluster = stack.enter_context(choosing.chosen(wish, host))
        except RingsideError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        cluster.turns = turns
        yield cluster


@pytest.fixture
def ringside(ringside_cluster: "Cluster", request: pytest.FixtureRequest) -> Iterator["Sandbox"]:
    """Makes clients, tables and faults on the cluster, and removes them after the test."""
    from pytest_ringside.sandbox import Sandbox

    # Here, so that it comes before and after all that any other fixture does for the test.
    resets = "ringside_sandbox" in request.node.fixturenames
    with ExitStack() as stack:
        if resets:
            (ringside_cluster.reset if ringside_cluster.is_saved else ringside_cluster.save)()
            # Or the next wider fixture would save what this test leaves.
            stack.callback(ringside_cluster.reset)
        yield stack.enter_context(Sandbox(ringside_cluster))


@pytest.fixture
def ringside_sandbox(ringside: "Sandbox", request: pytest.FixtureRequest) -> "Sandbox":
    """`ringside`, in a sandbox that is reset to the last `ringside_cluster.save()` for each test."""
    if "ringside_sandbox" not in request.node.fixturenames:
        pytest.fail("Name `ringside_sandbox` as an argument. The reset comes before the test starts.", False)
    return ringside


@pytest.fixture
def ringside_client(ringside: "Sandbox") -> Any:
    """A boto3 DynamoDB client of the cluster. It retries as boto3 does in production."""
    return ringside.client()


@pytest.fixture
def ringside_env(ringside: "Sandbox", monkeypatch: pytest.MonkeyPatch) -> dict[str, str]:
    """Points the AWS clients that the test's code or subprocesses go on to make at the cluster."""
    import boto3

    variables = ringside.cluster.variables | {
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
