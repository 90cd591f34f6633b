"""Schemathesis loads this. It steers requests to things that exist, and keeps them from doing harm."""

import json
import os
import re
import zlib
from pathlib import Path

import schemathesis

PLAN = json.loads(os.environ["REST_FUZZ_PLAN"])
_SHORTEST_FAULT_S = 0.05


@schemathesis.hook
def before_call(context, case, kwargs):
    kind = case.path.removeprefix("/api/v1/").partition("/")[0]
    _aim(case, kind)
    if isinstance(case.body, dict):
        case.body = _confined(case.body)
        seconds = case.body.get("seconds")
        if kind == "faults" and re.fullmatch(r"\d+(\.\d+)?", str(seconds)) and float(seconds) <= 86_400:
            case.body["seconds"] = _SHORTEST_FAULT_S


@schemathesis.hook
def after_call(context, case, response):
    record = {"operation": f"{case.method.upper()} {case.path}", "status": response.status_code}
    if response.status_code >= 500:
        record["request"] = ascii((response.request.url, response.request.body))[:2000]
    with Path(PLAN["record"]).open("a") as file:
        print(json.dumps(record), file=file)


def _aim(case, kind):
    """Most requests go to something real, as a made-up name gets no further than a 404."""
    parameters, real = case.path_parameters, PLAN["real"].get(kind)
    first = re.search(r"\{(\w+)\}", case.path)
    if not (first and real and parameters):
        return
    name = first[1]
    draw = zlib.crc32(ascii((parameters, case.query, case.body)).encode())
    if case.method.upper() == "DELETE" and case.path.endswith(f"{first[0]}/"):
        # Other operations still need it.
        if str(parameters.get(name)) in map(str, real):
            parameters[name] = "404404"
    elif draw % 5:
        parameters[name] = real[draw // 5 % len(real)]
    # The account that the run itself uses.
    if kind in ("users", "tokens") and str(parameters.get(name)) in PLAN["own"]:
        parameters[name] = "404404"


def _confined(body):
    """The server connects to URLs that it is given, so it gets none but that of the test's own webhook."""
    return {name: PLAN["webhook"] if str(name).endswith("url") else value for name, value in body.items()}
