"""The usual way to mend each mistake, in the user's SDK. The words and snippets are in fixes.toml."""

import re
from functools import cache
from pathlib import Path
from string import Template
from typing import NamedTuple

import msgspec
from msgspec import Struct

from console.lab.shakes.model.report import Fix, Mistake


class _Sdk(NamedTuple):
    key: str
    name: str
    agent: str
    """A regular expression that finds it in a user agent."""


_SDKS = (
    _Sdk("boto3", "boto3", r"^Boto3/"),
    # It does not name itself, but few others call botocore without boto3.
    _Sdk("pynamodb", "PynamoDB", r"^Botocore/"),
    _Sdk("javascript", "the AWS SDK for JavaScript v3", r"\baws-sdk-js/3\."),
    _Sdk("go", "the AWS SDK for Go v2", r"\baws-sdk-go-v2/"),
    _Sdk("java", "the AWS SDK for Java 2", r"\baws-sdk-java/2\."),
)


class _Advice(Struct, forbid_unknown_fields=True):
    mistakes: list[Mistake]
    words: str
    operations: list[str] = []
    """It fits every operation if it names none."""
    of_index: bool = False
    code: str = ""


class _Book(Struct, forbid_unknown_fields=True):
    fixes: list[_Advice]
    snippets: dict[str, dict[str, str]]


def fix_for(mistake: Mistake, operation: str, agent: str, *, is_of_index: bool = False) -> Fix:
    advice = next(
        one
        for one in _book().fixes
        if mistake in one.mistakes
        and (operation in one.operations or not one.operations)
        and (is_of_index or not one.of_index)
    )
    snippets = _book().snippets[advice.code] if advice.code else {}
    for sdk in _SDKS:
        if sdk.key in snippets and re.search(sdk.agent, agent):
            return Fix(advice.words, sdk.name, Template(snippets[sdk.key]).substitute(_spellings(operation)))
    return Fix(advice.words)


@cache
def _book() -> _Book:
    return msgspec.toml.decode(Path(__file__).with_suffix(".toml").read_bytes(), type=_Book)


def _spellings(operation: str) -> dict[str, str]:
    return {
        "Operation": operation,
        "operation": operation[0].lower() + operation[1:],
        "snake_operation": re.sub(r"\B(?=[A-Z])", "_", operation).lower(),
    }
