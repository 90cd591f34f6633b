"""From the text of a file to its JSON or YAML documents."""

import json
import re
from typing import Any

from console.common.files.errors import FileError
from console.common.files.members import distinct_members
from console.common.files.nesting import check_depth
from console.common.files.yaml_documents import read_yaml
from console.designer.formats.members import Fraction

_SPACE = re.compile(r"\s*")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_FOREIGN = {
    r"\A\s*\$ion_1_0": "in Amazon Ion, which is read only as a table's items",
    r"\A\s*/[/*]": "led by a // or /* comment, which neither JSON nor YAML allows. Remove it",
    r"^(import boto3|from \w+ import )": "Python code. Import the output of `cdk synth` or of "
    "`aws dynamodb describe-table`",
}


def read_documents(text: str) -> list[Any]:
    """There may be several, as when a loop has appended replies to one file."""
    if not text.strip():
        raise FileError("The file is empty.")
    if text.lstrip()[0] in "{[":
        return _read_json(text)
    for pattern, kind in _FOREIGN.items():
        if re.search(pattern, text, re.MULTILINE):
            raise FileError(f"The file is {kind}.")
    return read_yaml(text)


def _read_json(text: str) -> list[Any]:
    check_depth(text)
    decoder = json.JSONDecoder(
        parse_float=Fraction, parse_constant=str, strict=False, object_pairs_hook=distinct_members
    )
    documents, place = [], 0
    try:
        while (place := _past_space(text, place)) < len(text):
            document, place = decoder.raw_decode(text, place)
            documents.append(document)
        if _SURROGATE.search(text):
            json.dumps(documents, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        raise FileError(
            f"The file is not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}."
        ) from None
    except UnicodeError:
        raise FileError("The file has a \\u escape that is only half of a character.") from None
    except ValueError:
        raise FileError("The file has a number with too many digits.") from None
    return documents


def _past_space(text: str, place: int) -> int:
    found = _SPACE.match(text, place)
    return found.end() if found else place
