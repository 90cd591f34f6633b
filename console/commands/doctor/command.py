"""`ringside doctor`. It starts without Django, so that it can report settings that Django would refuse."""

import os
from collections import Counter
from collections.abc import Iterator

from console.commands.doctor import machine
from console.commands.doctor.findings import Finding, Grade, problem
from console.commands.parsing import parser_for
from console.common.launching.errors import LaunchError
from console.launcher.folder import DEFAULT_PATH, DataFolder


def main(arguments: list[str]) -> int:
    parser = parser_for(
        "doctor",
        "Check a cluster and say what to fix. Exits with 1 if it finds a problem.",
        f"the data folder (default: $RINGSIDE_DATA, or {DEFAULT_PATH}). Without this flag, "
        "a $RINGSIDE_CONTROL_URL names a deployment to check instead",
    )
    grades: Counter[Grade] = Counter()
    for finding in _examine(parser.parse_args(arguments).data):
        grades[finding.grade] += 1
        print(f"{finding.grade:<9}{finding.subject:<13}{finding.words}", flush=True)
    print(f"\nProblems: {grades[Grade.PROBLEM]}. Warnings: {grades[Grade.WARNING]}.")
    return int(grades[Grade.PROBLEM] > 0)


def _examine(data: str | None) -> Iterator[Finding]:
    if data or "RINGSIDE_CONTROL_URL" not in os.environ:
        folder = DataFolder(data)
        yield from machine.examine(folder)
        try:
            recorded = folder.recorded_settings() if folder.path.is_dir() else {}
        except LaunchError:
            return
        if not recorded:
            return
        os.environ.update(recorded, RINGSIDE_TLS="0")
    yield from _examine_cluster()


def _examine_cluster() -> Iterator[Finding]:
    import django
    from django.core.exceptions import ImproperlyConfigured

    try:
        django.setup()
    except (ImproperlyConfigured, ValueError) as error:
        yield problem("settings", str(error))
        return
    from console.commands.doctor import cluster

    yield from cluster.examine()
