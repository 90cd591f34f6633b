from datetime import timedelta

import pytest
from asgiref.sync import async_to_sync, sync_to_async
from django.utils import timezone

from console.cluster.client import link_faults
from console.cluster.models import Fault, Process


@pytest.mark.parametrize(("process", "stops_engine"), [("engine", True), ("worker", False)])
def test_a_fault_on_the_engine_is_known_but_its_end_waits_for_nobody(db, monkeypatch, process, stops_engine):
    # On the test's own connection, which alone sees its rows.
    monkeypatch.setattr(link_faults, "in_control_database", lambda work, *more: sync_to_async(work)(*more))
    faults, ends_at = link_faults.LinkFaults("api"), timezone.now() + timedelta(hours=1)
    Fault.objects.create(kind="freeze", settings={"process": process}, ends_at=ends_at)
    async_to_sync(faults.reload)()
    assert (faults.stops_engine(), faults.on_links()) == (stops_engine, ())
    assert Process.objects.get().link_faults == []
