"""Machines on one switch. The run itself sits on the switch, and no filter ever cuts it off."""

import json
import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

SUBNET = "10.77.0.0/24"
_SWITCH = "10.77.0.1"


@dataclass(frozen=True)
class Machine:
    name: str
    address: str
    folder: Path

    def command(self, *words: object, user: tuple[int, int] | None = None) -> list[str]:
        identity = [f"--setuid={user[0]}", f"--setgid={user[1]}"] if user else []
        return ["nsenter", f"--net=/run/netns/{self.name}", *identity, *map(str, words)]

    def start(self, log: str, command: Sequence[str], variables: dict[str, str]) -> subprocess.Popen[bytes]:
        """The process inherits no variable, and has the machine's folder as its home."""
        own = {"PATH": os.environ["PATH"], "HOME": str(self.folder), "TMPDIR": str(self.folder)}
        with (self.folder / f"{log}.log").open("ab") as output:
            return subprocess.Popen(
                command,
                cwd=self.folder,
                env=own | variables,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )


def build(names: Sequence[str], folder: Path) -> list[Machine]:
    if os.getpid() != 1 or json.loads(_run("ip", "-json", "route")):
        raise SystemExit("This must have namespaces of its own. Run `make zones`.")
    _run("mount", "-t", "tmpfs", "tmpfs", "/run")
    _run("ip", "link", "set", "lo", "up")
    _run("ip", "link", "add", "switch", "up", "type", "bridge")
    _run("ip", "address", "add", f"{_SWITCH}/24", "dev", "switch")
    machines = [Machine(name, f"10.77.0.{number}", folder / name) for number, name in enumerate(names, 10)]
    for machine in machines:
        name, port = machine.name, f"to-{machine.name}"
        machine.folder.mkdir()
        _run("ip", "netns", "add", name)
        _run("ip", "link", "add", port, "type", "veth", "peer", "name", "eth0", "netns", name)
        _run("ip", "link", "set", port, "master", "switch", "up")
        _run("ip", "-n", name, "address", "add", f"{machine.address}/24", "dev", "eth0")
        _run("ip", "-n", name, "link", "set", "eth0", "up")
        _run("ip", "-n", name, "link", "set", "lo", "up")
    return machines


@contextmanager
def cut(
    machine: Machine, peers: Sequence[Machine], *, one_way: bool = False, percent: int = 100
) -> Iterator[None]:
    """Drop what `machine` receives from its peers and, unless `one_way`, what they receive from it.

    Packets are dropped as they arrive. A filter on the way out would tell the sender.
    """
    sources = {machine: peers} | ({} if one_way else {peer: [machine] for peer in peers})
    chance = f"numgen random mod 100 < {percent}" if percent < 100 else ""
    for receiver, senders in sources.items():
        rule = (
            f"ip saddr {{ {', '.join(one.address for one in senders)} }} {chance} counter name dropped drop"
        )
        chain = f"chain input {{ type filter hook input priority 0; {rule}; }}"
        _run(*receiver.command("nft", f"table ip cut {{ counter dropped {{ }}; {chain}; }}"))
    try:
        yield
        if not sum(map(_dropped, sources)):
            raise RuntimeError(f"The filter around {machine.name} dropped nothing.")
    finally:
        for receiver in sources:
            _run(*receiver.command("nft", "delete table ip cut"))


def _dropped(machine: Machine) -> int:
    listing = json.loads(_run(*machine.command("nft", "--json", "list counter ip cut dropped")))
    return int(listing["nftables"][-1]["counter"]["packets"])


def _run(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
