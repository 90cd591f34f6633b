"""Runs in the user's own Python, so it imports nothing of Ringside: `bootstrap.py MODULE.FUNCTION IN OUT`.

It reads one invocation a line from the descriptor IN, and writes one result a line to OUT. The first result
says whether the handler could be loaded.
"""

from __future__ import annotations

import importlib
import json
import os
import sys
import time
import traceback
import uuid
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Any


class Context:
    function_version = "$LATEST"
    memory_limit_in_mb = "128"
    log_stream_name = "local"
    identity = client_context = tenant_id = None

    def __init__(self, timeout_s: float) -> None:
        self.function_name = name = os.environ["AWS_LAMBDA_FUNCTION_NAME"]
        region = os.environ.get("AWS_DEFAULT_REGION", "")
        self.invoked_function_arn = f"arn:aws:lambda:{region}:000000000000:function:{name}"
        self.log_group_name = f"/aws/lambda/{name}"
        self.aws_request_id = str(uuid.uuid4())
        self._deadline = time.monotonic() + timeout_s

    def get_remaining_time_in_millis(self) -> int:
        return max(0, int(1000 * (self._deadline - time.monotonic())))


def main(name: str, reading: str, writing: str) -> None:
    sys.path[0] = str(Path.cwd())
    with os.fdopen(int(reading)) as invocations, os.fdopen(int(writing), "w") as results:
        module, _, function = name.rpartition(".")
        try:
            handler = getattr(importlib.import_module(module.replace("/", ".")), function)
        except Exception as error:
            print(json.dumps(_failure(error)), file=results)
            return
        print("{}", file=results, flush=True)
        for line in invocations:
            print(json.dumps(_invoke(handler, json.loads(line))), file=results, flush=True)


def _invoke(handler: Callable[[Any, Context], Any], invocation: dict[str, Any]) -> dict[str, str]:
    try:
        reply = handler(json.loads(invocation["event"]), Context(invocation["timeout_s"]))
        return {"reply": json.dumps(reply, default=_plain)}
    except Exception as error:
        return _failure(error)


def _plain(value: object) -> float:
    if isinstance(value, Decimal):
        return float(value)
    raise TypeError(f"The handler returned a {type(value).__name__}, which is not JSON")


def _failure(error: Exception) -> dict[str, str]:
    traceback.print_exc()
    return {"error": f"{type(error).__name__}: {error}"}


if __name__ == "__main__":
    main(*sys.argv[1:])
