"""The settings that a drill's file may give a workload, as data."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

ANY_ZONE = "any"
EACH_ZONE = "each"


class SettingError(ValueError):
    """`name` is the setting at fault, so that a file's reader can give its line."""

    def __init__(self, name: str, message: str) -> None:
        super().__init__(message)
        self.name = name


@dataclass(frozen=True, slots=True)
class Setting:
    """It takes values of its default's type."""

    name: str
    default: int | bool | str
    description: str
    least: int = 1
    most: int = 1
    choices: tuple[str, ...] = ()

    def check(self, value: Any) -> None:
        is_typed = type(value) is type(self.default)
        if isinstance(self.default, bool):
            is_valid, wanted = is_typed, "true or false"
        elif isinstance(self.default, int):
            is_valid = is_typed and self.least <= value <= self.most
            wanted = f"a whole number from {self.least} to {self.most}"
        elif self.choices:
            is_valid, wanted = value in self.choices, f"one of {', '.join(self.choices)}"
        else:
            is_valid, wanted = is_typed and bool(re.fullmatch(r"[\w-]{1,64}", value, re.ASCII)), "a name"
        if not is_valid:
            raise SettingError(self.name, f"{self.name} must be {wanted}.")


def common(*, keys: int, least_keys: int = 1, most_keys: int = 256, zone: str = ANY_ZONE) -> list[Setting]:
    """Those of every workload on a table."""
    clients, rate, *others = of_clients(zone=zone)
    in_use = Setting("keys", keys, "Keys in use at a time", least=least_keys, most=most_keys)
    return [clients, rate, in_use, *others]


def of_clients(*, least: int = 1, zone: str = ANY_ZONE) -> list[Setting]:
    return [
        Setting("clients", 8, "Clients, each with one call under way at most", least=least, most=64),
        Setting("rate", 40, "Calls a second, of all clients together", most=500),
        Setting("zone", zone, "Where clients sit: a zone, `each` to deal them out, or `any` that works"),
        Setting("timeout_s", 5, "How long a client waits for an answer", most=30),
        Setting("seed", 0, "Seeds each client's choice of keys and actions", least=0, most=2**32 - 1),
    ]


def resolve(settings: Sequence[Setting], given: Mapping[str, Any]) -> dict[str, Any]:
    """Every setting's value, given or default."""
    known = {setting.name: setting for setting in settings}
    for name, value in given.items():
        if name not in known:
            raise SettingError(name, f"There is no setting {name}. There are: {', '.join(known)}.")
        known[name].check(value)
    return {setting.name: setting.default for setting in settings} | dict(given)
