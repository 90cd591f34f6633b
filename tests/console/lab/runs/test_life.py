"""What every kind of run shares, with the test in the worker's place."""

from datetime import timedelta
from uuid import uuid4

import msgspec
import pytest
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from console.archive.parts import Records
from console.archive.records import Loader
from console.cluster.catalog.tables import entries
from console.common.jobs import heartbeats
from console.data.tables import directory
from console.lab.drills import runs as drills
from console.lab.drills.runner import DrillRunner
from console.lab.experiments.models import ExperimentRun
from console.lab.experiments.runner import ExperimentRunner
from console.lab.runs import life, scratch
from console.lab.runs.runner import RunError
from console.lab.verify.models import Verification
from console.lab.verify.runner import VerifyRunner
from console.lab.verify.runs import describe
from storeengine.items.schema import KeyAttribute, KeySchema, TableDefinition
from tests.support.runs import make_run

pytestmark = pytest.mark.django_db

NEW = {
    DrillRunner: make_run,
    ExperimentRunner: lambda: ExperimentRun.objects.create(experiment="counters", settings={}),
    VerifyRunner: lambda: Verification.objects.create(design_id=1, design="{}"),
}
every_kind = pytest.mark.parametrize("runner", NEW)


@pytest.fixture(autouse=True)
def no_cluster(monkeypatch):
    monkeypatch.setattr(heartbeats, "_LOOK_EVERY_S", 0)
    monkeypatch.setattr(heartbeats, "_BEAT_EVERY_S", 60)
    monkeypatch.setattr(scratch, "_DELETION_S", 0)
    monkeypatch.setattr(directory, "delete", deleted.append)
    deleted.clear()


deleted = []


def with_tables(run):
    for name in (f"{run.prefix}1", "mine"):
        entries.create(TableDefinition(name, KeySchema(KeyAttribute("id", "S"))))
    return run


@every_kind
def test_a_run_that_lost_its_worker_fails_and_is_cleaned_up(runner):
    run = with_tables(NEW[runner]())
    run.if_unfinished().update(state="running")
    runner.tend()
    run.refresh_from_db()
    assert (run.state, run.error, deleted) == ("failed", life.ABANDONED, [f"{run.prefix}1"])


@every_kind
def test_a_run_whose_worker_is_heard_is_left_alone(runner, monkeypatch):
    run = with_tables(NEW[runner]())
    run.if_unfinished().update(state="running")
    monkeypatch.setattr("console.lab.runs.runner.worker_is_stopping", runner(run).beat)
    runner.tend()
    run.refresh_from_db()
    assert (run.state, deleted) == ("running", [])


@every_kind
def test_a_worker_hears_of_a_stop_and_of_being_given_up(runner):
    working = runner(run := NEW[runner]())
    run.if_unfinished().update(state="running")
    life.stop(run, "ada")
    working.beat()
    assert working.reason_to_stop().endswith("ed by ada.")
    life.close_abandoned(run)
    working.beat()
    life.end(run)
    run.refresh_from_db()
    assert (working.reason_to_stop(), run.state) == (life.ABANDONED, "stopped")


def test_an_abandoned_drill_has_no_verdict_and_its_faults_end_with_it():
    run = make_run(origin=timezone.now().timestamp() - 5, faults=[{"ended_at": 2}, {"ended_at": 9000}])
    run.if_unfinished().update(state="running")
    DrillRunner.tend()
    run.refresh_from_db()
    shown = drills.summary(run)
    assert (shown["state"], shown["verdict"], shown["summary"]) == ("finished", "unknown", life.ABANDONED)
    early, late = (fault["ended_at"] for fault in run.report["faults"])
    assert early == 2 < late < 9000


def test_verifications_go_oldest_first_and_take_no_turn(monkeypatch):
    def work(self):
        raise RunError(f"No table \0{self.run.design}.")

    monkeypatch.setattr(VerifyRunner, "work", work)
    drill = make_run()
    for age in (1, 2):
        run = Verification(design_id=1, design=age, created_at=timezone.now() - timedelta(seconds=age))
        life.ask(run, among=Verification.objects.all(), kept=1)
    assert life.whose_turn() == drill
    VerifyRunner.tend()
    errors = [describe(run)["error"] for run in Verification.objects.order_by("ended_at")]
    assert errors == ["No table \\x002.", "No table \\x001."]


def test_stored_runs_come_through_the_migrations():
    older = [("costs", "0001_initial"), ("drills", "0001_initial")]
    drill = make_run("unknown")
    MigrationExecutor(connection).migrate([*older, ("verify", None)])
    models = MigrationExecutor(connection).loader.project_state(older).apps
    models.get_model("drills.run").objects.update(aborted_by="ada")
    verifications = models.get_model("costs.verification").objects
    done = verifications.create(design_id=1, state="done", outcome='{"agrees": true}', progress=1)
    verifications.create(design_id=1, state="failed", outcome='{"error": "No."}')
    call_command("migrate", verbosity=0)
    call_command("makemigrations", "costs", "drills", "experiments", "verify", check=True, verbosity=0)
    drill.refresh_from_db()
    assert drills.summary(drill)["aborted_by"] == "ada"
    shown = [*map(describe, Verification.objects.all())]
    assert [(one["state"], one["agrees"], one["error"]) for one in shown] == [
        ("failed", None, "No."),
        ("done", True, None),
    ]
    assert (shown[1]["id"], shown[1]["created_at"], Verification.unfinished().count()) == (
        done.id,
        done.created_at,
        0,
    )


def test_the_runs_of_an_older_archive_are_restored():
    drill, run_id = make_run("unknown"), uuid4()
    older = {
        "drills.run": (
            drill.pk,
            {"seed": 7, "state": "finished", "report": drill.report, "aborted_by": "ada"},
        ),
        "costs.verification": (run_id, {"design_id": 1, "state": "done", "outcome": '{"agrees": true}'}),
    }
    for label, (pk, fields) in older.items():
        Loader({}).load(Records(label, msgspec.json.encode([{"pk": pk, "fields": fields}])))
    drill.refresh_from_db()
    verification = life.find(Verification, run_id)
    assert (drill.stopped_by, verification.is_over, describe(verification)["agrees"]) == ("ada", True, True)
