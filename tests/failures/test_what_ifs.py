import os
import signal

import pytest

from tests.support.faults import fault
from tests.support.sandboxes import sandbox
from tests.support.waiting import wait_for
from tests.support.what_if import ask, open_shop, reaches, recording, scratch_sandboxes


@pytest.mark.long
def test_no_scratch_sandbox_outlives_a_cancel_or_the_worker(cluster):
    with sandbox(cluster) as inside:
        client = inside.client()
        open_shop(client, 20)
        with recording(inside) as recording_id:
            client.scan(TableName="Orders", IndexName="by-customer")
            client.update_item(
                TableName="Orders",
                Key={"pk": {"S": "ORDER#0"}},
                AttributeUpdates={"customer": {"Value": {"S": "CUSTOMER#9"}}},
            )
        # Only the engine feeds indexes, so until it is back a run cannot end.
        with fault(cluster, kind="freeze", process="engine", seconds=300):
            killed = ask(inside, recording_id)
            wait_for(lambda: scratch_sandboxes(cluster, killed), 60)
            os.kill(cluster.pids()["worker"], signal.SIGKILL)
            assert (
                reaches(inside, killed, "failed", "finished")["error"] == "The worker stopped during the run."
            )
            assert not scratch_sandboxes(cluster, killed)

            cancelled = ask(inside, recording_id)
            wait_for(lambda: scratch_sandboxes(cluster, cancelled), 60)
            assert inside.rest("POST", f"what-ifs/{cancelled}/cancel/")[1]["state"] == "cancelled"
            wait_for(lambda: not scratch_sandboxes(cluster, cancelled))
        assert reaches(inside, ask(inside, recording_id), "failed", "finished")["result"]["differed"] == 0
