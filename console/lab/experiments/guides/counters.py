"""Get, add one, put, beside three other ways to draw an id."""

from console.lab.experiments.counters import TABLE, IdTaker, Race, race
from console.lab.experiments.experiment import Experiment, Values
from console.lab.experiments.figures import Bars, Cell, Marked, Numbers, Result, Table, Tone
from console.lab.experiments.lab import Lab
from console.lab.workloads.settings import Setting

_LABELS = {
    "get_add_put": "Get, add one, put",
    "conditional_put": "Conditional put",
    "atomic_add": "Atomic ADD",
    "retried_add": "ADD, sent again",
}
_SHOWN_CLIENTS, _SHOWN_IDS = 8, 10


def _run(lab: Lab, values: Values) -> Result:
    table = lab.table("counters", TABLE)
    races: dict[str, Race] = {}
    for method in (IdTaker.get_add_put, IdTaker.conditional_put, IdTaker.atomic_add, IdTaker.retried_add):
        lab.step(f"Drawing ids: {_LABELS[method.__name__]}")
        if method is IdTaker.retried_add and values["lost_answers"]:
            lab.start_fault("error-after-write", table=table, count=values["lost_answers"])
        races[method.__name__] = race(lab.connect, table, method, values["clients"], values["ids_each"])
    facts = {
        name: {"ids": one.given, "duplicates": one.duplicates, "skipped": one.skipped, "calls": one.calls}
        for name, one in races.items()
    }
    naive, atomic = races["get_add_put"], races["atomic_add"]
    headlines = {
        "Duplicates from get, add one, put": _flaw(naive.duplicates, "bad"),
        "Duplicates from atomic ADD": _flaw(atomic.duplicates, "bad"),
        "Ids skipped by ADD, sent again": _flaw(races["retried_add"].skipped, "warn"),
    }
    figures = [Numbers("Ids that went wrong", headlines), _bars(races), _draws(naive), _costs(races)]
    return Result(_conclusion(races, values["lost_answers"]), figures, facts)


def _flaw(count: int, tone: Tone) -> Marked:
    return Marked(count, tone if count else "good")


def _bars(races: dict[str, Race]) -> Bars:
    series = {
        "Distinct": [len(one.holders) for one in races.values()],
        "Duplicates": [one.duplicates for one in races.values()],
    }
    return Bars("What each method gave out", [_LABELS[name] for name in races], series, "ids")


def _draws(naive: Race) -> Table:
    holders, shown = naive.holders, [ids[:_SHOWN_IDS] for ids in naive.ids[:_SHOWN_CLIENTS]]
    width = max(map(len, shown))
    rows: list[list[Cell]] = [
        [
            f"Client {number}",
            *(Marked(one, "bad") if holders[one] > 1 else one for one in ids),
            *[None] * (width - len(ids)),
        ]
        for number, ids in enumerate(shown, 1)
    ]
    columns = ["Draw", *map(str, range(1, width + 1))]
    note = "A marked id was given out more than once."
    return Table("The first ids from get, add one, put", columns, rows, note=note)


def _costs(races: dict[str, Race]) -> Table:
    rows: list[list[Cell]] = [
        [
            _LABELS[name],
            one.given,
            _flaw(one.duplicates, "bad"),
            _flaw(one.skipped, "warn"),
            round(one.calls / one.given, 1),
        ]
        for name, one in races.items()
    ]
    columns = ["Method", "Ids drawn", "Duplicates", "Skipped", "Calls per id"]
    return Table(
        "What each method cost", columns, rows, note="A method that runs out of time draws fewer ids."
    )


def _conclusion(races: dict[str, Race], lost_answers: int) -> str:
    naive, conditional, atomic, retried = races.values()
    if naive.duplicates:
        opening = (
            f"With get, add one, put, {naive.duplicates} of {naive.given} ids had been given out before."
        )
    else:
        opening = (
            "Get, add one, put gave no id twice, because no other client came between a get and its put."
        )
    losses = (
        f"With answers set to be lost ({lost_answers})" if lost_answers else "With no answer set to be lost"
    )
    return (
        f"{opening} Atomic `ADD` gave {atomic.duplicates or 'none'} twice, at one call for each id. "
        f"The conditional put gave {conditional.duplicates or 'none'} twice, "
        f"at {conditional.calls / conditional.given:.1f} calls for each. "
        f"{losses}, an `ADD` that is sent again after an error skipped {retried.skipped or 'none'}."
    )


EXPERIMENT = Experiment(
    number=1,
    name="counters",
    title="Get, add one, put",
    question="Many clients draw ids from one counter. How many get the same id?",
    method=[
        "Each client reads the counter with a consistent read, adds one and puts it back. All first reads "
        "come before the first put, as for requests that arrive together.",
        "They do so again with a put that succeeds only if the counter is unchanged, and retry if it is not.",
        "They let the store do the sum, with `UpdateItem` and `ADD`.",
        "They use `ADD` once more while some answers are lost, and send those calls again as an SDK would.",
    ],
    lesson=(
        "A consistent read is right when it is made, but holds no lock: another client can read the same "
        "value before the put. A condition turns that race into a retry, and costs more calls as clients are "
        "added. `ADD` reads and writes in one step at the range's leader, so it never gives an id twice. It "
        "counts twice if it is sent again after a lost answer, which leaves a gap. Where gaps matter, use a "
        "sequence with an idempotency key."
    ),
    settings=[
        Setting("clients", 8, "Clients that draw at the same time", most=16),
        Setting("ids_each", 10, "Ids that each client draws with each method", most=50),
        Setting("lost_answers", 3, "Calls of `ADD` whose answer is lost after the write", least=0, most=9),
    ],
    run=_run,
    variations={
        "Control: one client, no lost answer": {"clients": 1, "lost_answers": 0},
        "Only two clients": {"clients": 2},
        "Sixteen clients": {"clients": 16},
    },
)
