"""Files that fit a heuristic by chance are read rightly, or the reader asks."""

import json

import pytest

from console.common.files.errors import FileError
from console.data.transfers.formats.writing import FORMATS
from storeengine.items.schema import KeyAttribute, KeySchema, TableDefinition
from tests.support.item_files import read, reader
from tests.support.values import item_of

BY_EMAIL = TableDefinition("things", KeySchema(KeyAttribute("email", "S")))
A, B = item_of(id="a"), item_of(id="b")


def test_a_row_that_holds_the_keys_name_is_no_header():
    text = ",id,name,state\n0,u1,Ann,CA\n1,u2,Bob,TX\n2,u3,Cy,ID\n3,u4,Di,NY\n"
    people = [("u1", "Ann", "CA"), ("u2", "Bob", "TX"), ("u3", "Cy", "ID"), ("u4", "Di", "NY")]
    assert read(text) == [item_of(id=key, name=name, state=state) for key, name, state in people]


@pytest.mark.parametrize("name", ["typed-csv", "csv"])
@pytest.mark.parametrize("cell", ["sms|email|push|post", "a;" * 3000], ids=["the key's name", "many signs"])
def test_an_export_comes_back_whatever_its_cells_hold(name, cell):
    items = [item_of(email="a@example.com", channels=cell)]
    assert read(b"".join(FORMATS[name].write(items, BY_EMAIL)), BY_EMAIL) == items


@pytest.mark.parametrize(
    "text",
    [
        'id, name\na, "Ann\nb, Bob\nc, Cy\n',
        'id, name\na, "Ann\nb, "Bob"\nc, Cy\n',
        'id,name\na,"Ann\nb,"Bob"\nc,Cy\n',
        'id,name\na, "Ann\nb, Bob\n',
    ],
)
def test_a_quote_that_is_left_open_swallows_no_rows(text):
    with pytest.raises(FileError, match="quote on line 2 is not closed"):
        list(reader(text))


def test_the_aws_consoles_lists_and_maps_keep_their_types():
    text = 'id,tags,size\na,"[{""S"":""red""}]","{""cm"":{""N"":""7""}}"\nb,[],{}\n'
    assert read(text) == [item_of(id="a", tags=["red"], size={"cm": 7}), item_of(id="b", tags=[], size={})]


@pytest.mark.parametrize(
    ("text", "items"),
    [
        ('id , x\na  , " 1, 2 " \n', [A | item_of(x=" 1, 2 ")]),
        ("id  |x\na   |1\n", [A | item_of(x=1)]),
        ("id,x\na,sms|id|push\n", [A | item_of(x="sms|id|push")]),
        ('id,x\na,"1\nid,x,y"\n', [A | item_of(x="1\nid,x,y")]),
        ("id,x\na,1\nid,x\nb,2\n", [A | item_of(x=1), item_of(id="b", x=2)]),
        ('\ufeff"id (S)"\r\na\r\n' * 2, [A, A]),
        ("id,x\n\na,1\n\n\n", [A | item_of(x=1)]),
        ("id (S),x (N)\n\na,1\n\n", [A | item_of(x=1)]),
        ("id,n\na,1.250\n", [A | item_of(n=1.25)]),
        ("id;n;m\na;1.250;1.000,5\n", [A | item_of(n=1250, m=1000.5)]),
        ("id;n;m\na;1,250;2,5\n", [A | item_of(n=1.25, m=2.5)]),
        ('id,n,m\na,"1,250",2.5\n', [A | item_of(n=1250, m=2.5)]),
        ('id,n\na,"5,000,000"\n', [A | item_of(n=5_000_000)]),
        ("id;ip;m\na;192.168.100.200;2,5\n", [A | item_of(ip="192.168.100.200", m=2.5)]),
        ('id,n\na,"1,234,567"\n', [A | item_of(n=1_234_567)]),
        ('id,x,y\na, "1 st, left", b\n', [A | item_of(x="1 st, left", y="b")]),
        ("id,x,y\na,b, c\n", [A | item_of(x="b", y=" c")]),
        ("id,price\na,1.10\nb,2.25\n", [A | item_of(price=1.1), item_of(id="b", price=2.25)]),
        ("id,country\na,NA\nb,DE\n", [A | item_of(country="NA"), item_of(id="b", country="DE")]),
        ("id,x\nAnn Lee,1\nBo Li,\n", [item_of(id="Ann Lee", x=1), item_of(id="Bo Li")]),
        ("kind,id\nTotal,a\nx,b\n", [A | item_of(kind="Total"), item_of(id="b", kind="x")]),
        ("id,x\na,'tis\n", [A | item_of(x="'tis")]),
        ('{"items": [{"id": "b"}], "things": [{"id": "a"}]}', [A]),
    ],
)
def test_what_has_one_likely_reading_gets_it(text, items):
    assert read(text) == items


def test_a_row_without_a_key_does_not_make_numbers_text():
    units, first = reader("id,weight\n,kg\na,5\n")
    assert "id" not in units.item
    assert first.item == A | item_of(weight=5)


def test_a_type_for_one_column_does_not_multiply_anothers_numbers():
    with pytest.raises(FileError, match="in the column kg, which could be"):
        reader('id,kg,floors\na,1.250,"1,2"\n', types={"floors": "N"})


def test_a_type_is_for_the_column_of_that_very_name():
    assert read("id,n,N\na,1,2", types={"N": "S"}) == [A | item_of(n=1, N="2")]


