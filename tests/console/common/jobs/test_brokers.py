"""Senders and brokers that are gone or not to be trusted. `make zones` runs real ones."""

import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from celery import Celery
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from django.core.exceptions import ImproperlyConfigured

from console.common.jobs import brokers, celery

URLS = ["redis://:hush@127.0.0.1:{}/0", "amqp://jobs:hush@127.0.0.1:{}//"]


@pytest.mark.parametrize("url", URLS)
@pytest.mark.parametrize("state", ["refusing", pytest.param("silent", marks=pytest.mark.long)])
def test_a_sender_gives_up_and_logs_no_password(url, state, monkeypatch, caplog):
    with socket.socket() as broker, Celery(set_as_current=False, fixups=[]) as app:
        broker.bind(("127.0.0.1", 0))
        if state == "silent":
            broker.listen()
        app.conf.update(
            brokers.broker_settings(url.format(broker.getsockname()[1])), task_publish_retry=False
        )
        monkeypatch.setattr(celery, "app", app)
        assert not celery.send("anything")
    assert "anything was not queued" in caplog.text
    assert "hush" not in caplog.text


def test_redis_without_its_client_is_refused(monkeypatch):
    monkeypatch.setattr(brokers, "find_spec", lambda _: None)
    with pytest.raises(ImproperlyConfigured, match="pip install redis"):
        brokers.checked_url("redis://127.0.0.1")


@pytest.mark.parametrize(
    "url",
    [
        *(f"amqp://jobs:hush{mark}hush@there/v" for mark in "/?#;["),
        "redis://:12/hush@there/0",
        "redis://jobs:hush",
        "redis//:hush@there",
        "postgresql://jobs:hush@there/db",
        "amqps://jobs:hush@there/v?ssl=1",
    ],
)
def test_a_url_in_doubt_is_refused_and_not_quoted(url):
    with pytest.raises(ImproperlyConfigured, match="RINGSIDE_BROKER_URL") as caught:
        brokers.checked_url(url)
    assert "hush" not in str(caught.value)
    assert caught.value.__context__ is None


@pytest.mark.parametrize(
    "url", ["", "amqp://a:b%2F%3B@[::1]:1//", "rediss://:a@b@there?ssl_ca_certs=/ca.pem"]
)
def test_a_sound_url_is_taken(url):
    assert brokers.checked_url(url) == url


def self_signed(path, address):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string(f"CN={path.stem}")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address(address))]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + private)
    return str(path)


@pytest.mark.parametrize(
    ("scheme", "ca_in", "certified", "is_spoken_to"),
    [
        ("rediss", None, "127.0.0.1", False),
        ("amqps", None, "127.0.0.1", False),
        *(
            (scheme, ca_in, certified, certified == "127.0.0.1")
            for scheme, ca_in in [("rediss", "variable"), ("rediss", "url"), ("amqps", "variable")]
            for certified in ("127.0.0.1", "127.0.0.2")
        ),
    ],
)
def test_tls_needs_a_trusted_certificate_for_the_host(
    scheme, ca_in, certified, is_spoken_to, tmp_path, monkeypatch
):
    certificate = self_signed(tmp_path / "broker.pem", certified)
    trusted = certificate if ca_in == "variable" else self_signed(tmp_path / "other.pem", certified)
    monkeypatch.setenv("SSL_CERT_FILE", trusted)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)

    def hear(broker):
        with broker:
            plain, _ = broker.accept()
        try:
            with context.wrap_socket(plain, server_side=True) as connection:
                return connection.recv(100)
        except OSError:
            return b""

    broker = socket.create_server(("127.0.0.1", 0))
    broker.settimeout(30)
    query = f"?ssl_ca_certs={certificate}" if ca_in == "url" else ""
    url = f"{scheme}://jobs:hush@127.0.0.1:{broker.getsockname()[1]}/0{query}"
    with ThreadPoolExecutor() as threads, Celery(set_as_current=False, fixups=[]) as app:
        heard = threads.submit(hear, broker)
        app.conf.update(brokers.broker_settings(url), task_publish_retry=False)
        monkeypatch.setattr(celery, "app", app)
        assert not celery.send("anything")
        assert bool(heard.result()) == is_spoken_to
