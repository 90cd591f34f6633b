import pytest

from tests.support.experiments import run_code, run_experiment

SAFE = ("conditional_put", "atomic_add", "retried_add")


def test_only_get_add_put_gives_an_id_twice_and_a_lost_answer_skips_one(cluster):
    run = run_experiment(cluster, "counters", clients=4, ids_each=3, lost_answers=2)
    facts = run["facts"]
    assert facts["get_add_put"]["duplicates"] >= 3
    assert [facts[method]["duplicates"] for method in SAFE] == [0, 0, 0]
    assert [facts[method]["skipped"] for method in SAFE] == [0, 0, 2]
    assert f"{facts['get_add_put']['duplicates']} of {facts['get_add_put']['ids']} ids" in run["conclusion"]
    first_ids = [row[1] for row in run["figures"][2]["rows"]]
    assert first_ids == [{"value": 1, "tone": "bad"}] * 4


def test_one_client_that_hears_every_answer_is_safe_with_any_method(cluster):
    run = run_experiment(cluster, "counters", clients=1, ids_each=3, lost_answers=0)
    assert [(one["duplicates"], one["skipped"]) for one in run["facts"].values()] == [(0, 0)] * 4
    assert "gave no id twice" in run["conclusion"]


@pytest.mark.long
def test_the_code_repeats_it(cluster):
    printed = run_code(cluster, run_experiment(cluster, "counters", clients=3, ids_each=1)["code"])
    assert printed.splitlines() == ["get_add_put: 2 duplicates in 3 ids", "atomic_add: 0 duplicates in 3 ids"]
