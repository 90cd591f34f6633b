"""One counter in two Regions, on an eventual and on a strong global table."""

from contextlib import nullcontext
from dataclasses import dataclass

from console.data.regions import settling
from console.data.regions.models import LostWrite
from console.lab.experiments.experiment import Experiment, Values
from console.lab.experiments.figures import Bars, Cell, Marked, Numbers, Result, Table
from console.lab.experiments.lab import Lab
from console.lab.experiments.regions import Side, clients_in, count, replicate, value_of
from console.lab.workloads.base import keyed_by
from console.lab.workloads.settings import Setting

_MODES = ("eventual", "strong")
_SETTLING_S = 30
_SHOWN_ROUNDS = 8


@dataclass(frozen=True, slots=True)
class _Counted:
    sides: list[Side]
    finals: list[int]
    """In each Region."""
    listed: int

    @property
    def added(self) -> int:
        return sum(len(side.answers) for side in self.sides)

    @property
    def lost(self) -> int:
        return self.added - min(self.finals)

    @property
    def conflicts(self) -> int:
        return sum(side.conflicts for side in self.sides)


def _run(lab: Lab, values: Values) -> Result:
    regions = lab.regions(3)
    tables = lab.tables(dict.fromkeys(_MODES, keyed_by("id")))
    lab.step(f"Adding replicas in {regions[1]}")
    for mode, table in tables.items():
        replicate(lab, table, regions, is_strong=mode == "strong")
    writers = clients_in(lab, regions[:2] if values["both_regions"] else regions[:1] * 2)
    readers, counted = clients_in(lab, regions[:2]), dict[str, _Counted]()
    for mode, table in tables.items():
        lab.step(f"Counting on the {mode} table")
        lag_ms = values["lag_ms"]
        with lab.fault("region-lag", region=regions[1], delay_ms=lag_ms) if lag_ms else nullcontext():
            sides = count(writers, table, values["adds_each"])
        settling.wait_until_settled(settling.replicas(table), _SETTLING_S)
        listed = LostWrite.objects.filter(table_name=table).count()
        counted[mode] = _Counted(sides, [value_of(reader, table) for reader in readers], listed)
    facts = {
        mode: {
            **{"added": one.added, "finals": one.finals, "lost": one.lost, "listed": one.listed},
            **{"conflicts": one.conflicts, "median_ms": [side.median_ms for side in one.sides]},
        }
        for mode, one in counted.items()
    }
    headlines: dict[str, Cell] = {"Adds to each counter": counted["eventual"].added}
    for mode, one in counted.items():
        headlines[f"The {mode} counter"] = Marked(min(one.finals), "bad" if one.lost else "good")
    headlines["Lost writes that are listed"] = sum(one.listed for one in counted.values())
    figures = [Numbers("What the counters came to", headlines), _answers(counted), _latencies(counted)]
    return Result(_conclusion(*counted.values()), figures, facts)


def _answers(counted: dict[str, _Counted]) -> Table:
    rows: list[list[Cell]] = []
    for mode, one in counted.items():
        given = [answer for side in one.sides for answer in side.answers]
        for number, side in enumerate(one.sides, 1):
            cells = (Marked(n, "bad") if given.count(n) > 1 else n for n in side.answers[:_SHOWN_ROUNDS])
            rows.append([f"{mode.capitalize()}: client {number} in {side.region}", *cells])
    columns = ["Round", *map(str, range(1, len(rows[0])))]
    return Table("What each add answered", columns, rows, note="A marked number was given more than once.")


def _latencies(counted: dict[str, _Counted]) -> Bars:
    labels = [f"Client {number} in {side.region}" for number, side in enumerate(counted["strong"].sides, 1)]
    series = {mode.capitalize(): [side.median_ms for side in one.sides] for mode, one in counted.items()}
    return Bars("How long an add took", labels, series, "ms", note="The median, with retries.")


def _conclusion(eventual: _Counted, strong: _Counted) -> str:
    opening = f"After {eventual.added} adds, the eventual counter stood at {min(eventual.finals)}"
    if eventual.lost:
        opening += f". No call failed, yet {eventual.lost} were thrown away, and {eventual.listed} are listed"
    else:
        opening += ", because each add had seen all earlier ones"
    slowest_ms = [max(side.median_ms for side in one.sides) for one in (strong, eventual)]
    return (
        f"{opening}. The strong counter stood at {min(strong.finals)}. Of its attempts, "
        f"{strong.conflicts or 'none'} met a conflict, and its slower client took "
        f"{slowest_ms[0]:.0f} ms for an add, against {slowest_ms[1]:.0f} ms."
    )


EXPERIMENT = Experiment(
    number=10,
    name="regions",
    title="One counter, two Regions",
    question="Two Regions add to one counter of a global table. What does it come to?",
    method=[
        "Two tables get a replica in a second Region. One has eventual consistency. The other is strong, "
        "with a witness in a third Region. A cluster with fewer Regions gets scratch ones for the run.",
        "Replication to and from the second Region is delayed, as distance would.",
        "A client in each Region adds one with `ADD`, both at the same moment, round after round. "
        "An add that meets a conflict is sent again.",
        "Once the Regions have caught up, each counter is read in both.",
    ],
    lesson=(
        "`ADD` is atomic only inside one Region. With eventual consistency, each Region adds to its own "
        "copy and sends the whole item, and the later item replaces the other. No call fails, and DynamoDB "
        "reports nothing. A strong table agrees with a second Region on each write, so it loses none, but a "
        "write waits for that round trip, and may be refused while another Region changes the item. "
        "Otherwise, send all writes of an item to one Region, or keep a counter for each Region and add "
        "them up."
    ),
    settings=[
        Setting("adds_each", 10, "Adds by each of the two clients", most=30),
        Setting("lag_ms", 100, "How late replication to and from the second Region is", least=0, most=400),
        Setting("both_regions", True, "Whether the second client writes in the second Region"),
    ],
    run=_run,
    variations={"Control: both clients in one Region": {"both_regions": False}, "No lag": {"lag_ms": 0}},
    faults="Replication to and from the cluster's second Region is late for some seconds.",
)
