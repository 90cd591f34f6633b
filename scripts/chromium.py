"""Finds the browser that the tests drive."""

import os
import shutil

_PROGRAMS = (
    # It has no windows to draw, and opens a page in a quarter of the processor time.
    "chromium-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)


def find_chromium() -> str | None:
    setting = os.environ.get("RINGSIDE_CHROMIUM")
    return next(filter(None, map(shutil.which, [setting] if setting else _PROGRAMS)), None)
