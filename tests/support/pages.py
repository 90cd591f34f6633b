"""Every page of the console, found from the URL conf, and a cluster with something to show on each."""

from contextlib import ExitStack, contextmanager
from urllib.parse import urlencode

from django.urls import URLResolver, get_resolver, reverse

from tests.support import drill_runs
from tests.support.bulk import BulkEdit, keep_history
from tests.support.carts import carts_table
from tests.support.experiments import run_experiment
from tests.support.saved_shakes import shaken
from tests.support.tables import EVERY_TYPE, rest_table

_NOT_PAGES = {"sign-in", "sign-out"}
# Its fault touches only its own scratch table, so the shared cluster stays whole.
_DRILL = """\
name: brief
seconds: 5
workloads:
  - {kind: sets, rate: 120, clients: 24}
faults:
  - {at: 1, kind: latency, workload: sets, delay_ms: 20, seconds: 1}
"""


def page_names(resolver=None, namespace="", parameters=frozenset()):
    """The name of each page behind the sign-in, with the parameters of its path."""
    found = {}
    for entry in (resolver or get_resolver()).url_patterns:
        needed = parameters | set(entry.pattern.regex.groupindex)
        if not isinstance(entry, URLResolver):
            if entry.name and entry.name not in _NOT_PAGES:
                found[namespace + entry.name] = needed
        elif not str(entry.pattern).startswith("api/"):
            found |= page_names(entry, f"{entry.namespace}:" if entry.namespace else namespace, needed)
    return found


@contextmanager
def furnished(cluster):
    """Make one of everything, and give the address of every page. A new kind of parameter fails here."""
    with ExitStack() as stack:

        def make(path, body, identity):
            status, made = cluster.rest("POST", path, body)
            assert status in (201, 202), made
            stack.callback(cluster.rest, "DELETE", f"{path}{made[identity]}/")
            return made[identity]

        stream = {"StreamEnabled": True, "StreamViewType": "NEW_AND_OLD_IMAGES"}
        table = stack.enter_context(rest_table(cluster, id="S", StreamSpecification=stream))
        keep_history(cluster.client(), table.name)
        table.put({"id": {"S": "one"}, **EVERY_TYPE}, {"id": {"S": "two"}})
        recording = make("recordings/", {"name": "toured"}, "id")
        scanned = cluster.client().scan(TableName=table.name)
        cluster.rest("POST", f"recordings/{recording}/stop/")
        carts = stack.enter_context(carts_table(cluster))
        carts.diverge("mine", "A", "AB", "AC")
        make("sequences/", {"name": "toured"}, "name")
        queue = make("queues/", {"name": "toured"}, "name")
        designs = [make("designs/", {"example": name}, "id") for name in ("shop", "sensors")]
        runs = [drill_runs.finished(cluster, drill_runs.start(cluster, _DRILL))["id"] for _ in range(2)]
        experiment = run_experiment(cluster, "lookups")
        shake = stack.enter_context(shaken(cluster))

        edit = BulkEdit(cluster, f"tables/{table.name}/bulk-edits/", Scan={}, Delete=True)

        values = {
            "bulk:edit": {"edit_id": edit.id},
            "cluster:node": {"name": "n1"},
            "cluster:range": {"range_id": 0},
            "designs:editor": {"id": designs[0]},
            "designs:comparison": {"id": designs[0], "other": designs[1]},
            "drills:edit": {"name": "leader-crash"},
            "drills:run": {"pk": runs[0]},
            "experiments:experiment": {"name": "lookups"},
            "patterns:pattern": {"id": cluster.rest("GET", "patterns/")[1]["results"][0]["id"]},
            "queues:queue": {"name": queue},
            "recordings:recording": {"recording_id": recording},
            "requests:detail": {"request_id": scanned["ResponseMetadata"]["RequestId"]},
            "shakes:shake": {"pk": shake},
            "what_if:page": {"recording_id": recording},
        }
        queries = {
            "experiments:experiment": {"run": experiment["id"]},
            "history:item": {"partition": "one"},
            "leaderless:conflicts": {"table": carts.name},
            "replication:inspector": {"table": table.name, "partition": "one"},
            "tables:item": {"partition": "one"},
        }
        addresses = {}
        for name, parameters in page_names().items():
            path = reverse(name, kwargs=values.get(name, {"name": table.name}) if parameters else None)
            addresses[name] = f"{path}?{urlencode(queries[name])}" if name in queries else path
        for tab in ("entities", "keys", "samples", "advice", "cost", "verify"):
            addresses[f"designs:editor {tab}"] = f"{addresses['designs:editor']}?tab={tab}"
        yield addresses


def settle(page):
    """Wait until a page has what it asks for as it opens. Some go on asking, so the network never rests."""
    page.wait_for_function(
        """() => {
            const asked = performance.getEntriesByType("resource").map((entry) => entry.name.split("?")[0]);
            const before = window.askedBefore;
            window.askedBefore = new Set(asked).size;
            const isBusy = document.querySelector("main [aria-busy=true]");
            return before === window.askedBefore && !isBusy && !/Loading/.test(document.body.innerText);
        }""",
        polling=700,
    )
