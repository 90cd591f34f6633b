import gzip

import pytest

from console.common.files.errors import FileError
from tests.support.item_files import read, reader
from tests.support.values import item_of

ion = pytest.importorskip("amazon.ion.simpleion")

DIGITS = "12345678901234567890.123456789012345678"
EXPORT = (
    f'$ion_1_0 {{Item:{{id:"Zoë 😀",n:{DIGITS},big:6d2,zip:"007",no:false,none:null,b:{{{{AQI=}}}},'
    'ss:$dynamodb_SS::["a","b"],ns:$dynamodb_NS::[1.,25d-1],bs:$dynamodb_BS::[{{AQI=}}],l:["a",{x:1.}]}}\n'
    '$ion_1_0 {Item:{id:"2"}}\n'
)
ITEMS = [
    item_of(id="Zoë 😀", big=600, zip="007", no=False, none=None, l=["a", {"x": 1}])
    | {"n": {"N": DIGITS}, "b": {"B": "AQI="}, "ss": {"SS": ["a", "b"]}, "ns": {"NS": ["1", "2.5"]}}
    | {"bs": {"BS": ["AQI="]}},
    item_of(id="2"),
]
BINARY = ion.dumps(ion.loads(EXPORT, single_value=False), sequence_as_stream=True)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    "data",
    [EXPORT.encode(), EXPORT.encode("utf-16"), EXPORT.replace("$ion_1_0 ", "").encode(), BINARY],
    ids=["text", "utf-16", "no marker", "binary"],
)
def test_an_export_gives_its_items_exactly(data, pack):
    assert read(pack(data)) == ITEMS
    assert reader(pack(data)).format == "ion"


def test_long_text_is_whole_across_blocks():
    text = "é😀" * 60_000
    assert read(f'{{id:"a",text:"{text}"}}' * 2) == [item_of(id="a", text=text)] * 2


def test_what_dynamodb_has_no_type_for_is_noted():
    found = reader("[{id:a, at:2020-01-02T03:04:05.123456789Z, f:usd::1.5e0}]")
    assert [row.item for row in found] == [item_of(id="a", at="2020-01-02T03:04:05.123456789Z", f=1.5)]
    assert [note.split()[0] for note in found.notes] == ["Symbols,", "Timestamps", "The"]


def test_a_bad_value_spoils_only_its_row():
    rows = list(
        reader(
            '$ion_1_0 {Record:{Keys:{id:"a"},NewImage:{id:"a"}}} {Record:{Keys:{id:"a"}}} 5 {id:"b",n:nan} '
            '{id:"c",s:$dynamodb_SS::[1]} {id:"d",id:"e"} {id:"f",l:' + "[" * 40 + "]" * 40 + "}"
        )
    )
    assert rows[0].item == item_of(id="a")
    causes = ["deletes", "struct", "not a number", "all of type S", "given twice", "Nesting"]
    for line, (row, cause) in enumerate(zip(rows[1:], causes, strict=True), 2):
        assert (row.line, row.item) == (line, None)
        assert cause in row.problem


BROKEN = {
    "cut short, at value 2": EXPORT[:-4].encode(),
    "Amazon Ion, or is cut short": BINARY[:-2],
    "gzip file is damaged": gzip.compress(BINARY * 6000)[:-9],
    "recursion depth": b"$ion_1_0 " + b"[" * 100_000,
    "longer than the limit": b'{id:"a"' + b" " * (9 << 20) + b"}",
}


@pytest.mark.parametrize("cause", BROKEN)
def test_a_broken_file_is_refused(cause):
    with pytest.raises(FileError, match=cause):
        list(reader(BROKEN[cause]))
