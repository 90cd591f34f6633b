"""DynamoDB's refusals as the console's pages say them: of a field or an attribute, and with no path."""

import re

from storeengine.errors import RequestError
from storeengine.items.values import parse_item

_VIOLATION = re.compile(r" at '([^']+)' failed to satisfy constraint: (?:Member )?(.*?)(?=; Value|$)")
_PLAINER = {
    r"must have length greater than or equal to 1$|must not be null": "must not be empty",
    r"greater than or equal to": "of at least",
    r"less than or equal to": "of at most",
    r"have (length|value)": r"have a \1",
    r"must satisfy regular expression pattern: \[(.*)\]\+": r"may hold only the characters \1",
    r"must satisfy enum value set: \[(.*)\]": r"must be one of \1",
}


def problems_in(error: RequestError, item: object = None) -> dict[str, str]:
    """What is wrong, by the name of each thing. Empty if the error names nothing. `item` is what was sent."""
    problems: dict[str, str] = {}
    for path, constraint in _VIOLATION.findall(error.message):
        for pattern, words in _PLAINER.items():
            constraint = re.sub(pattern, words, constraint)
        problems[_named(path)] = f"{problems.get(_named(path), '')} It {constraint}.".strip()
    # DynamoDB does not say which attribute it cannot read.
    for name, value in item.items() if isinstance(item, dict) and not problems else ():
        try:
            parse_item({name: value})
        except RequestError as own:
            problems[f"Attribute “{name}”"] = own.message
    return problems


def in_page_words(error: RequestError) -> str:
    return " ".join(f"{name}: {words}" for name, words in problems_in(error).items()) or error.message


def _named(path: str) -> str:
    """`indexes.2.member.indexName` is "Index name (number 2)"."""
    steps = [step for step in path.split(".") if step != "member"]
    name = next((step for step in reversed(steps) if not step.isdecimal()), "")
    place = next((f" (number {step})" for step in steps if step.isdecimal()), "")
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).capitalize() + place
