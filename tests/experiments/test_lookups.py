import pytest

from console.lab.experiments import library
from console.lab.experiments.lab import Lab
from console.lab.experiments.models import ExperimentRun
from console.lab.experiments.runner import ExperimentRunner
from console.lab.workloads.settings import SettingError
from tests.support.experiments import run_code, run_experiment


def computed(**settings):
    experiment = library.find("lookups")
    return experiment.run(Lab(ExperimentRunner(ExperimentRun())), experiment.resolve(settings))


def test_chord_pays_in_hops_ringside_in_state_and_modulo_in_moved_data():
    result = computed()
    assert "On 16 nodes, 2 reaches 15 by +8, +4, +1." in result.conclusion
    largest, moved = result.facts["routing"][-1], result.facts["moved"]
    assert largest["nodes"] == largest["ringside_state"] == 4096
    assert largest["chord_mean_hops"] > 5
    assert largest["chord_state"] < 15
    assert max(moved["chord"], moved["ringside"]) < 0.2 < 0.8 < moved["modulo"]


def test_a_node_that_holds_the_key_takes_no_hop():
    result = computed(key=2)
    assert result.facts["walk"] == {"path": [2], "steps": []}
    assert "needs no hop" in result.conclusion


@pytest.mark.parametrize("name", ["start", "key"])
def test_a_place_must_be_on_the_ring(name):
    with pytest.raises(SettingError, match=f"{name} must be from 0 to 15"):
        computed(**{name: 16})


@pytest.mark.long
def test_the_code_repeats_it_on_the_largest_cluster_allowed(cluster):
    run = run_experiment(cluster, "lookups", nodes=95, seed=7)
    printed = run_code(cluster, run["code"])
    assert "steps=[8, 4, 1]" in printed
    for name, share in run["facts"]["moved"].items():
        assert f"{name}={share}" in printed
