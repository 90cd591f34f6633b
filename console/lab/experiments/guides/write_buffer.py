"""What the write buffer saves, and what it risks."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace

from console.cluster.faults import FaultError
from console.lab.experiments.buffers import Outcome, Target, after_a_crash, conclude, table_for, time_writes
from console.lab.experiments.experiment import Experiment, Values
from console.lab.experiments.figures import Bars, Cell, Figure, Marked, Result, Table
from console.lab.experiments.lab import Lab
from console.lab.experiments.quorums import Calls
from console.lab.experiments.versioned import holdings, key_of, partitions_on
from console.lab.runs.health import wait_until_healthy
from console.lab.runs.runner import RunError
from console.lab.workloads.base import Deadline
from console.lab.workloads.settings import Setting

_LABELS = {"flushed": "Without the buffer", "buffered": "With the buffer"}
_TIMING_S = 5
_RETRIES_S = 20
_RUN_S = 45
_MOST_CRASHES = 3


def _run(lab: Lab, values: Values) -> Result:
    deadline = Deadline(_RUN_S)
    targets = _targets(lab)
    lab.step("Timing writes")
    timed = dict(zip(targets, time_writes([*targets.values()], values["writes"], _TIMING_S), strict=True))
    outcomes, refusal = _break(lab, targets, wipe=values["wipe"])
    lab.step("Waiting for the cluster to recover")
    # The result stands even if a wiped node has more to copy than fits in this time.
    wait_until_healthy(_RUN_S, lambda: deadline.is_over)

    said = [*_on_latency(timed), *conclude(outcomes["flushed"], outcomes["buffered"])]
    if refusal:
        said.append(f"The wipe was left out, to protect your data. {refusal}")
    facts = {
        name: asdict(outcome) | {"median_ms": timed[name].median_ms} for name, outcome in outcomes.items()
    }
    return Result(" ".join(said), _figures(targets["buffered"], timed, outcomes), facts)


def _targets(lab: Lab) -> dict[str, Target]:
    """Both on the same two nodes, so that one wipe serves for both."""
    tables = lab.tables({name: table_for(buffered=name == "buffered") for name in _LABELS})
    keeper, copier = holdings(tables["buffered"], key_of("p0"))
    targets = {}
    for name, table in tables.items():
        if (partition := next(partitions_on(table, keeper, copier), None)) is None:
            raise RunError(f"No key was found that both {keeper.node} and {copier.node} hold.")
        targets[name] = Target(table, partition, keeper, copier)
    return targets


def _break(lab: Lab, targets: Mapping[str, Target], *, wipe: bool) -> tuple[dict[str, Outcome], str]:
    """Each table's outcome, and why the wipe was refused, if it was.

    Each table has its own crash, since a flushed write would also flush the other's buffer.
    """
    flushed, buffered, deadline = targets["flushed"], targets["buffered"], Deadline(_RETRIES_S)
    lab.step(f"Crashing {flushed.copier.node} amid writes without the buffer")
    with after_a_crash(flushed, lab.fault) as missing:
        outcomes = {"flushed": Outcome(len(flushed.acknowledged), 1, len(missing))}
    for crashes in range(1, _MOST_CRASHES + 1):
        lab.step(f"Crashing {buffered.copier.node} amid buffered writes")
        with after_a_crash(buffered, lab.fault) as missing:
            outcomes["buffered"] = Outcome(len(buffered.acknowledged), crashes, len(missing))
            if missing or crashes == _MOST_CRASHES or deadline.is_over:
                return _wipe(lab, targets, outcomes) if wipe else (outcomes, "")
    return outcomes, ""


def _wipe(
    lab: Lab, targets: Mapping[str, Target], outcomes: dict[str, Outcome]
) -> tuple[dict[str, Outcome], str]:
    keeper = targets["buffered"].keeper
    lab.step(f"Wiping {keeper.node}, which has the durable copies")
    try:
        with lab.fault("wipe", node=keeper.node):
            lost = {name: len(one.missing_from(one.copier.zone)) for name, one in targets.items()}
    except FaultError as error:
        # Its advice to set `force` is for the Faults page.
        return outcomes, error.message.partition(" Set `force`")[0]
    return {name: replace(outcome, lost_writes=lost[name]) for name, outcome in outcomes.items()}, ""


def _on_latency(timed: Mapping[str, Calls]) -> list[str]:
    flushed, buffered = timed["flushed"].median_ms, timed["buffered"].median_ms
    if flushed is None or buffered is None:
        return []
    return [f"The median write took {buffered:g} ms with the buffer, and {flushed:g} ms without it."]


def _figures(target: Target, timed: Mapping[str, Calls], outcomes: Mapping[str, Outcome]) -> Sequence[Figure]:
    rows: list[list[Cell]] = [
        [
            _LABELS[name],
            outcome.acknowledged,
            outcome.crashes,
            _loss(outcome.lost_copies),
            _loss(outcome.lost_writes),
        ]
        for name, outcome in outcomes.items()
    ]
    return [
        Table(
            "What was lost",
            [
                "Table",
                "Acknowledged writes",
                "Crashes",
                "Copies lost in the crash",
                "Writes lost in the wipe",
            ],
            rows,
            note=f"{target.copier.node} held the second copies, and {target.keeper.node} the durable ones.",
        ),
        Bars(
            "Median time of a write",
            [_LABELS[name] for name in timed],
            {"Write": [calls.median_ms for calls in timed.values()]},
            "ms",
            note="The buffer saves one flush of two, so the gain is small on a disk that flushes quickly.",
        ),
    ]


def _loss(count: int | None) -> Cell:
    return "No wipe" if count is None else Marked(count, "bad" if count else "good")


EXPERIMENT = Experiment(
    number=5,
    name="write-buffer",
    title="The write buffer",
    question="What does a write gain if only one node flushes it before the answer, and what can be lost?",
    method=(
        "Create two leaderless tables with N=2 W=2, one with the write buffer, and time writes to both.",
        "For each, crash the node that takes the second copies while writes go on. Keep it from the other "
        "home when it returns, so that nothing is repaired, and count the copies that it lacks.",
        "If the buffered table lost none, crash the node again, up to three times in all.",
        "Wipe the node with the durable copies, and count the acknowledged writes that are left nowhere.",
    ),
    lesson=(
        "With the buffer, one home has a write on disk when it is acknowledged, and the others have it in "
        "memory for a fraction of a second. A crash in that time costs only copies, which repair restores. "
        "A write is lost if its one durable copy goes too before that. Use the buffer where flushes are slow "
        "and the last moment's writes can be spared."
    ),
    settings=(
        Setting("writes", 100, "Writes to time on each table", least=10, most=500),
        Setting("wipe", True, "Also wipe the disk of the node with the durable copies"),
    ),
    run=_run,
    variations={"The crash alone": {"wipe": False}},
    faults=(
        "One node crashes up to four times, and two links are cut. With `wipe`, another node loses its disk "
        "and is refilled from the others. That is left out if it may hold the last copy of any of your data."
    ),
)
