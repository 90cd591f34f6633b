import subprocess
import sys
from importlib.resources import files
from string import Template

import pytest

from pytest_ringside.throwaway import clean_environment

CASES = {
    "counters": ({"clients": 3, "ids_each": 1}, ["get_add_put: 2 duplicates", "atomic_add: 0 duplicates"]),
    "hot_keys": ({"bursts": 1, "writes": 25, "item_kb": 150, "shards": 5}, ["hot: 1", "sharded: 0 of 25"]),
    "lookups": ({"bits": 4, "start": 2, "key": 15, "nodes": 16, "seed": 1}, ["[8, 4, 1]", "nodes=4096"]),
}


@pytest.mark.long
@pytest.mark.parametrize("name", CASES)
def test_the_code_to_repeat_an_experiment_runs(cluster, name):
    settings, expected = CASES[name]
    code = Template((files("console.experiments") / "scripts" / f"{name}.txt").read_text()).substitute(
        settings
    )
    environment = clean_environment() | cluster.env | {"AWS_EC2_METADATA_DISABLED": "true", "NO_PROXY": "*"}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True, timeout=120)
    assert [words for words in expected if words not in printed] == [], printed
