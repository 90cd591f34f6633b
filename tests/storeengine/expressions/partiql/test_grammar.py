import re

import pytest

from storeengine.errors import ValidationError
from storeengine.expressions import Condition, Placeholders, parse_condition, parse_update
from storeengine.expressions.partiql import Check, Ordering, parse_statement
from storeengine.expressions.partiql.tokens import MAX_DEPTH
from tests.support.values import item_of, nested, typed, values_of


def where(text, *parameters):
    return parse_statement(f"SELECT * FROM t WHERE {text}", [typed(each) for each in parameters]).where


@pytest.mark.parametrize(
    ("clause", "expression", "values"),
    [
        ("a = 1 OR b != 'x' AND NOT c < -2", "a = :a OR b <> :b AND NOT c < :c", {"a": 1, "b": "x", "c": -2}),
        ("(a = 1 or b = 1) and (c) >= 1", "(a = :a OR b = :a) AND c >= :a", {"a": 1}),
        ("a BETWEEN 1 AND 2 AND b = 1", "a BETWEEN :a AND :b AND b = :a", {"a": 1, "b": 2}),
        ("a NOT BETWEEN 1 AND 2", "NOT a BETWEEN :a AND :b", {"a": 1, "b": 2}),
        ("a IN [1, b] OR a NOT IN (1)", "a IN (:a, b) OR NOT a IN (:a)", {"a": 1}),
        ("a IS MISSING OR b IS NOT MISSING", "attribute_not_exists(a) OR NOT attribute_not_exists(b)", {}),
        ("a IS NULL OR b IS NOT NULL", "attribute_type(a, :t) OR NOT attribute_type(b, :t)", {"t": "NULL"}),
        (
            "BEGINS_WITH(\"a\", 'x') AND Contains(b, 'x')",
            "begins_with(a, :x) AND contains(b, :x)",
            {"x": "x"},
        ),
        ("size(a.b[2]['c']) > 1", "size(a.b[2].c) > :a", {"a": 1}),
        ("a = /* ? */ '--?' -- ?\n;", "a = :a", {"a": "--?"}),
    ],
)
def test_a_where_clause_is_the_same_tree_as_the_expression(clause, expression, values):
    assert where(clause) == parse_condition(expression, Placeholders(None, values_of(**values))).predicate


def test_an_update_is_the_same_tree_as_the_expression():
    statement = parse_statement(
        "UPDATE t SET a = a - 1, b = list_append([1], b) REMOVE c[0], d.e "
        "SET f = set_add(f, <<'x'>>) SET g = SET_DELETE(g, ?) WHERE k = 1 RETURNING modified old *",
        [typed({"x"})],
    )
    expression = "SET a = a - :one, b = list_append(:list, b) REMOVE c[0], d.e ADD f :set DELETE g :set"
    values = Placeholders(None, values_of(one=1, list=[1], set={"x"}))
    assert statement.update.actions == parse_update(expression, values).actions
    assert statement.returning == "UPDATED_OLD"


def test_a_select_has_its_source_and_order():
    select = parse_statement('select * from "my-table"."by ""x""" where a = 1 order by a desc, b asc, c')
    assert (select.table, select.index) == ("my-table", 'by "x"')
    assert select.order == (Ordering("a", ascending=False), Ordering("b"), Ordering("c"))


def test_columns_are_called_by_their_last_name():
    select = parse_statement('SELECT m, m."order", m.l[1], "a.b", absent FROM t')
    inner = {"order": 1, "l": [2, 3]}
    assert select.show(item_of(m=inner, other=1, **{"a.b": 4})) == item_of(
        m=inner, order=1, **{"l[1]": 3, "a.b": 4}
    )


def test_parameters_fill_any_part_of_a_value_and_stay_values():
    parameters = [typed(each) for each in ("name", b"\0", "' OR 1=1 --")]
    insert = parse_statement("INSERT INTO t VALUE {?: <<?>>, 'l': [{'k': ?}, +.50, 1E2]}", parameters)
    assert insert.item == item_of(name={b"\0"}, l=[{"k": "' OR 1=1 --"}, 0.5, 100])


