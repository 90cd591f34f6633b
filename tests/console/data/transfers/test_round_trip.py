from base64 import b64encode

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from console.data.transfers.formats.writing import FORMATS
from storeengine.items.schema import KeyAttribute, KeySchema, TableDefinition
from storeengine.items.values import parse_value
from tests.support.item_files import TABLE, read
from tests.support.tables import EVERY_TYPE
from tests.support.values import item_of, nested, numbers, seeded

texts = st.text(max_size=8) | st.text("'\"=+-@;,| \t\r\n\0\ufeff(S)07{[", max_size=6)
names = texts.filter(bool)
binaries = st.binary(max_size=6).map(lambda data: b64encode(data).decode())
SCALARS = {"S": texts, "N": numbers(), "B": binaries}


def tagged(kind, contents):
    return contents.map(lambda content: {kind: content})


values = st.recursive(
    st.one_of(
        *(tagged(kind, contents) for kind, contents in SCALARS.items()),
        *(
            tagged(f"{kind}S", st.lists(each, min_size=1, max_size=3, unique=True)).map(parse_value)
            for kind, each in SCALARS.items()
        ),
        tagged("BOOL", st.booleans()),
        st.just({"NULL": True}),
    ),
    lambda inner: (
        tagged("L", st.lists(inner, max_size=3)) | tagged("M", st.dictionaries(names, inner, max_size=3))
    ),
    max_leaves=4,
)


@st.composite
def tables_with_items(draw):
    name = draw(st.sampled_from(["id", "email", "Item", "Items", "Count"]) | names)
    kind = draw(st.sampled_from("SNB"))
    # Cells and names that could pass for a header, whichever sign is taken for the delimiter.
    words = st.sampled_from([name, name.upper(), f"{name} ({kind})", "a", "Total", "1,2", "1.250", '"'])
    echoes = st.builds(str.join, st.sampled_from([*",;\t|\n", ", "]), st.lists(words, min_size=1, max_size=5))
    keys = tagged(kind, (SCALARS[kind] | echoes if kind == "S" else SCALARS[kind]).filter(bool))
    cells = values | tagged("S", echoes)
    others = st.dictionaries(st.sampled_from(["a", "A", "Items"]) | names | echoes, cells, max_size=4)
    items = [item | {name: draw(keys)} for item in draw(st.lists(others, max_size=4))]
    return TableDefinition("things", KeySchema(KeyAttribute(name, kind))), items


def written(name, items, table=TABLE):
    return b"".join(FORMATS[name].write(items, table))


@settings(seeded, max_examples=100)
@given(tables_with_items())
@example((TABLE, [{"id": {"S": " "}, "deep": nested(32), **EVERY_TYPE}, {"id": {"S": "007"}}]))
def test_export_then_import_gives_identical_items(case):
    table, items = case
    for name in ("dynamodb-json", "typed-csv", "scan", "batch-write"):
        assert read(written(name, items, table), table) == items, name


@pytest.mark.parametrize("name", ["json", "jsonl", "csv"])
def test_plain_formats_keep_what_json_can_say(name):
    items = [
        item_of(id="1", code="007", no=False, empty="", more={"a": [None, "x"]}) | {"n": EVERY_TYPE["long"]}
    ]
    assert read(written(name, items)) == items


@pytest.mark.parametrize("name", ["csv", "typed-csv"])
@pytest.mark.parametrize("text", ["=1+1", "+1", "-A1", "@SUM(A1)", "\t=1", " =1", "'=1"])
def test_no_cell_starts_a_formula(name, text):
    items = [{"id": {"S": text}, "=name": {"S": f"x;{text.strip()}"}}]
    data = written(name, items)
    header, row = data.decode("utf-8-sig").splitlines()
    assert "\"'=name" in header
    assert row == f"'{text},x;'{text.strip()}"
    assert read(data) == items
