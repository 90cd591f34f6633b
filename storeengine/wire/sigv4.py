"""Checks AWS Signature Version 4 in the Authorization header.

There are two steps, so that a stranger is refused before the body is read: `read_claim` needs only
the headers, and `verify` the secret and the body. The body is always hashed here. What a client
says of it in X-Amz-Content-SHA256 is never believed.
"""

import hmac
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import lru_cache
from hashlib import sha256
from typing import TypeAlias
from urllib.parse import quote_from_bytes, unquote_to_bytes

from storeengine.wire.errors import (
    IncompleteSignatureError,
    InvalidSignatureError,
    MissingAuthenticationError,
)

MAX_SKEW_S = 15 * 60

_ALGORITHM = b"AWS4-HMAC-SHA256"
_PARAMETERS = (b"Credential", b"Signature", b"SignedHeaders")
_CREDENTIAL = re.compile(rb"([!-~]{1,128})/((\d{8})/[\w-]{1,64}/([\w-]{1,64})/aws4_request)")
_TIMESTAMP = re.compile(rb"\d{8}T\d{6}Z")
_TIMESTAMP_FORMAT = "%Y%m%dT%H%M%SZ"

Headers: TypeAlias = dict[bytes, bytes]


@dataclass(frozen=True, slots=True)
class Claim:
    """Who a request says that it is from, and what it says was signed."""

    access_key_id: str
    scope: bytes
    timestamp: bytes
    signed_headers: bytes
    signature: bytes


def fold_headers(pairs: Iterable[tuple[bytes, bytes]]) -> Headers:
    """Repeated headers are joined as they are for signing, so what is used is what was checked."""
    headers: Headers = {}
    for name, value in pairs:
        headers[name] = headers[name] + b"," + value if name in headers else value
    return headers


def claimed_key_id(headers: Headers) -> str:
    """Unchecked, and empty if the request names none."""
    credential = headers.get(b"authorization", b"").partition(b"Credential=")[2]
    return credential.partition(b"/")[0].decode("latin-1")


def claimed_region(headers: Headers) -> bytes:
    """Unchecked, and empty if the request names none."""
    scope = headers.get(b"authorization", b"").partition(b"Credential=")[2].split(b"/", 3)
    return scope[2] if len(scope) > 2 else b""


def claimed_service(headers: Headers) -> bytes:
    """Unchecked, and empty if the request names none."""
    scope = headers.get(b"authorization", b"").partition(b"Credential=")[2].split(b"/", 4)
    return scope[3] if len(scope) > 3 else b""


def read_claim(headers: Headers, *, service: bytes, now: float) -> Claim:
    parameters = _parameters(headers.get(b"authorization"))
    credential = _CREDENTIAL.fullmatch(parameters[b"Credential"])
    if credential is None:
        raise IncompleteSignatureError(
            "Credential must have exactly 5 slash-delimited elements, e.g. keyid/date/region/service/term"
        )
    access_key_id, scope, day, scoped_service = credential.groups()
    signed = parameters[b"SignedHeaders"].split(b";")
    if b"host" not in signed:
        raise IncompleteSignatureError(
            "'Host' or ':authority' must be a 'SignedHeader' in the AWS Authorization."
        )
    # Otherwise a GetItem that was overheard could be sent again as a DeleteItem.
    if b"x-amz-target" in headers and b"x-amz-target" not in signed:
        raise IncompleteSignatureError("'X-Amz-Target' must be a 'SignedHeader' in the AWS Authorization.")
    date = headers.get(b"x-amz-date") or headers.get(b"date")
    if date is None:
        raise IncompleteSignatureError(
            "Authorization header requires existence of either a 'X-Amz-Date' or a 'Date' header."
        )
    timestamp, signed_at = _parse_date(date)
    if abs(now - signed_at) > MAX_SKEW_S:
        raise _skewed(signed_at, now)
    if not timestamp.startswith(day):
        raise InvalidSignatureError(
            "Date in Credential scope does not match YYYYMMDD from ISO-8601 version of date from HTTP."
        )
    if scoped_service != service:
        raise InvalidSignatureError(f"Credential should be scoped to correct service: '{service.decode()}'.")
    return Claim(
        access_key_id.decode(), scope, timestamp, parameters[b"SignedHeaders"], parameters[b"Signature"]
    )


