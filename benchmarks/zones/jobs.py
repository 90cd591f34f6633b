"""Work that crosses machines: it enters at one `web`, runs on any `worker`, and leaves by another `web`."""

import csv

from benchmarks.zones.deployment import Deployment
from benchmarks.zones.waiting import FailedError

_DRILL = """
name: across-machines
seconds: 30
workloads: [{kind: counters, rate: 40}]
faults: [{at: 2, kind: split, zone: busiest-zone, seconds: 4}]
objectives: {lost_writes: 0}
"""


def check_jobs(deployment: Deployment, table: str) -> None:
    """`table` has the string key `id`."""
    first, second = deployment.webs
    sent, received, drill = (deployment.control.folder / name for name in ("in.csv", "out.csv", "drill.yaml"))
    keys = {f"imported-{number}" for number in range(200)}
    sent.write_text("\n".join(["id", *keys]))
    deployment.ringside(first, "import", sent, "--table", table)
    deployment.ringside(second, "export", "--table", table, "-o", received)
    with received.open() as lines:
        if missing := keys - {row[0] for row in csv.reader(lines)}:
            raise FailedError(f"The export lacks {len(missing)} items that were imported.")
    drill.write_text(_DRILL)
    deployment.ringside(second, "drill", "run", drill)
