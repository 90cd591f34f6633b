"""Where a cluster listens, and the addresses that it gives out."""

import errno
import ipaddress
import os
import socket
from dataclasses import dataclass

import psutil

from console.common.launching.errors import LaunchError

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")


@dataclass(frozen=True)
class Addresses:
    name: str
    bound: ipaddress.IPv4Address | ipaddress.IPv6Address
    port: int
    api_port: int

    @classmethod
    def resolve(cls, host: str, port: int, api_port: int) -> "Addresses":
        if port == api_port:
            raise LaunchError(f"--port and --api-port are both {port}; they must differ.")
        name = host.removeprefix("[").removesuffix("]")
        try:
            found = socket.getaddrinfo(name, None, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError) as error:
            raise LaunchError(f"--host {host!r} is neither an address nor a known name.") from error
        # Resolved once, so that what is checked here is what the servers bind.
        bound = min((ipaddress.ip_address(entry[4][0]) for entry in found), key=lambda ip: ip.version)
        return cls(name, bound, port, api_port)

    def require_free_ports(self) -> None:
        for flag, port in (("--port", self.port), ("--api-port", self.api_port)):
            try:
                socket.create_server((str(self.bound), port), family=self._family).close()
            except OSError as error:
                if error.errno == errno.EADDRINUSE:
                    message = f"Port {port} on {self.bound} is in use. Choose another with {flag}."
                elif error.errno == errno.EACCES:
                    message = f"This user may not listen on port {port}. Choose another with {flag}."
                else:
                    message = (
                        f"This machine cannot listen on {self.bound}. Choose another address with --host."
                    )
                raise LaunchError(message) from error

    @property
    def url(self) -> str:
        """The console's, under a name that it answers to."""
        host = _in_url(self._advertised)
        chosen = os.environ.get("RINGSIDE_ALLOWED_HOSTS", "").replace(",", " ").split()
        if self.bound.is_unspecified and chosen and not {"*", host}.intersection(chosen):
            host = chosen[0].removeprefix(".")
        return f"http://{host}:{self.port}"

    @property
    def api_url(self) -> str:
        return f"http://{_in_url(self._advertised)}:{self.api_port}"

    @property
    def local_host(self) -> str:
        """An address at which this machine reaches the servers."""
        if self.bound.is_unspecified:
            return "127.0.0.1" if self.bound.version == 4 else "::1"
        return str(self.bound)

    @property
    def allowed_hosts(self) -> list[str]:
        """The names that browsers may use. Never `*`, which would let any site's name be pointed here."""
        names = [self.name, str(self.bound)]
        if not self.bound.is_loopback:
            names.append(socket.gethostname())
        if self.bound.is_unspecified:
            names += self._outside_addresses()
        return list(dict.fromkeys([*_LOOPBACK_NAMES, *map(_in_url, names)]))

    @property
    def _family(self) -> socket.AddressFamily:
        return socket.AF_INET if self.bound.version == 4 else socket.AF_INET6

    @property
    def _advertised(self) -> str:
        if self.bound.is_unspecified:
            return next(iter(self._outside_addresses()), self.local_host)
        return self.name

    def _outside_addresses(self) -> list[str]:
        addresses = (
            ipaddress.ip_address(entry.address)
            for entries in psutil.net_if_addrs().values()
            for entry in entries
            if entry.family == self._family
        )
        return [str(address) for address in addresses if not (address.is_loopback or address.is_link_local)]


def _in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host
