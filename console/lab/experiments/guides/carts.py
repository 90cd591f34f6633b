"""The shopping cart across a split, under each merge rule."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import nullcontext

from console.lab.experiments.carts import (
    ADDED,
    INTENDED,
    REMOVED,
    RULES,
    Cart,
    Change,
    Checkout,
    Step,
    table_for,
)
from console.lab.experiments.experiment import Experiment, Values
from console.lab.experiments.figures import Cell, Figure, Marked, Result, Span, Table, Timeline, Tone
from console.lab.experiments.lab import Lab
from console.lab.workloads.settings import Setting


def _run(lab: Lab, values: Values) -> Result:
    is_split = values["split"]
    here, there = lab.zones[:2]
    changes = [Change(here, REMOVED, adds=False), Change(there, ADDED, adds=True)]
    if values["removal_is_later"]:
        changes.reverse()
    tables = lab.tables({rule: table_for(rule) for rule in RULES})
    carts = {rule: Cart(table, "cart") for rule, table in tables.items()}

    lab.step("Filling the carts")
    for cart in carts.values():
        cart.fill()
        cart.wait_for_agreement()
    with lab.fault("split", zone=here) if is_split else nullcontext():
        for change in changes:
            lab.step(str(change))
            for cart in carts.values():
                cart.apply(change)
                if not is_split:
                    cart.wait_for_agreement()
    lab.step("Reading the carts once their homes agree")
    checkouts = {rule: cart.check_out() for rule, cart in carts.items()}

    facts = {
        rule: {"carts": sorted(map(sorted, one.versions)), "siblings": one.siblings}
        for rule, one in checkouts.items()
    }
    figures = [_outcomes(checkouts), _course(carts[RULES[0]].steps, is_split=is_split)]
    return Result(_conclude(checkouts), figures, facts)


def _conclude(checkouts: Mapping[str, Checkout]) -> str:
    if all(one.siblings == 1 and one.is_as_intended for one in checkouts.values()):
        return (
            "The second shopper saw the first one's change, so there was nothing to merge, and every rule "
            f"gave the intended cart: {_listed(INTENDED)}."
        )
    verdicts = (f"Under {rule}: {str(one).lower()}." for rule, one in checkouts.items())
    return " ".join(["Both shoppers' writes were accepted.", *verdicts])


def _outcomes(checkouts: Mapping[str, Checkout]) -> Figure:
    rows: list[list[Cell]] = [
        [
            rule,
            one.siblings,
            " and ".join(f"({_listed(cart)})" for cart in one.versions),
            Marked(str(one), _tone(one)),
        ]
        for rule, one in checkouts.items()
    ]
    return Table(
        "The cart at the checkout",
        ["Merge rule", "Versions stored", "A read gives", "Outcome"],
        rows,
        note=f"Between them, the shoppers meant to buy {_listed(INTENDED)}.",
    )


def _tone(checkout: Checkout) -> Tone:
    if len(checkout.versions) > 1:
        return "warn"
    return "good" if checkout.is_as_intended else "bad"


def _course(steps: Sequence[Step], *, is_split: bool) -> Figure:
    lanes = {"Network": [Span("Split", 0, 5 * len(steps), "bad")]} if is_split else {}
    for place, step in enumerate(steps):
        lanes[f"Zone {step.change.zone}"] = [
            Span(f"Reads {_listed(step.saw)}", 5 * place, 5 * place + 2),
            Span(f"Writes {_listed(step.wrote)}", 5 * place + 2, 5 * place + 5, "good"),
        ]
    return Timeline(
        "What each shopper saw and wrote", lanes, "", note=f"In the table with the rule {RULES[0]}."
    )


def _listed(articles: Collection[str]) -> str:
    return ", ".join(sorted(articles))


EXPERIMENT = Experiment(
    number=4,
    name="carts",
    title="The shopping cart",
    question="Two shoppers change one cart on two sides of a split. What is in it afterwards?",
    method=(
        "Create a leaderless table for each merge rule, with N=3 R=1 W=1, and put milk and eggs in a cart.",
        "Split one zone from the others.",
        "On one side, read the cart and write it without the eggs. On the other, read it and add bread.",
        "End the split, wait until the cart's homes agree, and read it.",
    ),
    lesson=(
        "Neither write descends from the other, so the nodes keep both, and the rule decides what a read "
        "makes of them. `last-write-wins` drops one shopper's change. `union` drops nothing, but cannot tell "
        "an article that was removed from one that was never there, so it comes back. `observed-remove` "
        "records which additions each writer had seen, and keeps both changes. `siblings` leaves the choice "
        "to your code."
    ),
    settings=(
        Setting("split", True, "Split the network between the shoppers"),
        Setting("removal_is_later", False, "Remove the eggs after the bread was added, not before"),
    ),
    run=_run,
    variations={"Control: no split": {"split": False}, "The removal comes last": {"removal_is_later": True}},
    faults="One zone is split off for a few seconds. Its clients cannot write to leader tables meanwhile.",
)
