import socket
from types import SimpleNamespace

import psutil
import pytest

from console.launcher.addresses import Addresses


def interfaces(monkeypatch, *addresses):
    entries = [SimpleNamespace(family=socket.AF_INET, address=address) for address in addresses]
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: {"all": entries})


def test_loopback_allows_only_loopback_names():
    addresses = Addresses.resolve("127.0.0.1", 1, 2)
    assert (addresses.url, addresses.api_url) == ("http://127.0.0.1:1", "http://127.0.0.1:2")
    assert addresses.allowed_hosts == ["localhost", "127.0.0.1", "[::1]"]


def test_ipv6_gets_brackets():
    assert Addresses.resolve("::1", 1, 2).url == Addresses.resolve("[::1]", 1, 2).url == "http://[::1]:1"


def test_one_address_is_advertised_and_allowed():
    addresses = Addresses.resolve("192.0.2.7", 1, 2)
    assert addresses.api_url == "http://192.0.2.7:2"
    assert {"192.0.2.7", socket.gethostname()} <= set(addresses.allowed_hosts)


def test_wildcard_advertises_an_address_that_others_can_use(monkeypatch):
    interfaces(monkeypatch, "127.0.0.1", "192.0.2.7", "198.51.100.7")
    addresses = Addresses.resolve("0.0.0.0", 1, 2)
    assert addresses.url == "http://192.0.2.7:1"
    assert addresses.local_host == "127.0.0.1"
    assert {"localhost", "192.0.2.7", "198.51.100.7"} <= set(addresses.allowed_hosts)
    assert "*" not in addresses.allowed_hosts


@pytest.mark.parametrize(
    ("allowed", "host"),
    [("ringside,localhost", "ringside"), ("ringside,192.0.2.7", "192.0.2.7"), ("*", "192.0.2.7")],
)
def test_wildcard_advertises_a_name_that_the_console_answers_to(monkeypatch, allowed, host):
    interfaces(monkeypatch, "127.0.0.1", "192.0.2.7")
    monkeypatch.setenv("RINGSIDE_ALLOWED_HOSTS", allowed)
    assert Addresses.resolve("0.0.0.0", 1, 2).url == f"http://{host}:1"


def test_wildcard_without_a_network_advertises_loopback(monkeypatch):
    interfaces(monkeypatch, "127.0.0.1")
    assert Addresses.resolve("0.0.0.0", 1, 2).url == "http://127.0.0.1:1"
