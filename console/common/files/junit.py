"""JUnit XML, which every CI service can show."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Literal, NamedTuple, TypeAlias
from xml.etree.ElementTree import Element, SubElement, indent, tostring

Mark: TypeAlias = Literal["failure", "error", "skipped"]

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Case(NamedTuple):
    classname: str
    name: str
    mark: Mark | None
    """None if it passed."""
    kind: str
    message: str
    text: str = ""


def suite_as_xml(
    name: str,
    cases: Sequence[Case],
    *,
    began: datetime,
    seconds: float,
    properties: Mapping[str, object],
    log: str,
) -> str:
    """It is well formed whatever the texts hold."""
    marks = Counter(case.mark for case in cases)
    counts = {
        "tests": str(len(cases)),
        "failures": str(marks["failure"]),
        "errors": str(marks["error"]),
        "time": f"{seconds:.3f}",
    }
    root = Element("testsuites", counts, name="Ringside")
    timestamp = began.strftime("%Y-%m-%dT%H:%M:%S")
    suite = SubElement(
        root, "testsuite", counts, name=name, timestamp=timestamp, skipped=str(marks["skipped"])
    )
    listed = SubElement(suite, "properties")
    for key, value in properties.items():
        if value is not None:
            SubElement(listed, "property", name=key, value=str(value))
    for case in cases:
        element = SubElement(suite, "testcase", name=case.name, classname=case.classname)
        if case.mark:
            marked = SubElement(element, case.mark, message=case.message, type=case.kind)
            marked.text = case.text or case.message
    SubElement(suite, "system-out").text = log
    indent(root)
    return _NOT_IN_XML.sub("\ufffd", f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n')
