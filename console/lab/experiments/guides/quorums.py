"""N, R and W, with a slow, a lagging and a dead node."""

from collections.abc import Callable, Mapping
from itertools import islice

from console.lab.experiments.experiment import Experiment, Values
from console.lab.experiments.figures import Bars, Cell, Figure, Marked, Result, Table
from console.lab.experiments.lab import Lab
from console.lab.experiments.quorums import Calls, Quorums, Subject, Trial, Trials, conclude, try_all
from console.lab.experiments.versioned import Home, definition, partitions_on
from console.lab.runs.runner import RunError
from console.lab.workloads.settings import Setting, SettingError

_USUAL = (Quorums(3, 1, 1), Quorums(3, 2, 2), Quorums(3, 1, 3), Quorums(3, 3, 1))
_PARTITIONS = 4


def _check(values: Values) -> None:
    for name in ("r", "w"):
        if values[name] > values["n"]:
            raise SettingError(name, f"{name} must be at most n, which is {values['n']}.")


def _run(lab: Lab, values: Values) -> Result:
    if values["n"] > len(lab.nodes):
        raise RunError(f"N={values['n']} needs as many nodes, and the cluster has {len(lab.nodes)}.")
    victim = Home(*next(iter(lab.nodes.items())))
    elsewhere = next(zone for zone in lab.zones if zone != victim.zone)
    subjects = _subjects(lab, values, victim)

    def measure(step: str) -> Trials:
        lab.step(step)
        return try_all(subjects, elsewhere, victim.zone, values["requests"])

    healthy = measure("Writing and reading with no fault")
    with lab.fault("slow", node=victim.node, delay_ms=values["delay_ms"]):
        slow = measure(f"Writing and reading while {victim.node} is slow")
    with lab.fault("replica-lag", node=victim.node, delay_ms=values["lag_ms"]):
        lagging = measure(f"Writing and reading while {victim.node} lags")
    with lab.fault("crash", node=victim.node):
        dead = measure(f"Writing and reading while {victim.node} is dead")

    conditions = {"healthy": healthy, "slow": slow, "lagging": lagging, "dead": dead}
    facts = {
        name: {str(one): _facts(trial) for one, trial in trials.items()}
        for name, trials in conditions.items()
    }
    said = conclude(healthy, slow, lagging, dead, values["delay_ms"])
    return Result(" ".join(said), _figures(conditions), facts)


def _subjects(lab: Lab, values: Values, victim: Home) -> dict[Quorums, Subject]:
    chosen = Quorums(values["n"], values["r"], values["w"])
    labels = {one: f"n{one.n}-r{one.r}-w{one.w}" for one in (*_USUAL, chosen)}
    tables = lab.tables(
        {
            label: definition(n=one.n, r=one.r, w=one.w, sloppy=values["sloppy"])
            for one, label in labels.items()
        }
    )
    subjects = {}
    for one, label in labels.items():
        partitions = list(islice(partitions_on(tables[label], victim), _PARTITIONS))
        if not partitions:
            raise RunError(f"No key was found that {victim.node} holds under {one}.")
        subjects[one] = Subject(tables[label], partitions)
    return subjects


def _facts(trial: Trial) -> dict[str, object]:
    return {
        "requests": trial.writes.total,
        "failed_writes": trial.writes.failed,
        "failed_reads": trial.reads.failed,
        "stale_reads": trial.stale,
        "write_median_ms": trial.writes.median_ms,
        "read_median_ms": trial.reads.median_ms,
    }


def _figures(conditions: Mapping[str, Trials]) -> list[Figure]:
    settings, dead = list(conditions["healthy"]), conditions["dead"]

    def latency(title: str, calls: Callable[[Trial], Calls]) -> Bars:
        series = {
            label: [calls(conditions[name][one]).median_ms for one in settings]
            for name, label in (("healthy", "No fault"), ("slow", "One slow node"))
        }
        return Bars(title, [str(one) for one in settings], series, "ms")

    stale: list[list[Cell]] = [
        [
            str(one),
            "Yes" if one.overlap else "No",
            *(_share(own[one].stale, len(own[one].reads.served_ms)) for own in conditions.values()),
        ]
        for one in settings
    ]
    failed: list[list[Cell]] = [
        [str(one), *(_share(calls.failed, calls.total) for calls in (dead[one].writes, dead[one].reads))]
        for one in settings
    ]
    return [
        latency("Median time of a write", lambda trial: trial.writes),
        latency("Median time of a read", lambda trial: trial.reads),
        Table(
            "Stale reads",
            ["Setting", "R + W > N", "No fault", "Slow node", "Lagging node", "Dead node"],
            stale,
            note="Of the reads that were served, those that missed the write acknowledged just before.",
        ),
        Table("Failed requests with a dead node", ["Setting", "Writes", "Reads"], failed),
    ]


def _share(bad: int, total: int) -> Cell:
    return Marked(f"{bad} of {total}", "bad" if bad else "good") if total else None


EXPERIMENT = Experiment(
    number=3,
    name="quorums",
    title="N, R and W",
    question="What do larger quorums cost, and what do they buy, when a node is slow or dead?",
    method=(
        "Create a leaderless table for each of four usual settings, and one for yours.",
        "In each, write new items that have a home on one chosen node, and read each back at once from "
        "that node's zone.",
        "Do so with no fault, while the node answers late, while it gets its copies late, and while it is "
        "dead. Each round ends early after six seconds.",
    ),
    lesson=(
        "A write waits for the W-th fastest of N homes, and a read for the R-th. A quorum below N so hides a "
        "slow node and survives a dead one. If R + W > N, every read meets a home that has the last "
        "acknowledged write; otherwise it can miss it. N=3 R=2 W=2 is the smallest setting that has both. A "
        "sloppy quorum lets other nodes stand in for dead homes, if there are others, and gives up the "
        "promise of that overlap. A write first goes to one home that has just answered, so under any W it "
        "waits for a slow node that was the only one to do so."
    ),
    settings=(
        Setting("n", 2, "N of your table: the homes of each item", most=6),
        Setting("r", 1, "R of your table: the answers that a read waits for", most=6),
        Setting("w", 1, "W of your table: the copies that a write waits for", most=6),
        Setting("sloppy", False, "Let other nodes stand in for a dead home, in every table"),
        Setting("requests", 15, "Writes, each with its read, per table and condition", least=5, most=100),
        Setting("delay_ms", 80, "How late the slow node answers, in milliseconds", least=20, most=500),
        Setting("lag_ms", 150, "How late the lagging node gets its copies, in milliseconds", most=500),
    ),
    check=_check,
    run=_run,
    variations={
        "Sloppy quorums": {"sloppy": True},
        "A single copy": {"n": 1, "r": 1, "w": 1},
        "Wait for everybody": {"n": 3, "r": 3, "w": 3},
    },
    faults="One node is slow, then lags, then is down, for a few seconds each. Its ranges fail over.",
)
