from contextlib import ExitStack
from functools import partial

from console.lab.experiments.scripts.leaderless import homes, key, patiently, table
from console.lab.experiments.scripts.rest import api, fault

HERE, THERE = (zone["name"] for zone in api("GET", "cluster/")["zones"][:2])
CHANGES = [(HERE, "eggs"), (THERE, "bread")]  # One takes the eggs out, and the other puts bread in.
SPLIT, REMOVAL_IS_LATER = True, False
if REMOVAL_IS_LATER:
    CHANGES.reverse()


def read(path: str, zone: str | None = None) -> tuple[list[list[str]], str]:
    reply = api("POST", path + "get/", Key=key("cart"), zone=zone)
    return [sorted(one["Item"]["articles"]["SS"]) for one in reply["versions"]], reply["context"]


def write(path: str, cart: set[str], context: str | None = None, zone: str | None = None) -> None:
    item = key("cart") | {"articles": {"SS": list(cart)}}
    api("POST", path + "put/", Item=item, context=context, zone=zone)


def agree(path: str) -> bool:
    read(path)  # It repairs the homes that are behind.
    return len({frozenset(one["dot"] for one in home["versions"]) for home in homes(path, "cart")}) == 1


with ExitStack() as stack:
    rules = ("siblings", "last-write-wins", "union", "observed-remove")
    paths = {rule: stack.enter_context(table(N=3, R=1, W=1, Sloppy=False, Merge=rule)) for rule in rules}
    for path in paths.values():
        write(path, {"eggs", "milk"})
        patiently(partial(agree, path))
    with fault("split", zone=HERE) if SPLIT else ExitStack():
        for zone, article in CHANGES:
            for path in paths.values():
                [cart], context = read(path, zone)
                write(path, set(cart) ^ {article}, context, zone)
                if not SPLIT:
                    patiently(partial(agree, path))
    for rule, path in paths.items():
        patiently(partial(agree, path))
        print(f"{rule}: {read(path)[0]}")
