"""The limit on nesting, checked on JSON's text so that no parser has to recurse first."""

import re
from itertools import accumulate

from console.common.files.errors import FileError

MAX_DEPTH = 128
"""The deepest legal item takes about 70 levels. Python's stack runs out near 1,000."""
TOO_DEEP = f"nested more than the limit of {MAX_DEPTH} levels deep"

# The closing quote is optional, or text full of unclosed strings would be searched again from each.
_NOT_BRACKETS = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[^"\[\]{}]++', re.DOTALL)
_STEPS = {"[": 1, "{": 1, "]": -1, "}": -1}


def is_too_deep(json_text: str) -> bool:
    if json_text.count("[") + json_text.count("{") <= MAX_DEPTH:
        return False
    depths = accumulate(map(_STEPS.__getitem__, _NOT_BRACKETS.sub("", json_text)))
    return any(map(MAX_DEPTH.__lt__, depths))


def check_depth(json_text: str) -> None:
    if is_too_deep(json_text):
        raise FileError(f"The file is {TOO_DEEP}.")
