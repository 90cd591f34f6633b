import gzip

import pytest

from console.common.files.decoding import whole_text
from console.common.files.errors import FileError, QuestionError
from console.common.files.nesting import MAX_DEPTH, is_too_deep

TEXT = "name\nZoë €\n"
ROOMY = 1 << 30


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_text_is_the_same_however_it_was_saved(encoding, pack):
    assert whole_text(pack(TEXT.replace("\n", "\r\n").encode(encoding)), ROOMY) == TEXT


@pytest.mark.parametrize(("text", "encoding"), [(TEXT, "cp1252"), ("name\nЩи\n", "cp1251")])
def test_a_code_page_is_asked_for_and_never_guessed(text, encoding):
    with pytest.raises(QuestionError, match="Line 2 is not utf-8") as doubt:
        whole_text(text.encode(encoding), ROOMY)
    assert doubt.value.option == "encoding"
    assert whole_text(text.encode(encoding), ROOMY, encoding) == text


@pytest.mark.parametrize(
    ("data", "max_bytes", "cause"),
    [
        (b"x" * 1025, 1024, "larger than the limit of 1 KB"),
        (gzip.compress(b"x" * 1025), 1024, "unpacks to more than the limit of 1 KB"),
        (gzip.compress(b"\n" * (1 << 20)) * 2000, ROOMY, "500 times its size"),
        (gzip.compress(TEXT.encode())[:-9], ROOMY, "cut short"),
        (b"PK\x03\x04", ROOMY, "ZIP"),
        (b"a\n" * 40_000 + b"\xff", ROOMY, "Line 40001 is not utf-8"),
    ],
    ids=["large", "large unpacked", "bomb", "cut", "archive", "late bad byte"],
)
def test_a_refusal_names_its_cause(data, max_bytes, cause):
    with pytest.raises(FileError, match=cause):
        whole_text(data, max_bytes)


def test_only_brackets_outside_strings_nest():
    assert not is_too_deep("[" * MAX_DEPTH + '"[[\\"[["' + "]" * MAX_DEPTH)
    assert is_too_deep("[" * (MAX_DEPTH + 1))
