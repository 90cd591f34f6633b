import pytest

from pytest_ringside.accepted import FILE_NAME, find_accepted, read_accepted
from pytest_ringside.errors import RingsideError

FIRST, SECOND = "resent:PutItem:0123456789abcdef", "half-done:Query:fedcba9876543210"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_it_is_read_as_people_save_it(tmp_path, encoding, newline):
    lines = [f"{FIRST}  # Zoë said so", "", "# stale:Scan:0000000000000000", f"  {SECOND} is harmless", FIRST]
    (file := tmp_path / FILE_NAME).write_bytes(newline.join(lines).encode(encoding))
    assert read_accepted(file) == [FIRST, SECOND]


@pytest.mark.parametrize("line", ["harmless", f"{FIRST}0", "lost-reply:PutItem:0123456789abcdef:0"])
def test_a_line_that_is_no_id_is_named(tmp_path, line):
    (file := tmp_path / FILE_NAME).write_text(f"{FIRST}\n{line}\n")
    with pytest.raises(RingsideError, match=f"line 2: '{line}' is not the id of a finding"):
        read_accepted(file)


def test_a_file_that_was_named_must_exist(tmp_path):
    with pytest.raises(RingsideError, match="absent cannot be read"):
        read_accepted(tmp_path / "absent")


def test_the_nearest_one_in_the_repository_counts(tmp_path):
    root = tmp_path / "repository"
    (deep := root / "a" / "b").mkdir(parents=True)
    (root / ".git").touch()
    (tmp_path / FILE_NAME).touch()
    assert find_accepted(deep) is None
    for folder in (root, deep.parent, deep):
        (folder / FILE_NAME).touch()
        assert find_accepted(deep) == folder / FILE_NAME
