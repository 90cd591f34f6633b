import json
import subprocess
import sys

from pytest_ringside.throwaway import clean_environment

PROGRAM = """
import django, logging, sys, threading, warnings
django.setup()
logging.getLogger("console.x").info("two\\nlines, %s", "é", extra={"fields": {"n": 1}, "request": "private"})
warnings.warn("careful")
for target in (sys.exit, lambda: 1 / 0):
    thread = threading.Thread(target=target, name="odd")
    thread.start()
    thread.join()
type("Fragile", (), {"__del__": lambda _: [][0]})()
raise KeyError("lost")
"""


def test_records_warnings_and_crashes_are_each_one_line_of_json():
    variables = {"DJANGO_SETTINGS_MODULE": "console.settings", "RINGSIDE_LOG_FORMAT": "json"}
    run = subprocess.run(
        [sys.executable, "-c", PROGRAM], env=clean_environment() | variables, capture_output=True, text=True
    )
    record, warning, thread, ignored, crash = map(json.loads, run.stderr.splitlines())
    assert record.keys() == {"time", "level", "logger", "pid", "message", "n"}
    assert (record["level"], record["logger"], record["message"]) == ("INFO", "console.x", "two\nlines, é")
    assert "careful" in warning["message"]
    assert thread["message"] == "The thread odd failed"
    assert "ZeroDivisionError" in thread["exception"]
    assert "IndexError" in ignored["exception"]
    assert crash["level"] == "CRITICAL"
    assert crash["exception"].endswith("KeyError: 'lost'")
