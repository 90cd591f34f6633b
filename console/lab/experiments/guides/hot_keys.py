"""A hot key beside a sharded one."""

from console.lab.experiments.experiment import Experiment, Values
from console.lab.experiments.figures import Bars, Cell, Marked, Numbers, Result, Table
from console.lab.experiments.hot_keys import MAX_ITEM_KB, MAX_WRITES, TABLE, Load, Outcome, write_and_read
from console.lab.experiments.lab import Lab
from console.lab.workloads.settings import Setting


def _run(lab: Lab, values: Values) -> Result:
    table, client = lab.table("hot-keys", TABLE), lab.connect()
    load, shards = Load(values["bursts"], values["writes"], values["item_kb"]), values["shards"]
    lab.step("Writing to one key")
    hot = write_and_read(client, table, "hot", 1, load)
    lab.step(f"Writing to {shards} shards")
    sharded = write_and_read(client, table, "sharded", shards, load)
    labelled = {"One key": hot, f"{shards} shards": sharded}
    headlines: dict[str, Cell] = {
        "Write units in a burst": load.writes * load.item_kb,
        "Throttled on one key": _throttled(hot),
        f"Throttled on {shards} shards": _throttled(sharded),
    }
    figures = [Numbers("The same load, twice", headlines), _by_key(hot, sharded), _costs(labelled)]
    facts = {"hot": _facts(hot), "sharded": _facts(sharded)}
    return Result(_conclusion(hot, sharded, load), figures, facts)


def _facts(outcome: Outcome) -> dict[str, object]:
    return {
        "accepted": outcome.accepted.total(),
        "throttled": outcome.throttled.total(),
        "accepted_by_burst": outcome.accepted_by_burst,
        "queries": outcome.queries,
        "read_units": outcome.read_units,
    }


def _throttled(outcome: Outcome) -> Marked:
    return Marked(outcome.throttled.total(), "bad" if outcome.throttled else "good")


def _by_key(hot: Outcome, sharded: Outcome) -> Bars:
    accepted, throttled = hot.accepted + sharded.accepted, hot.throttled + sharded.throttled
    keys = sorted(accepted | throttled)
    series = {"Accepted": [accepted[key] for key in keys], "Throttled": [throttled[key] for key in keys]}
    return Bars("Writes by partition key", keys, series, "writes")


def _costs(labelled: dict[str, Outcome]) -> Table:
    rows: list[list[Cell]] = [
        [label, one.accepted.total(), _throttled(one), one.queries, one.read_units]
        for label, one in labelled.items()
    ]
    columns = ["Design", "Writes accepted", "Writes throttled", "Queries", "Read units"]
    note = "The queries and read units are those of finding the newest item."
    return Table("What the shards gain and cost", columns, rows, note=note)


def _conclusion(hot: Outcome, sharded: Outcome, load: Load) -> str:
    offered, shards = load.bursts * load.writes, sharded.queries
    on_one, on_shards = hot.throttled.total(), sharded.throttled.total()
    if on_one or on_shards:
        writes = (
            f"Of {offered} writes, {on_one or 'none'} were throttled on one key, "
            f"and {on_shards or 'none'} when they were dealt out to {shards} shards."
        )
    else:
        writes = "No write was throttled: one key takes this load, so the shards gained nothing."
    return (
        f"{writes} Finding the newest item took {shards} queries and {sharded.read_units:g} read units "
        f"with shards, against one query and {hot.read_units:g} without."
    )


EXPERIMENT = Experiment(
    number=7,
    name="hot-keys",
    title="A hot key beside a sharded one",
    question="The table has capacity to spare. Why are writes to one key throttled, and what do shards cost?",
    method=[
        "Create an on-demand table with strict throttling, which saves up no capacity for bursts.",
        "Send bursts of writes a second apart, all with one partition key. Each burst is one "
        "`BatchWriteItem`, and a throttled write is not sent again.",
        "Send the same bursts with a shard number after the key: `sharded#0`, `sharded#1` and so on.",
        "Find the newest item under each design.",
    ],
    lesson=(
        "All items with one partition key live in one range, so a key takes at most 1,000 write units a "
        "second, however much the table has. A suffix makes several keys of it, each with that limit. "
        "Readers pay: they must query every shard and merge the answers. Use the fewest shards that carry "
        "the peak, and derive the suffix from the item if you need to get it by its key."
    ),
    settings=[
        Setting("bursts", 4, "Bursts sent to each design", most=8),
        Setting("writes", MAX_WRITES, "Writes in a burst", most=MAX_WRITES),
        Setting("item_kb", 100, "Size of an item in KB, each of which costs a write unit", most=MAX_ITEM_KB),
        Setting("shards", 5, "Keys over which the sharded design deals its writes", least=2, most=10),
    ],
    run=_run,
    variations={"Control: a load that one key takes": {"item_kb": 20}, "Too few shards": {"shards": 2}},
)
