"""The jobs themselves, and a real worker process on the test database."""

import os
import signal
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from types import SimpleNamespace

import psutil
import psycopg
import pytest
from django.contrib.sessions.models import Session
from django.db import connection
from django.utils import timezone
from psycopg.conninfo import make_conninfo

from console.access.accounts.tasks import clear_expired_sessions
from console.cluster import tasks as cluster_tasks
from console.cluster.catalog import jobs as catalog_jobs
from console.cluster.catalog.tables import entries
from console.cluster.models import Event, Fault, Process
from console.common.jobs import celery
from console.common.jobs.declaring import JOBS, Job, JobRef, job
from console.common.jobs.schedule import ScheduleThread
from console.launcher.procfile import read_procfile
from console.processes.worker import app
from storeengine.items.schema import Index, IndexKeys, KeyAttribute, KeySchema, Replication, TableDefinition
from tests.support import stepped_clock
from tests.support.waiting import wait_for

WORKER_COMMAND = read_procfile()["worker"].split()[2:]


def ago(**span):
    return timezone.now() - timedelta(**span)


def expired_session():
    return Session.objects.create(session_key=uuid.uuid4().hex, expire_date=ago(seconds=1))


def queued():
    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM pgmq.q_ringside")
        return cursor.fetchone()[0]


@contextmanager
def running_worker(settings, folder, *python_arguments, waiting=(), stderr=None):
    with connection.cursor() as cursor:
        # What an earlier test left there would run jobs that this one waits for.
        cursor.execute("DELETE FROM pgmq.q_ringside")
    assert all(celery.send(*message) for message in waiting)
    environment = {
        **os.environ,
        "RINGSIDE_CONTROL_URL": settings.RINGSIDE_CONTROL_URL,
        "RINGSIDE_SECRET_KEY": settings.SECRET_KEY,
        "CELERY_BROKER_URL": "memory://another-project",
    }
    command = [sys.executable, *python_arguments, *WORKER_COMMAND]
    with subprocess.Popen(command, cwd=folder, env=environment, stderr=stderr) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture
def worker(transactional_db, settings, tmp_path):
    with running_worker(settings, tmp_path, "-m") as process:
        yield process


def runs_a_job():
    expired_session()
    assert clear_expired_sessions.send()
    return wait_for(lambda: not Session.objects.exists(), timeout_s=60)


@contextmanager
def outage(url):
    """Cut every connection to the test database, and refuse new ones."""
    name = connection.settings_dict["NAME"]
    connection.close()
    with psycopg.connect(make_conninfo(url, dbname="postgres"), autocommit=True) as server:
        server.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        try:
            server.execute(
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s", [name]
            )
            yield
        finally:
            server.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")


def test_worker_is_one_process_that_leaves_no_files(worker, tmp_path):
    assert runs_a_job()
    assert psutil.Process(worker.pid).children() == []
    worker.send_signal(signal.SIGTERM)
    assert worker.wait(30) == 0
    assert list(tmp_path.iterdir()) == []


def test_worker_and_senders_outlast_an_outage(worker, settings):
    assert runs_a_job()
    with outage(settings.RINGSIDE_CONTROL_URL):
        assert not clear_expired_sessions.send()
    assert runs_a_job()


def test_worker_stops_during_an_outage(worker, settings):
    assert runs_a_job()
    with outage(settings.RINGSIDE_CONTROL_URL):
        worker.send_signal(signal.SIGTERM)
        assert worker.wait(30) == 0


def test_jobs_that_never_end_hold_up_no_other_kind(worker, settings):
    Event.objects.create(message="old", at=ago(days=31))
    with psycopg.connect(settings.RINGSIDE_CONTROL_URL) as blocker:
        blocker.execute("LOCK django_session")
        assert all(clear_expired_sessions.send() for _ in range(100))
        assert cluster_tasks.prune_history.send()
        wait_for(lambda: not Event.objects.filter(message="old").exists(), timeout_s=60)


@pytest.mark.long
def test_a_job_with_a_long_period_runs_soon_after_the_start(worker):
    expired_session()
    wait_for(lambda: not Session.objects.exists(), timeout_s=90)


@pytest.mark.long
def test_periodic_jobs_go_on_when_the_clock_steps(transactional_db, settings, tmp_path):
    def sent():
        with connection.cursor() as cursor:
            cursor.execute("SELECT last_value FROM pgmq.q_ringside_msg_id_seq")
            return cursor.fetchone()[0]

    def step(seconds):
        (tmp_path / "next").write_text(str(seconds))
        (tmp_path / "next").replace(tmp_path / "clock")

    definition = TableDefinition("expiring", KeySchema(KeyAttribute("pk", "S")), ttl_attribute="until")
    entries.create(definition)
    step(0)
    with running_worker(settings, tmp_path, "-P", stepped_clock.__file__):
        assert runs_a_job()
        for seconds in (-3600, 86400, 0):
            step(seconds)
            enough = sent() + 1
            wait_for(lambda enough=enough: sent() > enough, timeout_s=60)


def test_the_schedule_queues_each_periodic_job(transactional_db):
    before, names = queued(), [name for name, one in JOBS.items() if one.every_s]
    thread = ScheduleThread(SimpleNamespace(app=app))
    assert all(map(thread._send, names))
    thread._producer.connection.close()
    assert queued() == before + len(names) > before


