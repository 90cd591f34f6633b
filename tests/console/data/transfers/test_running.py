from datetime import timedelta

import pytest
from django.utils import timezone

from console.cluster.catalog.tables import entries
from console.cluster.catalog.tables.models import CatalogEntry
from console.data.transfers import chunks, lifecycle, running
from console.data.transfers.models import KEPT_FOR, Chunk, State, Transfer
from tests.support.item_files import TABLE


@pytest.fixture
def transfer(db):
    entries.create(TABLE)
    return lifecycle.begin_import(TABLE.name, "a.csv", 4, [b"id\na"], {})


@pytest.mark.parametrize(("deaths", "state"), [(1, State.READY), (2, State.FAILED)])
def test_a_transfer_is_taken_over_until_it_has_seen_too_many_workers_die(transfer, deaths, state):
    transfer.change(is_held=True, deaths=deaths)
    running.run_transfers()
    transfer.refresh_from_db()
    assert transfer.state == state
    assert ("died 3 times" in transfer.error) == (state == State.FAILED)


def test_another_table_of_the_same_name_is_not_written_to(transfer):
    transfer.change(table_uuid="an earlier one")
    running.run_transfers()
    assert Transfer.objects.get().error == "The table things was deleted."


def test_a_reset_in_place_fails_the_transfers_that_began_before_it(transfer):
    CatalogEntry.objects.update(resets=1)
    later = lifecycle.begin_import(TABLE.name, "a.csv", 4, [b"id\na"], {})
    running.run_transfers()
    assert lifecycle.find(transfer.id).error == "The sandbox of things was reset."
    assert lifecycle.find(later.id).state == State.READY


def test_only_what_no_job_works_on_expires(transfer):
    Transfer.objects.update(updated_at=timezone.now() - KEPT_FOR - timedelta(seconds=1))
    lifecycle.expire()
    assert chunks.open_file(transfer.id).read() == b"id\na"
    Transfer.objects.update(state=State.READY)
    lifecycle.expire()
    assert not Chunk.objects.exists()