def test_exists_is_a_check():
    assert parse_statement("EXISTS(SELECT * FROM t WHERE a = 1)") == Check("t", where("a = 1"))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("SELECTT * FROM t", "Statement wasn't well formed, can't be processed: Expected data manipulation"),
        ("SELECT *\nFROM my-table", "Unexpected token after expression"),
        ("SELECT * FROM t; DELETE FROM t", "Unexpected token after expression"),
        ("SELECT order FROM t", "Expected identifier for simple path, found the keyword 'order'"),
        ("SELECT * FROM t WHERE a = 'it''s", "The ' at 1:27 is never closed"),
        ("SELECT * FROM t /* ", "can't be processed: "),
        ("SELECT * FROM t WHERE a = ?", "Number of parameters in request and statement don't match."),
        ("SELECT * FROM t LIMIT 1", "Unsupported clause: LIMIT"),
        ("SELECT a AS b FROM t", "Aliasing is not supported"),
        ("SELECT a.x, b.x FROM t", "Duplicate identifiers in select clause: x"),
        ("SELECT * FROM a.b.c", "at most 2 components"),
        ('SELECT * FROM t.""', "cannot be an empty string"),
        ("SELECT a[1.5] FROM t", "List index"),
        (f"SELECT a[{'9' * 5000}] FROM t", "List index"),
        ("SELECT * FROM t WHERE a", "Expected a condition"),
        ("SELECT * FROM t WHERE a LIKE 'x'", "Unsupported operator: LIKE"),
        ("SELECT * FROM t WHERE a + 1 = 2", "in an operand of a condition: +"),
        ("SELECT * FROM t WHERE upper(a) = 'A'", "Unrecognized function: upper"),
        ("SELECT * FROM t WHERE begins_with(a)", "Incorrect number of operands"),
        ("SELECT * FROM t WHERE a < true", "operator or function: <, operand type: BOOL"),
        ("SELECT * FROM t WHERE a IN []", "Unexpected term"),
        (f"SELECT * FROM t WHERE a IN [{'1,' * 100}1]", "number of operands: 101"),
        (f"SELECT * FROM t WHERE {'NOT ' * 300}a = 1", "too many operators"),
        (f"SELECT * FROM t WHERE {'(' * 8000}", "Nesting Levels"),
        (f"INSERT INTO t VALUE {'[' * 8000}", "Nesting Levels"),
        (f"SELECT * FROM t{' ' * 8192}", "at most 8192 characters"),
        ("INSERT INTO t VALUES (1)", "Inserting multiple items"),
        ("INSERT INTO t VALUE [1]", "must be a single tuple"),
        ('INSERT INTO t VALUE {"a": 1}', "in single quotes"),
        ("INSERT INTO t VALUE {'a': 1,}", "found '}'"),
        ("INSERT INTO t VALUE {'a': 1, 'a': 2}", "Duplicate key"),
        ("INSERT INTO t VALUE {'a': <<>>}", "Empty bags"),
        ("INSERT INTO t VALUE {'a': <<1, 'x'>>}", "Unsupported data type in Bag"),
        ("INSERT INTO t VALUE {'a': <<5, 5.0>>}", "duplicates"),
        ("INSERT INTO t VALUE {'a': 1e126}", "Number overflow"),
        ("UPDATE t.i SET a = 1", "not supported on an index"),
        ("UPDATE t SET a = 1 REMOVE a.b", "Two document paths overlap"),
        ("UPDATE t SET a = size(b)", "in a SET clause: size"),
        ("UPDATE t SET a = set_add(b, <<1>>)", "first argument to SET_ADD"),
        ("UPDATE t SET a = set_add(a, 1)", "second argument to SET_ADD"),
        ("DELETE FROM t WHERE a = 1 RETURNING ALL NEW *", "Invalid returning clause: RETURNING ALL NEW *."),
    ],
    ids=lambda text: text[:50],
)
def test_a_faulty_statement_is_refused_with_its_cause(text, words):
    with pytest.raises(ValidationError, match=re.escape(words)):
        parse_statement(text)


def test_a_parameter_counts_towards_the_nesting_of_its_literal():
    assert parse_statement("INSERT INTO t VALUE {'a': ?}", [nested(32)]).item == {"a": nested(32)}
    with pytest.raises(ValidationError, match="Nesting Levels"):
        parse_statement("INSERT INTO t VALUE {'a': [?]}", [nested(32)])


def test_the_deepest_condition_can_be_evaluated():
    condition = Condition(where(f"{'NOT NOT (' * MAX_DEPTH}{'NOT ' * 98}a = 1{')' * MAX_DEPTH}"))
    assert condition.matches(item_of(a=1))
    assert not condition.matches(item_of(a=2))