QUESTIONS = [
    ("Sorted by,id\nid,x\na,1\n", {"header_line": 2}, [A | item_of(x=1)]),
    ("ID\n\nid;x\na;1\n", {"header_line": 3}, [A | item_of(x=1)]),
    ("user,state\nu1,ID\na,b\n", {"header_line": 2}, [item_of(u1="a", id="b")]),
    ("id;x,id\n1;2,a\n", {"delimiter": ","}, [A | {"id;x": {"S": "1;2"}}]),
    ('id,kg,floors\na,1.250,"1,2"\n', {"decimal": "."}, [A | item_of(kg=1.25, floors="1,2")]),
    ("id;kg;floors\na;1.250;1,2\n", {"decimal": "."}, [A | item_of(kg=1.25, floors="1,2")]),
    ('id,floors\na,"1,2"\n', {"decimal": ","}, [A | item_of(floors=1.2)]),
    ('id,rooms\na,"101,102,103"\n', {"decimal": "."}, [A | item_of(rooms=101_102_103)]),
    ('id,x\na,"{""S"":""3""}"\n', {"types": {"x": "JSON"}}, [A | item_of(x={"S": "3"})]),
    ('id,x\na,"{""SS"":[""b""]}"\n', {"types": {"x": "DYNAMODB"}}, [A | {"x": {"SS": ["b"]}}]),
    ("id,x\na,1\nTotal,1\n", {"extra_rows": "skip"}, [A | item_of(x=1)]),
    ("id (S),x (N)\na,1\nTotal,1\n", {"extra_rows": "skip"}, [A | item_of(x=1)]),
    ("id,x\nSubtotal,1\na,1\n", {"extra_rows": "skip"}, [A | item_of(x=1)]),
    ("id,x\na,1\nSaved by Ann,\n", {"extra_rows": "skip"}, [A | item_of(x=1)]),
    ("id,x\n# one, two\na,1\n", {"extra_rows": "skip"}, [A | item_of(x=1)]),
    ("id,x\na,1\nID,X\n", {"extra_rows": "skip"}, [A | item_of(x=1)]),
    ("user,state\n\nu1,ID\n\na,b\n", {"header_line": 3}, [item_of(u1="a", id="b")]),
    ("id,x\na,1\nb,#N/A\n", {"types": {"x": "N"}}, [A | item_of(x=1), B]),
    ("id,x\na,TRUE\nb,NULL\n", {"types": {"x": "BOOL"}}, [A | item_of(x=True), B]),
    ("id,x\na,1.9\nb,1.10\n", {"types": {"x": "S"}}, [A | item_of(x="1.9"), B | item_of(x="1.10")]),
    ("id,version\na,2.0\n", {"types": {"version": "S"}}, [A | item_of(version="2.0")]),
    ('id,x\na,"{""b"",""c""}"\n', {"types": {"x": "SS"}}, [A | {"x": {"SS": ["b", "c"]}}]),
    ('id,x\na,"{ 1, 2 }"\n', {"types": {"x": "NS"}}, [A | {"x": {"NS": ["1", "2"]}}]),
    (
        'id,x\nb,words\na,"[{""S"":""red""}]"\nc,null\n',
        {"types": {"x": "DYNAMODB"}},
        [B | item_of(x="words"), A | item_of(x=["red"]), item_of(id="c", x=None)],
    ),
    ("id,x\nsum,1\n", {"extra_rows": "keep"}, [item_of(id="sum", x=1)]),
    ("|id|x|\n|---|---|\n|a|1|\n", {"extra_rows": "skip"}, [A | item_of(x=1)]),
    ("id\na\nid\n", {"extra_rows": "keep"}, [A, item_of(id="id")]),
    ("id,x\na,'-'\n", {"apostrophes": "keep"}, [A | item_of(x="'-'")]),
    ("id,x\na,'+49\n", {"apostrophes": "remove"}, [A | item_of(x="+49")]),
    ("id,x,\na,1,5\n", {"skip_unnamed": True}, [A | item_of(x=1)]),
    (",id\n4711,a\n", {"skip_unnamed": True}, [A]),
    ("id\nЩи".encode("cp1251"), {"encoding": "cp1251"}, [item_of(id="Щи")]),
    (json.dumps({"x": [{"id": "b", "y": "y" * 2_000_000}], "z": [{"id": "a"}]}), {"source": "z"}, [A]),
]


@pytest.mark.parametrize(("text", "answer", "items"), QUESTIONS, ids=lambda value: str(value)[:24])
def test_a_doubt_is_a_question_that_an_option_answers(text, answer, items):
    with pytest.raises(FileError) as doubt:
        list(reader(text))
    assert [doubt.value.option] == list(answer)
    assert read(text, **answer) == items


@pytest.mark.parametrize("second", ["id,y\nb,2", "\nname,city\nAnn,Rome"])
@pytest.mark.parametrize("answer", [None, "skip"])
def test_a_second_table_is_not_read_under_the_first_ones_header(second, answer):
    with pytest.raises(FileError, match="a table with other columns"):
        list(reader(f"id,x\na,1\n{second}", extra_rows=answer))


def test_a_header_and_a_delimiter_that_are_not_found_can_be_named():
    assert read("[2026]\n" + "words\n" * 80 + "id~x\na~1\n", header_line=82, delimiter="~") == [
        A | item_of(x=1)
    ]
    with pytest.raises(FileError, match=r"does not name the table's key, id\. Line 2 has: 'a,1'"):
        reader("id,x\na,1\n", header_line=2)
    with pytest.raises(FileError, match="no line 9"):
        reader("id,x\na,1\n", header_line=9)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[{"id": "a"},\n{"id": "b", "n": 1, "n": 2}]', "line 2: The name 'n' is given twice"),
        ('{"items": [{"id": "x"}]}\n{"id": "a", "items": []}', "Line 2 has the key id beside the list"),
    ],
)
def test_json_that_would_lose_a_value_is_refused(text, cause):
    with pytest.raises(FileError, match=cause):
        list(reader(text))
