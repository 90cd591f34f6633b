import shutil

import pytest

from console.common.launching.errors import LaunchError
from console.launcher.folder import DataFolder, deal_nodes
from console.launcher.run import Run


def new_folder(path):
    path.mkdir()
    folder = DataFolder(path)
    folder.lay_out(deal_nodes(4))
    return folder


def test_nodes_are_dealt_over_zones(tmp_path):
    assert new_folder(tmp_path / "data").zones_by_node() == {"n1": "a", "n2": "b", "n3": "c", "n4": "a"}


def test_secrets_are_drawn_once_for_each_folder(tmp_path):
    first, second = new_folder(tmp_path / "first"), new_folder(tmp_path / "second")
    drawn = first.credentials()
    first.lay_out(deal_nodes(4))
    assert first.credentials() == drawn
    assert set(vars(drawn).values()) & set(vars(second.credentials()).values()) == {"admin", True}
    assert (first.path / "credentials.json").stat().st_mode & 0o777 == 0o600


def test_half_written_manifest_on_a_new_volume_counts_as_empty(tmp_path):
    (tmp_path / "lost+found").mkdir()
    (tmp_path / "ringside.json.new").write_text('{"for')
    assert DataFolder(tmp_path).zones_by_node() is None


def test_a_copy_does_not_claim_the_originals_processes(tmp_path):
    folder = new_folder(tmp_path / "data")
    run = Run.draw(folder.path)
    with folder.recording(run, {"RINGSIDE_PORT": "1"}):
        copy = DataFolder(shutil.copytree(folder.path, tmp_path / "copy"))
        assert folder.recorded_run() == run
        assert (copy.recorded_run(), copy.recorded_settings()) == (None, {})
    assert folder.recorded_run() is None


def test_a_damaged_record_names_nothing_to_clear_up(tmp_path):
    folder = new_folder(tmp_path / "data")
    run = Run.draw(folder.path)
    record = folder.path / "run.json"
    with folder.recording(run, {}):
        record.write_text(record.read_text().replace(run.tag, ""))
        with pytest.raises(LaunchError, match="damaged"):
            folder.recorded_run()
