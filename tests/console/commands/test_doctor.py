import uuid

import psycopg
import pytest

from console.cluster.models import Node
from console.cluster.nodes.bootstrap import NodeServer, found_ring
from console.commands.doctor import cluster as checks
from console.commands.doctor import servers
from tests.support.cluster import ringside


def troubles(findings):
    return [f"{one.grade} {one.subject}: {one.words}" for one in findings if one.grade != "ok"]


def test_a_healthy_cluster_has_no_problem(cluster):
    cluster.wait_healthy()
    run = ringside("doctor", "--data", cluster.data)
    assert run.returncode == 0, run.stdout + run.stderr
    passed = {line.split()[1] for line in run.stdout.splitlines() if line.startswith("ok")}
    assert {"control", "ring", "n1", "n3", "api", "engine"} <= passed


def test_before_a_first_start_it_checks_the_machine_and_makes_nothing(tmp_path):
    run = ringside("doctor", "--data", tmp_path / "data", RINGSIDE_POSTGRES_BIN=str(tmp_path))
    assert run.returncode == 1
    assert "problem  PostgreSQL   RINGSIDE_POSTGRES_BIN is" in run.stdout
    assert "There is no cluster" in run.stdout
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"RINGSIDE_CONTROL_URL": "postgresql://ada:hunter2@[broken"}, "RINGSIDE_CONTROL_URL is no"),
        ({"RINGSIDE_PORT": "eighty"}, "RINGSIDE_PORT must be a whole number"),
        pytest.param({}, "The control database does not answer", marks=pytest.mark.long),
    ],
)
def test_a_deployment_that_is_set_up_wrongly(tmp_path, variables, words):
    nowhere = {"RINGSIDE_CONTROL_URL": f"postgresql://ada:hunter2@/db?host={tmp_path}"}
    run = ringside("doctor", **nowhere | variables)
    assert (run.returncode, run.stderr) == (1, "")
    assert words in run.stdout
    assert "hunter2" not in run.stdout


def test_each_node_is_told_what_is_wrong_with_it(db, postgres, tmp_path):
    urls = {name: postgres.create_database() for name in ("n1", "n2", "n3")}
    found_ring([NodeServer(name, "a", url) for name, url in urls.items()], managed=False)
    Node.objects.filter(name="n1").update(url=f"postgresql://ada:hunter2@/db?host={tmp_path}")
    Node.objects.filter(name="n2").update(incarnation=uuid.uuid4())
    with psycopg.connect(urls["n3"]) as connection:
        connection.execute("UPDATE ringside.node SET functions_digest = 'older'")
    report = "\n".join(troubles(checks.examine()))
    for words in (
        "warning ring: With fewer than three zones",
        "problem n1: It does not answer",
        "problem n2: Its database no longer holds this node",
        "problem n3: It was set up by another release",
        "problem engine: No engine",
        "problem ranges: Their state is unknown",
        "warning users: There is no admin",
    ):
        assert words in report
    assert "hunter2" not in report


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("DELETE FROM django_migrations WHERE app = 'metrics'", "not migrated to this release"),
        ("INSERT INTO django_migrations VALUES (DEFAULT, 'cluster', '9999_later', now())", "newer release"),
    ],
)
def test_a_control_database_of_another_release(db, change, words):
    checks.connection.cursor().execute(change)
    assert words in troubles(checks.examine())[-1]


def test_a_read_only_server_and_a_wrong_clock(postgres, monkeypatch):
    with psycopg.connect(postgres.create_database(), autocommit=True) as connection:
        usual = set(troubles(servers.examine("n1", connection)))
        connection.execute("SET default_transaction_read_only = on")
        monkeypatch.setattr(servers, "time", type("Clock", (), {"time": staticmethod(lambda: 0.0)}))
        read_only, clock = sorted(set(troubles(servers.examine("n1", connection))) - usual)
    assert read_only.startswith("problem n1: It is read-only")
    assert clock.startswith("warning n1: Its clock is")


def test_plain_http_beyond_loopback_is_a_warning(db, settings):
    settings.RINGSIDE_HOST = "0.0.0.0"
    assert troubles(checks.examine())[0].startswith("warning TLS: It is off")