def verify(claim: Claim, secret: str, *, path: bytes, query: bytes, headers: Headers, body: bytes) -> None:
    """Check the signature of a POST. `path` and `query` are as they were sent, still percent-encoded."""
    lines = [b"POST", path if path == b"/" else _canonical_path(path), query and _canonical_query(query)]
    for name in claim.signed_headers.split(b";"):
        lines.append(name + b":" + b" ".join(headers.get(name, b"").split()))
    lines += (b"", claim.signed_headers, sha256(body).hexdigest().encode())
    digest = sha256(b"\n".join(lines)).hexdigest().encode()
    signer = _signer(secret, claim.scope).copy()
    signer.update(b"\n".join((_ALGORITHM, claim.timestamp, claim.scope, digest)))
    if not hmac.compare_digest(signer.hexdigest().encode(), claim.signature):
        raise InvalidSignatureError(
            "The request signature we calculated does not match the signature you provided. Check your AWS "
            "Secret Access Key and signing method. Consult the service documentation for details."
        )


def _parameters(authorization: bytes | None) -> dict[bytes, bytes]:
    if not authorization:
        raise MissingAuthenticationError("Request is missing Authentication Token")
    algorithm, _, rest = authorization.partition(b" ")
    if algorithm != _ALGORITHM:
        raise IncompleteSignatureError(f"Authorization header requires the algorithm {_ALGORITHM.decode()}.")
    parameters = {}
    for part in rest.split(b","):
        name, _, value = part.strip().partition(b"=")
        parameters[name] = value
    if missing := [name.decode() for name in _PARAMETERS if not parameters.get(name)]:
        raise IncompleteSignatureError(
            " ".join(f"Authorization header requires '{name}' parameter." for name in missing)
        )
    return parameters


@lru_cache(maxsize=64)
def _parse_date(date: bytes) -> tuple[bytes, float]:
    """The date in the form that is signed, and as Unix time."""
    try:
        if _TIMESTAMP.fullmatch(date):
            return date, datetime.fromisoformat(date.decode()).timestamp()
        moment = parsedate_to_datetime(date.decode())
        signed_at = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        return _format_time(signed_at).encode(), signed_at
    except (ValueError, OverflowError):
        raise IncompleteSignatureError("Date must be in ISO-8601 'basic format'.") from None


def _format_time(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).strftime(_TIMESTAMP_FORMAT)


def _skewed(signed_at: float, now: float) -> InvalidSignatureError:
    # SDKs look for these words, and then correct their clock by the reply's Date header.
    sent, current = _format_time(signed_at), _format_time(now)
    if signed_at < now:
        earliest = _format_time(now - MAX_SKEW_S)
        message = f"Signature expired: {sent} is now earlier than {earliest} ({current} - 15 min.)"
    else:
        latest = _format_time(now + MAX_SKEW_S)
        message = f"Signature not yet current: {sent} is still later than {latest} ({current} + 15 min.)"
    return InvalidSignatureError(message)


def _canonical_path(path: bytes) -> bytes:
    # Every service but S3 encodes the already encoded path again.
    return quote_from_bytes(re.sub(rb"/+", b"/", path), safe="/").encode()


def _canonical_query(query: bytes) -> bytes:
    pairs = sorted(
        [quote_from_bytes(unquote_to_bytes(half), safe="") for half in part.partition(b"=")[::2]]
        for part in query.split(b"&")
    )
    return "&".join(map("=".join, pairs)).encode()


@lru_cache(maxsize=1024)
def _signer(secret: str, scope: bytes) -> hmac.HMAC:
    """An HMAC keyed for the scope's day, region and service. Callers copy it."""
    key = b"AWS4" + secret.encode()
    for step in scope.split(b"/"):
        key = hmac.digest(key, step, "sha256")
    return hmac.new(key, digestmod="sha256")
