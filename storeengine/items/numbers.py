"""DynamoDB's numbers: exact decimals of up to 38 significant digits, held as text.

Canonical text has no exponent, no plus sign and no zero that could be dropped, so equal numbers have
equal text. Nothing here rounds: a result that does not fit is refused.
"""

import re
from decimal import Context, Decimal, Inexact

from storeengine.errors import ValidationError

MAX_DIGITS = 38
MIN_EXPONENT = -130
MAX_EXPONENT = 125

_CANONICAL = re.compile(r"-?[1-9][0-9]*+(?:\.[0-9]*[1-9])?|-?0\.[0-9]*[1-9]|0")
# Decimal() would also take "NaN", "1_0", spaces and the digits of other scripts.
_NUMBER = re.compile(r"([+-]?)(?=\.?[0-9])([0-9]*+)\.?([0-9]*+)(?:[eE]([+-]?)([0-9]++))?")
# An exponent this long does not fit in 64 bits, so its further digits need no reading.
_EXPONENT_DIGITS = 20
_QUOTED_CHARACTERS = 256
# Wide enough for the largest number plus the last digit of the smallest, and a carry.
_EXACT = Context(prec=MAX_EXPONENT - MIN_EXPONENT + MAX_DIGITS + 1, traps=[Inexact])


def parse_number(text: str) -> str:
    """Validate a number and return its canonical text."""
    if len(text) <= MAX_DIGITS and _CANONICAL.fullmatch(text):
        return text
    match = _NUMBER.fullmatch(text)
    if match is None:
        raise _not_a_number(text)
    sign, whole, fraction, exponent_sign, exponent_digits = match.groups("")
    written = int(exponent_sign + (exponent_digits.lstrip("0")[:_EXPONENT_DIGITS] or "0"))
    if written.bit_length() > 63:
        raise _not_a_number(text)
    digits, exponent = _significant(whole, fraction)
    if not digits:
        _check_range(digits, written)
        return "0"
    exponent += written
    _check_range(digits, exponent)
    return ("-" if sign == "-" else "") + _without_exponent(digits, exponent)


def add(left: str, right: str) -> str:
    return parse_number(str(_EXACT.add(Decimal(left), Decimal(right)) or 0))


def subtract(left: str, right: str) -> str:
    return parse_number(str(_EXACT.subtract(Decimal(left), Decimal(right)) or 0))


def scientific(number: str) -> tuple[str, int]:
    """A canonical number's significant digits (none for zero) and the power of ten of the first."""
    whole, _, fraction = number.removeprefix("-").partition(".")
    return _significant(whole, fraction)


def _not_a_number(text: str) -> ValidationError:
    quoted = f": {text[:_QUOTED_CHARACTERS]}" if text else ""
    return ValidationError(f"The parameter cannot be converted to a numeric value{quoted}")


def _significant(whole: str, fraction: str) -> tuple[str, int]:
    digits = (whole + fraction).lstrip("0")
    return digits.rstrip("0"), len(digits) - len(fraction) - 1


def _check_range(digits: str, exponent: int) -> None:
    if exponent > MAX_EXPONENT:
        raise ValidationError(
            "Number overflow. Attempting to store a number with magnitude larger than supported range"
        )
    if exponent < MIN_EXPONENT:
        raise ValidationError(
            "Number underflow. Attempting to store a number with magnitude smaller than supported range"
        )
    if len(digits) > MAX_DIGITS:
        raise ValidationError(f"Attempting to store more than {MAX_DIGITS} significant digits in a Number")


def _without_exponent(digits: str, exponent: int) -> str:
    point = exponent + 1
    if point <= 0:
        return "0." + "0" * -point + digits
    if point >= len(digits):
        return digits.ljust(point, "0")
    return f"{digits[:point]}.{digits[point:]}"
