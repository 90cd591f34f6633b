from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from storeengine.errors import ValidationError
from storeengine.items.numbers import add, parse_number, subtract
from tests.support.values import numbers, seeded


@pytest.mark.parametrize(
    ("text", "canonical"),
    [
        ("007", "7"),
        ("+5", "5"),
        ("5.", "5"),
        ("-.50", "-0.5"),
        ("-0", "0"),
        ("-0.0e-100", "0"),
        ("1.5E2", "150"),
        ("15e-3", "0.015"),
        ("9007199254740993", "9007199254740993"),
        ("1E-130", "0." + "0" * 129 + "1"),
        ("9." + "9" * 37 + "E+125", "9" * 38 + "0" * 88),
        pytest.param("1" + "0" * 400_000 + "e-400000", "1", id="long mantissa"),
        pytest.param("1e" + "0" * 400_000 + "2", "100", id="long exponent"),
    ],
)
def test_canonical_text(text, canonical):
    assert parse_number(text) == canonical


@pytest.mark.parametrize(
    "text", ["", ".", "-", "e5", "1e", "1.2.3", " 1", "1\n", "NaN", "Infinity", "1_0", "0x1", "\u0661", "1\0"]
)
def test_not_a_number(text):
    with pytest.raises(ValidationError, match="cannot be converted to a numeric value"):
        parse_number(text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1E126", "overflow"),
        ("-1E126", "overflow"),
        ("9E-131", "underflow"),
        ("1" * 39, "more than 38 significant digits"),
        pytest.param("1" * 400_000, "overflow", id="many digits"),
        pytest.param("0." + "1" * 400_000, "38 significant", id="many decimals"),
        pytest.param("1e" + "9" * 400_000, "cannot be converted", id="huge exponent"),
        pytest.param("1e-" + "9" * 400_000, "cannot be converted", id="tiny exponent"),
        ("0e126", "overflow"),
        ("0e-131", "underflow"),
        pytest.param("1" * 400_000 + "x", "cannot be converted", id="many digits, then a letter"),
    ],
)
def test_out_of_range(text, cause):
    with pytest.raises(ValidationError, match=cause):
        parse_number(text)


def test_sums_are_never_rounded():
    assert add("9" * 38, "1") == "1" + "0" * 38
    with pytest.raises(ValidationError, match="38 significant digits"):
        add("9" * 38, "0.1")
    with pytest.raises(ValidationError, match="38 significant digits"):
        add(parse_number("9" * 38 + "e88"), parse_number("1" * 38 + "e-167"))


def fits(exact):
    digits = str(abs(exact) * 10**200).rstrip("0")
    return exact == 0 or (Fraction(1, 10**130) <= abs(exact) < 10**126 and len(digits) <= 38)


@seeded
@given(numbers(), numbers())
def test_arithmetic_is_exact_or_refused(left, right):
    for calculate, sign in ((add, 1), (subtract, -1)):
        exact = Fraction(left) + sign * Fraction(right)
        if fits(exact):
            assert Fraction(calculate(left, right)) == exact
        else:
            with pytest.raises(ValidationError):
                calculate(left, right)


@seeded
@given(st.from_regex(r"[+-]?[0-9]{1,15}(\.[0-9]{0,15})?(e[+-]?[0-9]{1,2})?", fullmatch=True))
def test_canonical_text_keeps_the_value(text):
    canonical = parse_number(text)
    assert Fraction(canonical) == Fraction(text)
    assert parse_number(canonical + "e0") == canonical
