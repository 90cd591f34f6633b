import random

import pytest

from console.cluster.fault_kinds import DISK_KINDS, KINDS, Family
from console.cluster.faults.bodies import validate
from console.lab.drills import library
from console.lab.drills.format import DrillError, parse
from console.lab.drills.roles import Cast
from console.lab.drills.script import lay_out

HEAD = "name: x\nseconds: 20\nworkloads: [counters]\n"
QUEUE = HEAD.replace("counters", "queue")
WATCH = "name: x\nseconds: 20\nwatch: true\n"


def cast(count=6, **leads):
    return Cast({f"n{number + 1}": "abc"[number % 3] for number in range(count)}, random.Random(0), leads)


def faults(*bodies, head=HEAD):
    return head + "faults:\n" + "".join(f"  - {{{body}}}\n" for body in bodies)


@pytest.mark.parametrize(
    ("source", "line", "cause"),
    [
        ("", 1, "empty"),
        ("- a", 1, "must be a mapping"),
        ("name: x\nseconds: [1\nwatch: true", 3, "not valid YAML"),
        ("name: a b\n", 1, "`name` must be"),
        ("name: runs\n", 1, "reserved"),
        ("name: x\nwatch: true", 1, "`seconds` is missing"),
        ("name: x\nseconds: 601", 2, "from 1 to 600"),
        ("name: x\nseconds: .nan", 2, "from 1 to 600"),
        ("name: x\nseconds: 5", 1, "needs `workloads`"),
        (HEAD + "watch: true", 4, "not both"),
        (HEAD + "seconds: 3", 4, "given twice"),
        (HEAD + "objective: {}", 4, "Did you mean `objectives`"),
        (HEAD + "objectives:\n  p99_ms: 5\n  error_rate: 5", 6, "from 0 to 1"),
        (HEAD + "abort:\n  lost_writes: 1", 5, "no setting `lost_writes`"),
        (HEAD + "---\nname: y", 5, "one drill"),
        (HEAD + "description: !!python/name:os.getcwd x", 4, "no YAML tags"),
        (HEAD + 'description: "a\\0"', 4, "not text"),
        (HEAD + "description: " + "[" * 500, 1, "deep"),
        (HEAD + "#" * 70_000, 1, "64 KB"),
        (HEAD + "random_faults: 2", 4, "from 5 to 100"),
        ("name: x\nseconds: 5\nworkloads:\n  - kind: sets\n    rate: 0", 5, "rate must be"),
        ("name: x\nseconds: 5\nworkloads:\n  - sets\n  - sets", 5, "already a workload"),
        ("name: x\nseconds: 5\nworkloads:\n  - queues", 4, "no workload `queues`"),
        ("name: x\nseconds: 600\nworkloads:\n  - {kind: sets, rate: 500}", 4, "at most 100,000 calls"),
        (WATCH + "objectives:\n  lost_writes: 0", 5, "only watches"),
        (HEAD + "faults:\n  - at: 1\n    kind: slow\n    node: n1\n    delay_ms: soon", 8, "`delay_ms` must"),
        (faults("at: 1, kind: melt, seconds: 1"), 5, "melt"),
        (faults("kind: crash, node: n1, seconds: 1"), 5, "`at` is missing"),
        (faults("at: 15, kind: crash, node: n1, seconds: 6"), 5, "ends at 21 s"),
        (faults("at: 1, kind: crash, process: worker, seconds: 1"), 5, "runs in the worker"),
        (faults("at: 1, kind: crash, process: api, seconds: 1", head=WATCH), 5, "counted by `api`"),
        (faults("at: 1, kind: crash, node: same-node, seconds: 1"), 5, "No earlier fault"),
        (faults("at: 1, kind: crash, node: each-node, seconds: 1"), 5, "`every` is missing"),
        (faults("at: 1, kind: crash, node: n1, seconds: 1, every: 2"), 5, "goes with"),
        (faults("at: 1, kind: crash, node: each-node, seconds: 1, every: 200"), 5, "would pass 600 s"),
        (faults("at: 1, kind: error, workload: sets, seconds: 1"), 5, "Choose from counters"),
        (faults("at: 1, kind: index-lag, workload: counters, delay_ms: 5, seconds: 1"), 5, "no global index"),
        (faults("at: 1, kind: crash, node: n9, seconds: 1"), 5, "no node `n9`"),
        (faults("at: 1, kind: split, zone: busiest-leader, seconds: 1"), 5, "no zone"),
        (faults("at: 1, kind: error, table: Gone, seconds: 1"), 5, "no table `Gone`"),
        (
            faults(
                "at: 1, kind: crash, process: control, seconds: 5",
                "at: 3, kind: delay, delay_ms: 5, seconds: 1",
            ),
            6,
            "while the control database is down",
        ),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_bad_file_gets_its_line_and_cause(source, line, cause):
    with pytest.raises(DrillError) as refusal:
        lay_out(parse(source), cast(), ["Shop"], 0)
    assert cause in refusal.value.message
    assert refusal.value.line == line


def test_a_damaged_file_is_refused_or_read_and_never_breaks_the_reader():
    chance = random.Random(1)
    scraps = ["[]", "{}", "~", "true", "-1", "1.5", "[[a]]", "{a: [b]}", "*a", "&a x", '""', "each-node"]
    for _ in range(300):
        words = chance.choice(list(library.built_in().values())).source.split(" ")
        place = chance.randrange(len(words))
        ending = next((words[place][at:] for at, sign in enumerate(words[place]) if sign in ":,}\n"), "")
        words[place] = chance.choice(scraps) + ending
        try:
            lay_out(parse(" ".join(words)), cast(), [], 0)
        except DrillError as error:
            assert 1 <= error.line <= 20  # noqa: PT017 - most files are refused, but not all.


@pytest.mark.parametrize("nodes", [3, 6])
def test_the_built_in_drills_and_the_template_fit_a_cluster(nodes):
    assert len(library.built_in()) == 16
    assert parse(library.TEMPLATE).steps
    for name, entry in library.built_in().items():
        assert entry.name == name
        script = lay_out(parse(entry.source), cast(nodes), [], 1)
        assert script.steps
        assert script.seconds <= 30


def test_a_fault_aims_at_a_queue_whose_checker_then_expects_its_duplicates():
    head = HEAD.replace("counters", "queue, {kind: queue, name: other}")
    plan = parse(faults("at: 1, kind: duplicate, workload: other, seconds: 2", head=head))
    assert (plan.steps[0].aim, plan.steps[0].workload) == ("queue", "other")
    assert [one.settings for one in plan.workloads] == [{}, {"duplicates": True}]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (faults("at: 1, kind: conflict, workload: queue, seconds: 2", head=QUEUE), "does not aim at a queue"),
        (faults("at: 1, kind: duplicate, workload: counters, seconds: 2"), "does not aim at a table"),
        (faults("at: 1, kind: error, workload: counters, queue: q, seconds: 2"), "`workload` or `queue`"),
        (HEAD.replace("counters", f"{{kind: queue, name: {'q' * 49}}}"), "at most 48 characters"),
        (HEAD.replace("counters", "{kind: queue, clients: 1}"), "from 2 to 64"),
    ],
)
def test_what_does_not_fit_a_queue_is_refused(source, cause):
    with pytest.raises(DrillError, match=cause):
        parse(source)


