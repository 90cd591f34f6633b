import os
import secrets
from contextlib import ExitStack, contextmanager, nullcontext

import pytest
from django.conf import settings
from django.core.management import call_command
from django.db import connections
from psycopg.conninfo import conninfo_to_dict

from tests.support.browser import browser_turn, running_browser
from tests.support.cluster import Cluster
from tests.support.pool import Pool, mended
from tests.support.postgres import running_postgres

# These run first, in this order, so that no process is left with a long file when the others are done.
# The files that borrow a cluster follow each other, so that it is handed on.
LONGEST_FIRST = (
    "tests/failures/test_drills.py",
    "tests/failures/test_failover.py",
    "tests/failures/test_elastic_ring.py",
    "tests/failures/test_bad_disks.py",
    "tests/failures/test_archive.py",
    "tests/failures/test_rebuilds.py",
    "tests/failures/test_full_disk.py",
    "tests/failures/test_reclaiming.py",
    "tests/failures/test_deleted_admin.py",
    "tests/failures/",
    "tests/experiments/",
    "tests/browser/",
    "tests/simulation/",
)

_HAS_FAILED = pytest.StashKey[bool]()


def pytest_configure(config):
    os.environ["RINGSIDE_POSTGRES_CACHE"] = str(config.rootpath / ".pytest_cache" / "ringside")
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    settings.SECRET_KEY = secrets.token_urlsafe()
    # Whatever cluster the developer's shell points at, tests must not reach it.
    settings.RINGSIDE_DATA = settings.RINGSIDE_LAUNCHER_SOCKET = None
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher", *settings.PASSWORD_HASHERS]


def pytest_collection_modifyitems(items):
    def rank(item):
        return next(at for at, start in enumerate((*LONGEST_FIRST, "")) if item.nodeid.startswith(start))

    items.sort(key=rank)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed:
        item.stash[_HAS_FAILED] = True
    return report


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    with running_postgres(tmp_path_factory.mktemp("postgres")) as server:
        yield server


@pytest.fixture(scope="session")
def django_db_setup(postgres, django_test_environment, django_db_blocker):
    """Put pytest-django's `db` on the throwaway server."""
    settings.RINGSIDE_CONTROL_URL = postgres.create_database()
    parts = conninfo_to_dict(settings.RINGSIDE_CONTROL_URL)
    connections["default"].settings_dict.update(
        NAME=parts["dbname"], USER=parts["user"], PASSWORD="", HOST=parts["host"], PORT=parts["port"]
    )
    with django_db_blocker.unblock():
        call_command("migrate", verbosity=0, run_syncdb=True, skip_checks=True)
    yield
    with django_db_blocker.unblock():
        connections.close_all()


@contextmanager
def _clusters(tmp_path_factory):
    with ExitStack() as stack:

        def start(*flags, **options):
            cluster = Cluster(tmp_path_factory.mktemp("cluster"), *flags, **options)
            stack.callback(cluster.remove)
            return cluster.start()

        yield start


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """Six nodes that check signatures. All tests share them, so none may break them."""
    with _clusters(tmp_path_factory) as start:
        yield start("--no-demo")


@pytest.fixture(scope="module")
def start_cluster(tmp_path_factory):
    """Start a cluster to break: `start_cluster("--no-demo", variables={...})`. It ends with the module."""
    with _clusters(tmp_path_factory) as start:
        yield start


@pytest.fixture(scope="session")
def pool(tmp_path_factory):
    with _clusters(tmp_path_factory) as start:
        yield Pool(start)


@pytest.fixture(scope="module")
def borrow_cluster(pool):
    """Like `start_cluster`, but other modules have it before and after. Each test must use `take_turn`."""
    with ExitStack() as stack:
        yield lambda *flags, **options: stack.enter_context(pool.lend(*flags, **options))


@pytest.fixture(scope="module", autouse=True)
def _no_idle_clusters(request, pool):
    """An idle cluster costs processor time, so it is kept only while the next module may want it."""
    tests = (item for item in request.session.items if item.path == request.path)
    if not any("borrow_cluster" in test.fixturenames for test in tests):
        pool.empty()


@pytest.fixture
def take_turn(request):
    """`take_turn(cluster)` gives the cluster healthy, and has it healed or replaced after the test."""

    def has_failed():
        return _HAS_FAILED in request.node.stash

    with ExitStack() as stack:
        yield lambda cluster: stack.enter_context(mended(cluster, has_failed))


@pytest.fixture(scope="module")
def six_nodes(borrow_cluster):
    """To borrow. Their logs are short, so that a replica that was away soon needs a snapshot."""
    return borrow_cluster("--no-demo", variables={"RINGSIDE_LOG_RETENTION": "20"})


@pytest.fixture(scope="module")
def three_nodes(borrow_cluster):
    return borrow_cluster("--no-demo", "--nodes", 3)


@pytest.fixture(scope="session")
def browser():
    with running_browser() as browser:
        yield browser


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    with browser_turn() if "browser" in item.fixturenames else nullcontext():
        return (yield)
