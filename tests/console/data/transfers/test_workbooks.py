import re
from datetime import date, datetime, time, timedelta

import pytest

from console.common.files.errors import FileError, QuestionError
from tests.support.item_files import read, reader
from tests.support.values import item_of
from tests.support.workbooks import rewritten, workbook

ONE = [["id", "n"], ["a", 1]]
FORMULAS = workbook(Sheet=[["id", "n"], ["a", "=1+2"]])


def with_result(result):
    return rewritten(FORMULAS, lambda xml: re.sub(rb"<v ?/>|<v></v>", b"<v>%s</v>" % result, xml))


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        (1.1 * 3, {"N": "3.3"}),
        (1.234, {"N": "1.234"}),
        (1e-7, {"N": "0.0000001"}),
        (123456789012345, {"N": "123456789012345"}),
        ("007", {"S": "007"}),
        ("12345", {"S": "12345"}),
        ("'+49", {"S": "'+49"}),
        (" two_x000D_\nlines ", {"S": " two\r\nlines "}),
        (False, {"BOOL": False}),
        ('["a"]', {"L": [{"S": "a"}]}),
        (date(2024, 2, 1), {"S": "2024-02-01"}),
        (datetime(2024, 2, 1, 3, 4, 5), {"S": "2024-02-01T03:04:05"}),
        (time(13, 30), {"S": "13:30:00"}),
        (timedelta(hours=36, minutes=5), {"S": "36:05:00"}),
    ],
)
def test_a_cell_gives_the_value_that_it_shows(cell, value):
    assert read(workbook(Sheet=[["id", "x"], [1, cell]])) == [{"id": {"S": "1"}, "x": value}]


def test_a_format_that_pads_with_zeros_makes_a_code():
    def pad(sheet):
        sheet["B2"].number_format, sheet["C2"].number_format = "00000", "00000\\-0000"

    data = workbook(pad, Sheet=[["id", "zip", "long"], ["a", 1234, 12345678]])
    assert read(data) == [item_of(id="a", zip="01234", long="01234-5678")]


def test_titles_merges_and_empty_cells_are_read_as_they_look():
    def merge(sheet):
        sheet.merge_cells("A1:C1")
        sheet.merge_cells("B4:B5")

    rows = [["Stock"], [], ["ID", "shelf", "n"], ["a\nb", "top", 1], ["c", None, None], [], ["d", None, 2]]
    data = workbook(merge, Sheet=rows)
    assert read(data) == [
        item_of(id="a\nb", shelf="top", n=1),
        item_of(id="c", shelf="top"),
        item_of(id="d", n=2),
    ]
    assert [row.line for row in reader(data)] == [4, 5, 7]


def test_a_formula_gives_its_saved_result():
    assert read(with_result(b"0.30000000000000004")) == [item_of(id="a", n=0.3)]


def test_a_decimal_mark_is_only_for_numbers_in_text():
    data = workbook(Sheet=[["id", "n"], ["a", 1.234], ["b", "1,234"]])
    with pytest.raises(QuestionError, match="Line 3 has 1,234"):
        read(data)
    assert read(data, decimal=",") == [item_of(id="a", n=1.234), item_of(id="b", n=1.234)]


@pytest.mark.parametrize(
    ("last", "option", "answer"),
    [
        (["Total", 1], "extra_rows", "skip"),
        (["b", "#DIV/0!"], "types", {"n": "N"}),
        (["b", 2, "stray"], "skip_unnamed", True),
    ],
)
def test_the_questions_are_those_of_csv(last, option, answer):
    data = workbook(Sheet=[*ONE, last])
    with pytest.raises(QuestionError, match="Line 3") as doubt:
        read(data)
    assert doubt.value.option == option
    assert read(data, **{option: answer})[0] == item_of(id="a", n=1)


def test_the_sheet_is_the_tables_or_the_only_one_that_fits_or_is_asked_for():
    other = [["id"], ["other"]]
    assert read(workbook(Old=other, Things=ONE)) == [item_of(id="a", n=1)]
    assert reader(workbook(Notes=[["Read me"]], Data=ONE)).notes == ["The sheet Data is read, and not Notes."]
    with pytest.raises(QuestionError, match="May, June could each"):
        read(workbook(May=ONE, June=other))
    assert read(workbook(May=ONE, June=other), source="june") == [item_of(id="other")]


REFUSALS = {
    "formula in B2": lambda: FORMULAS,
    "without its result": lambda: with_result(b"0"),
    "no header that names the table's key, id": lambda: workbook(Sheet=[["name"], ["a"]]),
    "cut short": lambda: FORMULAS[:-30],
    "damaged": lambda: rewritten(FORMULAS, lambda xml: xml[:-30]),
    "100 times its size": lambda: rewritten(FORMULAS, lambda xml: xml + b" " * (17 << 20)),
    "EntitiesForbidden": lambda: rewritten(FORMULAS, lambda xml: b'<!DOCTYPE a [<!ENTITY b "c">]>' + xml),
    "2,000 columns": lambda: workbook(lambda sheet: sheet.cell(1_048_576, 16_384, "far"), Sheet=ONE),
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_a_refusal_names_its_cause(cause):
    with pytest.raises(FileError, match=cause):
        read(REFUSALS[cause]())
