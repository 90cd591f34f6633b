"""Every test is in exactly one of the Makefile's three tiers, and CI runs all that it must."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# They run inside a mount namespace, started by test_full_disk.py.
RUN_BY_ANOTHER_TEST = {"tests/failures/on_a_small_disk.py"}
ALL_IN_CI = ("tests/failures/", "tests/browser/", "tests/experiments/")


def collected(markers):
    command = [sys.executable, "-m", "pytest", "--collect-only", "--quiet", "-m", markers]
    lines = subprocess.check_output(command, cwd=ROOT, text=True).splitlines()
    # Parameters are left out, as some are drawn anew in each process.
    return sorted(line.partition("[")[0] for line in lines if line.startswith("tests/") and "::" in line)


@pytest.fixture(scope="module")
def tiers():
    recipes = re.findall(r'^(test\S*):.*\n\t\S*pytest -m "(.*?)"', (ROOT / "Makefile").read_text(), re.M)
    return {target: collected(markers) for target, markers in recipes}


@pytest.mark.long
def test_every_test_is_in_one_tier(tiers):
    assert sorted(tiers["test"] + tiers["test-more"] + tiers["test-long"]) == collected("")


@pytest.mark.long
def test_ci_leaves_out_no_failure_test_no_browser_test_and_no_control(tiers):
    assert re.findall(r"^step (\S+)", (ROOT / ".ci/run").read_text(), re.M) == ["test", "test-more"]
    control = re.compile("checker_?objects|test_without_", re.I)
    # To fit CI's time, a test may leave some of its cases out, but not all.
    left_out = set(tiers["test-long"]) - {*tiers["test"], *tiers["test-more"]}
    assert [test for test in left_out if test.startswith(ALL_IN_CI) or control.search(test)] == []


def test_no_test_is_in_a_file_that_pytest_passes_over():
    def has_tests(path):
        functions = (ast.FunctionDef, ast.AsyncFunctionDef)
        statements = ast.parse(path.read_text()).body
        return any(isinstance(one, functions) and one.name.startswith("test_") for one in statements)

    others = (path for path in (ROOT / "tests").rglob("*.py") if not path.name.startswith("test_"))
    assert {str(path.relative_to(ROOT)) for path in others if has_tests(path)} == RUN_BY_ANOTHER_TEST
