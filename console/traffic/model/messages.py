"""Error messages without the values that they quote.

A value can hold any text, even another message. So each rule blanks as much as it could stand for.
A new message that quotes a value needs a rule here.
"""

import re

from console.traffic.model.templates import BLANK

_MAX_CHARACTERS = 600

# What comes just before a value, and what ends it. Without an ending, the rest of the message goes.
_QUOTES = (
    ("Value (?=')", " at '"),
    ("converted to a numeric value: ", ""),
    (r"Input collection \[", r"\]"),
    ("lower bound operand: ", ""),
    ("type name found; type: ", ", valid types"),
    (r'Syntax error; token: "(?:<EOF>|[^\w"]{1,2})", near: ', ""),
    ("Syntax error; token: ", ""),
    (", found (?=')", r" at \d+:\d+"),
    ("Duplicate key in a tuple: ", ""),
    ("allowable range; index: ", ""),
    ("member that cannot be read: ", ""),
    ("Tag Value provided is invalid, Value: ", ""),
    (", not (?=')", ""),
    ("Invalid binary character ", " was found"),
)
_RULES = [
    (re.compile(start), re.compile(f".*(?={end})", re.DOTALL) if end else None) for start, end in _QUOTES
]


def without_values(message: str) -> str:
    """A message quotes in one way only, so the rule that matches first in it is the right one."""
    starts = [(found, end) for start, end in _RULES if (found := start.search(message))]
    if starts:
        found, end = min(starts, key=lambda pair: pair[0].start())
        value = end.match(message, found.end()) if end else None
        message = message[: found.end()] + BLANK + (message[value.end() :] if value else "")
    return message[:_MAX_CHARACTERS]