def test_random_api_faults_fit_a_queue():
    plan = parse(QUEUE + "random_faults: 30\n")
    steps = [step for seed in range(10) for step in lay_out(plan, cast(), [], seed).steps if step.workload]
    assert {step.aim for step in steps} == {"queue"}
    assert all("queue" in KINDS[step.body["kind"]].fields for step in steps)


def test_roles_get_names_when_their_fault_begins():
    plan = parse(
        faults(
            "at: 1, kind: crash, node: the busiest leader, seconds: 1",
            "at: 2, kind: split, zone: same-zone, seconds: 1",
            "at: 3, kind: cut, from_zone: busiest-zone, node: quietest-node, seconds: 1",
        )
    )
    players = cast(n1=4, n2=9, n3=8, n4=1, n5=3, n6=7)
    crash, split, cut = (players.fill(step.body) for step in plan.steps)
    assert (crash["node"], split["zone"], cut["from_zone"], cut["node"]) == ("n2", "b", "c", "n4")
    assert players.hit_by(split) == {"n2", "n5"}


def test_turns_count_towards_the_limit_on_calls():
    source = "name: x\nseconds: 25\nworkloads: [{kind: sets, rate: 500}]\n"
    plan = parse(source + "faults: [{at: 1, kind: crash, node: each-node, seconds: 1, every: 100}]")
    with pytest.raises(DrillError, match="more than 100,000 calls"):
        lay_out(plan, cast(), [], 0)


def test_turns_put_off_what_follows():
    plan = parse(
        faults(
            "at: 1, kind: crash, zone: each-zone, seconds: 1, every: 2.5",
            "at: 4, kind: crash, node: n1, seconds: 1",
        )
    )
    script = lay_out(plan, cast(), [], 0)
    assert [(step.at, step.body.get("zone")) for step in script.steps] == [
        (1, "a"),
        (3.5, "b"),
        (6, "c"),
        (9, None),
    ]
    assert script.seconds == 25


def test_a_random_timeline_never_kills_the_api_that_keeps_a_commands_trail():
    plan = parse(library.built_in()["random"].source)
    steps = [step for seed in range(30) for step in lay_out(plan, cast(), None, seed).steps]
    assert {step.body["kind"] for step in steps if step.body.get("process") == "api"} == {"freeze"}


@pytest.mark.parametrize("nodes", [3, 6])
def test_a_random_timeline_is_repeatable_varied_and_spares_the_data(nodes):
    plan = parse(library.built_in()["random"].source)
    timelines = [lay_out(plan, cast(nodes), [], seed).steps for seed in range(100)]
    assert timelines[7] == lay_out(plan, cast(nodes), [], 7).steps != timelines[8]
    assert {step.body["kind"] for steps in timelines for step in steps} == KINDS.keys() - {
        "unprocessed",
        "short-page",
        "empty-page",
        "stale-read",
        "duplicate",
        "redeliver",
        "reorder",
        *("isolate", "outage", "region-lag", "late-replication"),
    }
    for steps in timelines:
        assert {KINDS[step.body["kind"]].family for step in steps} == set(Family) - {Family.REGION}
        assert any(one.at <= other.at < one.ends_at for one in steps for other in steps if one is not other)
        wipes = [step.body for step in steps if step.body["kind"] in DISK_KINDS]
        assert len(wipes) <= 1
        assert all("node" in wipe for wipe in wipes)
        for place, step in enumerate(steps):
            body = validate(step.body | ({"table": "scratch"} if step.workload else {}))
            assert KINDS[body["kind"]].family is not Family.API or step.workload
            assert 0 < step.at < step.ends_at < plan.seconds
            assert not step.stops_control or all(later.at >= step.ends_at for later in steps[place + 1 :])


def test_a_fifo_queue_is_neither_duplicated_nor_reordered():
    head = HEAD.replace("counters", "fifo")
    with pytest.raises(DrillError, match="neither duplicates"):
        parse(faults("at: 1, kind: duplicate, workload: fifo, seconds: 2", head=head))
    assert (
        "duplicates"
        not in parse(faults("at: 1, kind: duplicate, seconds: 2", head=head)).workloads[0].settings
    )