def test_threads_send_at_once(transactional_db):
    before = queued()
    with ThreadPoolExecutor(8) as threads:
        assert all(threads.map(lambda _: clear_expired_sessions.send(), range(24)))
    assert queued() == before + 24


def test_messages_of_an_earlier_release_are_carried_out_or_dropped_quietly(
    transactional_db, settings, tmp_path
):
    # No schedule would redo the last. Its complaint shows that it ran, and got its argument.
    left = [("console.gone.tasks.forgotten",)] * 20 + [("console.demo.tasks.make_cart_conflict", "no uuid")]
    log = tmp_path / "log"
    with log.open("w") as stderr, running_worker(settings, tmp_path, "-m", waiting=left, stderr=stderr):
        wait_for(lambda: "“no uuid” is not a valid UUID" in log.read_text(), timeout_s=60)
        assert runs_a_job()
        wait_for(lambda: queued() == 0)
    before_the_last = log.read_text().partition("make_cart_conflict failed")[0]
    assert before_the_last.count("Dropped a message for forgotten") == 20
    assert "Traceback" not in before_the_last


def test_the_worker_has_a_thread_for_every_place_in_every_lane():
    assert JOBS.keys() <= app.tasks.keys()
    assert len(JOBS) < sum(one.at_once for one in JOBS.values()) < app.conf.worker_concurrency


def test_every_job_that_the_catalog_asks_for_is_carried_out_and_scheduled():
    refs = [value for value in vars(catalog_jobs).values() if isinstance(value, JobRef)]
    assert refs
    assert all(JOBS[ref.name].every_s for ref in refs)


def test_a_job_that_runs_alone_leaves_while_another_worker_has_it(db, settings):
    runs = []
    lonely = Job("lonely", runs.append, alone=True)
    with psycopg.connect(settings.RINGSIDE_CONTROL_URL) as other:
        other.execute("SELECT pg_advisory_xact_lock(hashtextextended('lonely', 0))")
        lonely("held")
    lonely("free")
    assert runs == ["free"]


def test_two_jobs_cannot_share_a_name():
    with pytest.raises(ValueError, match="Two jobs are named prune_history"):
        job()(cluster_tasks.prune_history.function)


def test_the_api_process_starts_without_celery(transactional_db, settings, monkeypatch):
    monkeypatch.setenv("RINGSIDE_CONTROL_URL", settings.RINGSIDE_CONTROL_URL)
    monkeypatch.setenv("RINGSIDE_SECRET_KEY", settings.SECRET_KEY)
    program = "import sys, console.processes.api; sys.exit('celery' in sys.modules or 'kombu' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


def test_the_schedule_sends_a_job_only_when_it_has_work(db):
    def with_work():
        return {
            name
            for name in ("expire_items", "fill_new_indexes", "synchronize_replicas")
            if JOBS[name].has_work()
        }

    plain = entries.create(TableDefinition("plain", KeySchema(KeyAttribute("pk", "S")))).definition
    assert with_work() == set()
    entries.create(replace(plain, name="expiring", ttl_attribute="until"))
    assert with_work() == {"expire_items"}
    entries.create(replace(plain, name="leaderless", replication=Replication()))
    assert with_work() == {"expire_items", "synchronize_replicas"}
    index = Index(
        name="by", serial=1, keys=IndexKeys((plain.keys.partition,), ()), is_global=True, state="building"
    )
    entries.create(replace(plain, name="indexed", indexes=(index,)))
    assert len(with_work()) == 3


def test_only_expired_sessions_are_cleared(db):
    expired_session()
    Session.objects.create(session_key="live", expire_date=ago(days=-1))
    clear_expired_sessions()
    assert [session.pk for session in Session.objects.all()] == ["live"]


def test_events_are_bounded_by_age(db):
    Event.objects.create(message="old", at=ago(days=31))
    Event.objects.create(message="recent", at=ago(days=29))
    cluster_tasks.prune_history()
    assert [event.message for event in Event.objects.all()] == ["recent"]


def test_events_are_bounded_by_number(db, monkeypatch):
    monkeypatch.setattr(cluster_tasks, "HISTORY_ROWS", 2)
    Event.objects.bulk_create(Event(message=message) for message in "abcd")
    cluster_tasks.prune_history()
    assert [event.message for event in Event.objects.all()] == ["d", "c"]


def test_only_finished_faults_are_pruned(db, monkeypatch):
    monkeypatch.setattr(cluster_tasks, "HISTORY_ROWS", 1)
    Fault.objects.create(node="in force", ends_at=ago(seconds=-60))
    Fault.objects.create(node="end not recorded", ends_at=ago(days=31))
    Fault.objects.create(node="surplus", ends_at=ago(days=2), end_recorded=True)
    Fault.objects.create(node="recent", ends_at=ago(days=1), end_recorded=True)
    cluster_tasks.prune_history()
    assert [fault.node for fault in Fault.objects.all()] == ["recent", "end not recorded", "in force"]


def test_silent_processes_are_forgotten(db):
    Process.objects.create(id=uuid.uuid4(), role="gone", seen_at=ago(hours=2))
    Process.objects.create(id=uuid.uuid4(), role="here", seen_at=ago(seconds=1))
    cluster_tasks.prune_history()
    # A real worker of another test may have announced itself too.
    assert [process.role for process in Process.objects.filter(role__in=["gone", "here"])] == ["here"]
