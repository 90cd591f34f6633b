import json
import tracemalloc

import pytest

from console.common.files.errors import FileError
from console.data.transfers.formats.json_scanner import Scanner
from console.data.transfers.formats.plain import parse_json
from console.data.transfers.formats.rows import MAX_ROW_CHARACTERS, lines_of
from tests.support.item_files import order, read, reader
from tests.support.values import item_of

ITEMS = [
    item_of(id="1", zip="007", price=1234.5, paid=True),
    item_of(id="2", zip="120", price=-3, paid=False),
]
PLAIN = [
    {"id": "1", "zip": "007", "price": 1234.5, "paid": True},
    {"id": "2", "zip": "120", "price": -3, "paid": False},
]
PUTS = [{"PutRequest": {"Item": item}} for item in ITEMS]
CSV = "id,zip,price,paid\n1,007,1234.5,true\n2,120,-3,false\n"


def lines(records):
    return "\n".join(map(json.dumps, records))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("dynamodb-json", lines({"Item": item} for item in ITEMS)),
        ("dynamodb-json", lines({"Keys": {}, "NewImage": item} for item in ITEMS)),
        ("dynamodb-json", json.dumps(ITEMS).lower()),
        ("scan", json.dumps({"Count": 2, "Items": ITEMS, "ConsumedCapacity": None}, indent=4)),
        ("scan", lines({"Items": [item]} for item in ITEMS)),
        ("batch-write", json.dumps({"Elsewhere": PUTS}, indent=2)),
        ("batch-write", json.dumps({"RequestItems": {"other": PUTS[:1], "Things": PUTS}})),
        ("json", json.dumps(PLAIN, indent=2)),
        ("json", json.dumps({"data": PLAIN})),
        ("json", "\n".join(json.dumps(each, indent=2) for each in PLAIN)),
        ("jsonl", "\n\n" + lines(PLAIN).replace('"id"', '"ID"').replace("\n", "\n \n")),
        ("csv", CSV),
        ("csv", CSV.replace(",", ", ")),
        ("csv", CSV.replace(",", "\t").replace("true", "TRUE").replace("id,", "Id,")),
        ("csv", CSV.replace("1234.5", '"1,234.50"')),
        ("csv", "sep=;\nPrices by id;;;\n\nID;zip;price;paid;\n1;007;1.234,5;true;\n;;;;\n2;120;-3;false;\n"),
        ("typed-csv", "id (S), zip (S), price (N), paid (BOOL)\n1, 007, 1234.5, true\n2, 120, -3, false"),
        ("typed-csv", "Title\nID (s);zip (S);price (n);paid (bool)\n1;007;1234,5;TRUE\n2;120;-3;FALSE"),
    ],
)
def test_every_format_is_detected_and_gives_the_same_items(name, text):
    for data in (text, text.replace("\n", "\r\n").encode("utf-16")):
        assert read(data) == ITEMS
    found = reader(text)
    list(found)
    assert found.format == name


def test_json_numbers_are_exact():
    digits = "12345678901234567890.123456789012345678"
    assert read(f'[{{"id": "a", "n": {digits}}}]')[0]["n"] == {"N": digits}


def test_an_item_with_a_list_of_items_is_one_item():
    record = {"Items": [{"id": "inner"}], "id": "outer"}
    assert read(json.dumps(record, indent=1)) == [item_of(**record)]


def test_a_columns_last_cell_counts_as_much_as_its_first():
    text = "id,zip,ip,Length (m)\n" + "a,12345,192.168.100.200,2\n" * 5000 + "b,01234,,\n"
    assert read(text)[0] == item_of(id="a", zip="12345", ip="192.168.100.200") | {"Length (m)": {"N": "2"}}
    assert reader(text).notes == ["The column zip is read as text, because line 5002 has '01234'."]


def test_what_may_surprise_is_noted():
    found = reader("ID,Price\na,1")
    assert "ID is read as the key id" in found.notes[0]


def test_options_settle_what_is_ambiguous():
    assert read("id;n\na;1.234", decimal=",") == [item_of(id="a", n=1234)]
    assert read("id,v\na,1.10", types={"V": "S"}) == [item_of(id="a", v="1.10")]
    assert read("id\nЩи".encode("cp1251"), encoding="cp1251") == [item_of(id="Щи")]
    assert read(json.dumps({"a": PUTS[:1], "b": PUTS[1:]}), source="b") == ITEMS[1:]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ('{"id": "a"}\n\n{"id": \n{"id": "b"}', 3, "Not valid JSON"),
        ('{"id": "a"}\n' + "[" * 100_000 + '\n{"id": "b"}', 2, "nested more than"),
        ('[{"id": "a"},\n5,\n{"id": "b"}]', 2, "must be a JSON object"),
        (json.dumps({"t": [PUTS[0], {"DeleteRequest": {}}, PUTS[1]]}), 1, "deletes an item"),
        ('id,x\na,"two\nlines"\nc,1,2\nb,1', 4, "has 3 cells"),
        ('id,x\na,1\nc,"x"y\nb,1', 3, "quote"),
        ("id (S),x (BOOL)\na,true\nc,yes\nb,", 3, "In the column x"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_row_is_refused_alone_with_its_line(text, line, cause):
    first, refused, last = reader(text)
    assert first.item
    assert last.item
    assert (refused.line, refused.item) == (line, None)
    assert cause in refused.problem


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id;n\na;1.234", "Line 2 has 1.234 in the column n, which could be 1.234 or 1234"),
        ("name,n\na,1", "no header that names the table's key, id"),
        ('// saved today\n[{"id": "a"}]', "JSON starts on line 2"),
        ("id,n,n\na,1,2", "2 columns named n"),
        ('id,n\na,"1\nb,2', "quote on line 2"),
        ('[{"id": "a"},\n{"id": "b"}', "cut short"),
        ('[{"id": "a"},\n{"id" 1},\n{"id": "c"}]', "Line 2 is not valid JSON"),
        ("[" * 100_000, "nested more than"),
        (json.dumps({"a": PUTS, "b": PUTS}), "lists for a, b"),
        ('{"DataModel": [{"TableName": "t"}]}', "as a design"),
        ('[{"id": "' + "x" * 2 * MAX_ROW_CHARACTERS, "longer than the limit of 8 MB"),
        ("id\n" + "x" * 2 * MAX_ROW_CHARACTERS, "line 2 is longer than the limit of 8 MB"),
    ],
    ids=lambda value: value[:20],
)
def test_an_unreadable_file_names_its_cause(text, cause):
    with pytest.raises(FileError, match=cause):
        list(reader(text))


def test_it_does_not_matter_where_blocks_end():
    text = '[1.5e3,\r\n"a\\u00e9\\"", {"k": [true, null]},\r-12]'
    for cut in range(len(text)):
        scanner = Scanner([text[:cut], *text[cut:]])
        assert [scanner.value() for _ in scanner.elements()] == parse_json(text)
        assert list(lines_of([text[:cut], *text[cut:]])) == text.splitlines(keepends=True)


def test_one_huge_list_is_not_held():
    data = json.dumps({"Items": [order(0) | {"pad": {"S": "x" * 10_000}}] * 2000}).encode()
    tracemalloc.start()
    try:
        assert sum(1 for _ in reader(data)) == 2000
        assert tracemalloc.get_traced_memory()[1] < len(data) / 3
    finally:
        tracemalloc.stop()
