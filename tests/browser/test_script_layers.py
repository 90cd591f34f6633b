"""A feature's scripts import lib/, and another feature only where that is listed here."""

import re
from pathlib import Path

SCRIPTS = Path(__file__).parents[2] / "frontend/static/js"
ALLOWED = {
    ("capacity", "costs"),  # The Metrics tab shows auto scaling.
    ("cluster", "faults"),  # A node's fault buttons show the fault's preview.
    ("designs", "costs"),  # The Designer has a Cost tab and a Verify tab.
    ("faults", "live"),  # The Faults page has the banner's End button.
    ("regions", "cluster"),  # A Region has fault buttons.
    ("regions", "leaderless"),  # A lost write is shown and merged as siblings are.
    ("replication", "cluster"),  # The map has the cluster's zones, moves and fault buttons.
    ("tables", "bulk"),  # The item grid has Update and Delete.
    ("tables", "leaderless"),  # A leaderless table's pages mark siblings.
    ("tables", "transfers"),  # The Items tab exports its results.
}


def imports():
    for script in SCRIPTS.rglob("*.js"):
        for names, path in re.findall(
            r'^(?:import|export) (?:\{([^}]*)\})?[^"(=\n]*"(\.[^"]+)"', script.read_text(), re.M
        ):
            yield script, (script.parent / path).resolve(), re.findall(r"(?<!as )\b(?!as\b)\w+", names)


def test_features_share_through_lib():
    edges = {(script.parent.name, target.parent.name) for script, target, _ in imports()}
    assert {(one, other) for one, other in edges if other not in (one, "lib")} == ALLOWED


def test_every_imported_name_is_exported():
    """One wrong name stops all of a page's scripts, and the older ones are not linted."""
    declared = r"^export (?:async )?(?:const |let |function |class )?(\w+|\{[^}]*\})"
    missing = [
        (script.name, name)
        for script, target, names in imports()
        for name in names
        if name not in re.findall(r"\w+", " ".join(re.findall(declared, target.read_text(), re.M)))
    ]
    assert missing == []
