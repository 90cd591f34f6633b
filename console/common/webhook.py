"""Posts JSON to a URL that a user gave. The URL may hold a secret, so no message here repeats it."""

import json
import re
import socket
import ssl
import threading
from base64 import b64encode
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from urllib.parse import SplitResult, unquote, urlsplit

from django.core.serializers.json import DjangoJSONEncoder
from django.utils.crypto import salted_hmac

from storeengine.items.types import Document

TIMEOUT_S = 5.0


@dataclass(frozen=True)
class Outcome:
    words: str
    is_delivered: bool = False
    is_worth_retrying: bool = False
    was_sent: bool = field(default=True, compare=False)
    status: int = field(default=0, compare=False)
    headers: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)
    """By their names in lower case."""
    body: bytes = field(default=b"", compare=False, repr=False)


def parse(url: str) -> SplitResult:
    """Raises ValueError, with words for the user."""
    if not re.fullmatch("[!-~]+", url):
        raise ValueError("A URL has no spaces, and only ASCII characters. Percent-encode the rest.")
    try:
        parts = urlsplit(url)
        is_addressed = (parts.hostname or "").encode("idna") and parts.port != 0
    except ValueError:
        is_addressed = False
    if not is_addressed or parts.scheme not in ("http", "https"):
        raise ValueError("Give a URL that starts with http:// or https://, and has a valid host and port.")
    return parts


def masked(url: str) -> str:
    """Enough to recognise it by: no password, path or query."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}/…" if url else ""


def version(url: str, owner_id: int) -> str:
    """Tells two URLs on one host apart. The digest is keyed, so that nobody can try guesses against it."""
    digest = salted_hmac(f"webhook of schedule {owner_id}", url, algorithm="sha256").hexdigest()
    return f"{masked(url)} (version {digest[:10]})" if url else ""


def post(url: str, body: Document, timeout_s: float = TIMEOUT_S, read_bytes: int = 0) -> Outcome:
    """The outcome has up to `read_bytes` of the answer's body."""
    parts = parse(url)
    kind = HTTPSConnection if parts.scheme == "https" else HTTPConnection
    connection = kind(parts.hostname or "", parts.port or kind.default_port, timeout=timeout_s)
    outcomes: list[Outcome] = []
    # A socket's timeout covers neither the name lookup nor a reply that trickles in. A thread's does.
    thread = threading.Thread(
        target=lambda: outcomes.append(_exchange(connection, parts, body, read_bytes)), daemon=True
    )
    thread.start()
    thread.join(timeout_s)
    if outcomes:
        return outcomes[0]
    if (open_socket := connection.sock) is not None:
        with suppress(OSError):
            open_socket.shutdown(socket.SHUT_RDWR)
    return _silence(connection)


def _exchange(connection: HTTPConnection, parts: SplitResult, body: Document, read_bytes: int) -> Outcome:
    headers = {"Content-Type": "application/json", "User-Agent": "Ringside"}
    if parts.username is not None:
        credentials = unquote(f"{parts.username}:{parts.password or ''}")
        headers["Authorization"] = f"Basic {b64encode(credentials.encode()).decode()}"
    target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    was_sent = False
    try:
        connection.connect()
        was_sent = True
        connection.request("POST", target, json.dumps(body, cls=DjangoJSONEncoder).encode(), headers)
        with connection.getresponse() as response:
            named = {name.lower(): value for name, value in response.getheaders()}
            answer = response.read(read_bytes) if read_bytes else b""
            if len(answer) < read_bytes and response.length:
                raise ConnectionResetError
            return replace(_judge(response.status), status=response.status, headers=named, body=answer)
    except TimeoutError:
        return replace(_silence(connection), was_sent=was_sent)
    except ssl.SSLCertVerificationError as error:
        return Outcome(f"Its certificate is not trusted: {error.verify_message}.", was_sent=False)
    except OSError as error:
        words = f"The connection failed: {error.strerror or 'it was closed'}."
        return Outcome(words, is_worth_retrying=True, was_sent=was_sent)
    except HTTPException:
        return Outcome("Its answer was not HTTP.")
    finally:
        connection.close()


def _silence(connection: HTTPConnection) -> Outcome:
    return Outcome(f"No answer within {connection.timeout:g} s.", is_worth_retrying=True)


def _judge(status: int) -> Outcome:
    if 300 <= status < 400:
        return Outcome(f"It answered {status}, a redirect, which is not followed.")
    return Outcome(f"It answered {status}.", 200 <= status < 300, status in (408, 429) or status >= 500)
