import pytest

from storeengine.leader.admission import Admission, Findings
from storeengine.nodes.migrations import function_source
from tests.simulation.disks import Disks, RolledBack, Rotten, restartable
from tests.simulation.schedule import check_seeds, some_seed_shows


def test_schedules_with_bad_disks_keep_the_guarantees(nodes):
    seen = check_seeds(Disks, range(3), nodes, 3, restartable())
    assert seen["add", "ok"] > 60
    for case in ["found out", "rot", "repair", ("Admit", "ok"), ("Read", "NodeDamagedError")]:
        assert seen[case] >= 1, case


@pytest.mark.exhaustive
@pytest.mark.timeout(3600)
@pytest.mark.parametrize(("node_count", "seeds"), [(3, range(100, 250)), (5, range(300, 350))])
def test_many_schedules_with_bad_disks(five_nodes, node_count, seeds):
    seen = check_seeds(Disks, seeds, dict(list(five_nodes.items())[:node_count]), 3, restartable())
    assert min(seen["found out"], seen["repair"]) > len(seeds) / 3


def test_without_checksums_the_checker_objects(nodes):
    source = function_source()
    broken = source.replace("SELECT s.checksum = row_checksum(", "SELECT 0 <> row_checksum(")
    assert broken != source
    assert some_seed_shows("undone", Rotten, nodes, restartable(broken))


def test_without_admission_the_checker_objects(nodes, monkeypatch):
    async def let_everybody_in(self, members):
        return Findings()

    monkeypatch.setattr(Admission, "check", let_everybody_in)
    monkeypatch.setattr(RolledBack, "is_outdated", lambda self, name: True)
    source = function_source()
    broken = source.replace("expected AND admitted_start = server_start()", "expected")
    assert broken != source
    assert some_seed_shows("was lost", RolledBack, nodes, restartable(broken))
