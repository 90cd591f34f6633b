"""A global index beside a local one."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, astuple
from statistics import median

from console.lab.experiments.experiment import Experiment, Values
from console.lab.experiments.figures import Bars, Figure, Lines, Marked, Result, Table
from console.lab.experiments.indexes import costs, orders, pressure, staleness
from console.lab.experiments.indexes.orders import GLOBAL, LOCAL
from console.lab.experiments.lab import Lab
from console.lab.workloads.settings import Setting

Watches = Mapping[int, staleness.Watch]
"""By the lag that was added, in rising order."""


def _run(lab: Lab, values: Values) -> Result:
    writes, item_kb = values["writes"], values["item_kb"]
    tables = lab.tables({"orders": orders.with_every_index(), **pressure.tables(values["index_units"])})
    lab.step("Measuring the units that each projection uses")
    priced = costs.measure(lab, tables["orders"], item_kb)
    watches = {}
    for lag_ms in sorted({0, values["lag_ms"]}):
        lab.step(f"Reading both indexes after each write, with {_lag(lag_ms)}")
        watches[lag_ms] = staleness.watch(lab, tables["orders"], writes, lag_ms)
    lab.step("Writing to a table with a local index, and to one with a global index")
    client = lab.connect()
    outcomes = {kind: pressure.write(client, tables[kind], writes, item_kb) for kind in (LOCAL, GLOBAL)}
    return Result(
        " ".join((_on_staleness(watches, writes), _on_costs(priced), _on_pressure(outcomes, values))),
        [*_staleness_figures(watches, writes), _cost_figure(priced), _pressure_figure(outcomes)],
        {
            "staleness": [
                {"lag_ms": lag_ms, "index": kind, "stale_reads": view.stale_reads, "found": view.counts[-1]}
                for lag_ms, watch in watches.items()
                for kind, view in watch.views.items()
            ],
            "costs": {name: asdict(cost) for name, cost in priced.items()},
            "writes": {kind: dict(counted) for kind, counted in outcomes.items()},
        },
    )


def _lag(lag_ms: int) -> str:
    return f"{lag_ms:,} ms of added lag" if lag_ms else "no added lag"


def _throttled(outcomes: Counter[str]) -> int:
    return outcomes.total() - outcomes[pressure.ACCEPTED]


def _on_staleness(watches: Watches, writes: int) -> str:
    missed = " and ".join(
        f"{watch.views[GLOBAL].stale_reads} with {_lag(lag_ms)}" for lag_ms, watch in watches.items()
    )
    local = sum(watch.views[LOCAL].stale_reads for watch in watches.values())
    return (
        f"Of {writes} reads straight after a write, the global index was behind in {missed}. "
        f"The local index was behind in {local or 'none'}."
    )


def _on_costs(priced: Mapping[str, costs.Cost]) -> str:
    keys, whole = (priced[orders.index_name(GLOBAL, projection)] for projection in ("keys", "all"))
    return (
        f"In write units, a new order cost {whole.put:g} in a global index of all attributes and "
        f"{keys.put:g} in one of keys. In read units, {costs.ORDERS} whole orders cost "
        f"{whole.read_whole:g} through the first and {keys.read_whole:g} through the second."
    )


def _on_pressure(outcomes: Mapping[str, Counter[str]], values: Values) -> str:
    local, with_global = (_throttled(outcomes[kind]) for kind in (LOCAL, GLOBAL))
    if not local and not with_global:
        return "Neither table throttled a write."
    return (
        f"The table whose global index has a write capacity of {values['index_units']:,} throttled "
        f"{with_global} of {values['writes']} writes, and the one with a local index {local or 'none'}."
    )


def _staleness_figures(watches: Watches, writes: int) -> list[Figure]:
    shown = watches[max(watches)]
    counts = {f"In the {kind} index": view.counts for kind, view in shown.views.items()}
    return [
        Lines(
            f"Orders that each index showed, with {_lag(max(watches))}",
            shown.at_ms,
            {"Acknowledged": shown.written, **counts},
            "Milliseconds since the first write",
            "Orders",
            note="An index that is current lies on the line of acknowledged orders.",
        ),
        Table(
            "Staleness",
            ["Index", f"Stale reads of {writes}", "Seen after, median ms", "Longest ms"],
            [
                [
                    f"{kind.title()}, {_lag(lag_ms)}",
                    Marked(view.stale_reads, "warn" if view.stale_reads else "good"),
                    round(median(view.seen_ms.values()), 1),
                    round(max(view.seen_ms.values()), 1),
                ]
                for lag_ms, watch in watches.items()
                for kind, view in watch.views.items()
            ],
            note="Times run from a write's acknowledgement until a read returned it, so they include a read.",
        ),
    ]


def _cost_figure(priced: Mapping[str, costs.Cost]) -> Figure:
    count = costs.ORDERS
    return Table(
        "Units by projection",
        ["Index", "Put an order", "Change its notes", f"Read {count} prices", f"Read {count} whole orders"],
        [
            [
                f"{kind.title()}, {projected['ProjectionType']}",
                *astuple(priced[orders.index_name(kind, name)]),
            ]
            for kind in (LOCAL, GLOBAL)
            for name, projected in orders.PROJECTIONS.items()
        ],
        note="Write units are the index's, on top of the table's. Read units are for eventually consistent "
        "reads, and include fetching from the table what the index lacks. `INCLUDE` projects the price.",
    )


def _pressure_figure(outcomes: Mapping[str, Counter[str]]) -> Figure:
    reasons = sorted({reason for counted in outcomes.values() for reason in counted} - {pressure.ACCEPTED})
    return Bars(
        "Back-pressure",
        [f"Table with a {kind} index" for kind in outcomes],
        {
            "Accepted": [counted[pressure.ACCEPTED] for counted in outcomes.values()],
            "Throttled": [_throttled(counted) for counted in outcomes.values()],
        },
        "writes",
        note=f"Each table has {pressure.TABLE_UNITS:,} write units a second of its own."
        + "".join(f" The store gave the reason `{reason}`." for reason in reasons),
    )


EXPERIMENT = Experiment(
    number=6,
    name="indexes",
    title="A global index beside a local one",
    question="How do a global and a local index differ in staleness, cost and throttling?",
    method=[
        "Create a table of orders with a local and a global index for each projection: `KEYS_ONLY`, "
        "`INCLUDE` and `ALL`. Put, change and read orders, and note the units that the store reports.",
        "Put small orders one by one. After each, query both kinds of index at once, the local one with "
        "`ConsistentRead`. Do it again with the global index held back by an `index-lag` fault.",
        "Send the same writes, without retries, to two strict tables with capacity to spare. One has a local "
        "index, and the other a global index with a write capacity of its own.",
    ],
    lesson="A local index is written with the item, so it can be read consistently, and spends the table's "
    "capacity. A global index is fed afterwards. A healthy Ringside hides that by making the query wait, "
    "but DynamoDB does not, so do not look there for what you have just written. It has "
    "its own capacity, and when that runs out, writes to the table are refused: give it as much as the "
    "writes that reach it need. With either kind, project what your queries read and no more. Each projected "
    "attribute is paid for on writes, and each missing one with a read of the whole item.",
    settings=[
        Setting("writes", 30, "Writes in each test of staleness and throttling", 5, pressure.MAX_WRITES),
        Setting("lag_ms", 500, "Lag added to the global index, in ms, or 0 for none", 0, 5000),
        Setting("item_kb", 4, "Size of an order for cost and throttling, in KB", 1, pressure.MAX_ITEM_KB),
        Setting("index_units", 10, "Write units a second of the global index", 1, pressure.TABLE_UNITS),
    ],
    run=_run,
    variations={
        "Control: ample capacity, 1 KB": {
            "lag_ms": 0,
            "item_kb": 1,
            "index_units": pressure.TABLE_UNITS,
        },
        "Large orders": {"item_kb": pressure.MAX_ITEM_KB},
        "An index far behind": {"lag_ms": 3000, "writes": pressure.MAX_WRITES},
    },
    constants={"table_units": pressure.TABLE_UNITS, "orders": costs.ORDERS},
)
