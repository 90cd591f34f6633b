import gzip
import json
import re
from base64 import b64decode
from xml.etree import ElementTree

import pytest

from console.lab.checkers.result import judge
from console.lab.drills.reports import charts, proofs
from console.lab.history import History, Outcome
from tests.support.runs import make_run

pytestmark = pytest.mark.django_db

MARKUP = "<b>&\x01</b>"
RECOVERY = {"seconds": 2.0, "detection_s": 1.5, "promotion_s": 0.25}


@pytest.fixture
def run():
    """A write that a wipe lost."""
    history = History()
    common = {"client": 1, "key": MARKUP, "outcome": Outcome.OK}
    write = history.add(action="put", is_write=True, value=1, started_s=1.0, ended_s=1.002, **common)
    read = history.add(action="get", is_write=False, started_s=30.0, ended_s=30.001, **common)
    result = judge(lambda _, findings: findings.lose(write, read), history.operations())
    objective = {"name": "lost_writes", "title": "Lost writes", "unit": "count", "limit": 0, "measured": 1}
    run = make_run(
        "failed",
        source=f"seconds: 30 # {MARKUP}\n",
        summary=MARKUP,
        origin=1.0,
        series={"step_s": 1, "at": [0, 1, 2], "ok": [40, 0, 20], "errors": [0, 3, 0]}
        | {"p50_ms": [1, None, 10], "p99_ms": [10, None, 100]},
        marks=[{"at": 6.5, "kind": "promotion", "text": MARKUP}],
        faults=[{"at": 5, "ended_at": 10, "text": "wipe of n1", "refusal": None, "recovery": RECOVERY}],
        recovery=RECOVERY,
        objectives=[objective | {"verdict": "failed", "detail": "One too many."}],
        checks=[{"workload": "puts", **result.to_json()}],
    )
    run.keep_histories({"puts": [one.to_json() for one in history.operations()]})
    return run


def download(client, run, kind):
    return client.get(f"/api/v1/runs/{run.pk}/{kind}/")


def test_a_proof_shows_short_calls_in_order_around_the_fault(run):
    (proof,) = proofs.proofs(run.report)
    write, read = proof.calls
    wipe = proof.faults[0].span
    assert sum(write.span) < wipe.left < sum(wipe) < read.span.left
    assert min(write.span.width, read.span.width) > 10
    assert write.look.label == "Acknowledged, then lost"


def test_a_chart_has_faults_on_its_axis_and_a_gap_where_nothing_was_measured(run):
    timeline = charts.timeline(run.report)
    assert timeline.faults[0].span == (25, 25)
    assert timeline.panels[2].lines[0].path == "M0.0 50.0H5.0M10.0 0.0H15.0"


def test_the_html_file_needs_nothing_else_and_holds_the_history(admin_client, run):
    reply = download(admin_client, run, "html")
    assert reply["Content-Disposition"] == f'attachment; filename="leader-crash-run-{run.pk}.html"'
    assert not re.search(r"<script|<link|<b>|src=|url\(|@import", reply.text)
    *icons, history = re.findall('href="([^"]*)"', reply.text)
    assert all(f'<symbol id="{icon.removeprefix("#")}"' in reply.text for icon in icons)
    lines = gzip.decompress(b64decode(history.partition(",")[2])).decode()
    assert lines == download(admin_client, run, "history").text
    assert [json.loads(line)["action"] for line in lines.splitlines()] == ["put", "get"]


def test_json_holds_the_report_and_the_history(admin_client, run):
    whole = download(admin_client, run, "json").json()
    assert (whole["verdict"], whole["report"], whole["history"]) == ("failed", run.report, run.histories())


def test_junit_fails_with_the_proof(admin_client, run):
    suite = ElementTree.fromstring(download(admin_client, run, "junit").content)[0]
    assert (suite.get("tests"), suite.get("failures")) == ("2", "2")
    assert "get → nothing" in suite.findtext("testcase/failure")
    assert "puts client 1" in suite.findtext("system-out")


@pytest.mark.parametrize(("verdict", "problems"), [("passed", []), ("unknown", ["error"])])
def test_junit_never_passes_a_run_without_a_verdict(admin_client, verdict, problems):
    root = ElementTree.fromstring(download(admin_client, make_run(verdict), "junit").content)
    assert [problem.tag for problem in root.iterfind(".//testcase/*")] == problems


def test_a_live_run_has_a_page_that_refreshes_and_no_downloads(admin_client):
    run = make_run()
    assert "data-refresh-ms" in admin_client.get(f"/drills/runs/{run.pk}/").text
    assert download(admin_client, run, "html").status_code == 409


def test_a_run_is_compared_with_the_one_before_it_of_the_same_drill(admin_client, run):
    make_run("passed", drill="another")
    later = make_run("passed", recovery=RECOVERY | {"seconds": 1.5})
    page = admin_client.get("/drills/compare/")
    assert page.context["runs"] == (run, later)
    assert [one.change for one in page.context["measures"][:2]] == ["\N{MINUS SIGN}0.5\xa0s", "Same"]
    assert "<ins>+seconds: 20</ins>" in page.text


@pytest.mark.parametrize(
    ("path", "status"),
    [
        *((path, 200) for path in ("", "new/", "random/edit/", "compare/", "runs/?drill=%00&page=x")),
        *((path, 404) for path in ("nothing/edit/", "runs/0/", "compare/?a=x", "compare/?b=" + "9" * 30)),
    ],
)
def test_pages_answer(admin_client, run, path, status):
    page = admin_client.get(f"/drills/{path}")
    assert page.status_code == status
    assert "<b>" not in page.text
