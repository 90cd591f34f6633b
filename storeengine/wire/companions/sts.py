"""STS's GetCallerIdentity, in the query protocol: a form comes in, and XML goes out."""

from html import escape
from urllib.parse import parse_qsl

from storeengine import sandboxes
from storeengine.errors import RequestError, SerializationError
from storeengine.items.types import Document
from storeengine.wire.keys import Key

_MAX_FIELDS = 200
_NAMESPACE = "https://sts.amazonaws.com/doc/2011-06-15/"
_ERRORS = {
    "UnrecognizedClientException": (403, "InvalidClientTokenId"),
    "InvalidSignatureException": (403, "SignatureDoesNotMatch"),
    "UnknownOperationException": (400, "InvalidAction"),
}


def read_form(body: bytes) -> Document:
    try:
        return dict(parse_qsl(body.decode(), max_num_fields=_MAX_FIELDS))
    except ValueError:
        raise SerializationError("The body is not a form that STS takes") from None


def caller_identity(key: Key | None) -> Document:
    """The account is the key's sandbox. A key that belongs to no user is its root."""
    account = sandboxes.account()
    user_id, name = (key.id, f"user/{key.owner}") if key and key.owner else (account, "root")
    return {"Arn": f"arn:aws:iam::{account}:{name}", "UserId": user_id, "Account": account}


def write_reply(reply: Document, request_id: str) -> bytes:
    members = {"GetCallerIdentityResult": reply, "ResponseMetadata": {"RequestId": request_id}}
    return _document("GetCallerIdentityResponse", members)


def write_error(error: RequestError, request_id: str) -> tuple[int, bytes]:
    status, code = _ERRORS.get(error.code, (error.status, error.code.removesuffix("Exception")))
    described = {"Type": "Sender" if status < 500 else "Receiver", "Code": code, "Message": error.message}
    return status, _document("ErrorResponse", {"Error": described, "RequestId": request_id})


def _document(root: str, members: Document) -> bytes:
    return f'<{root} xmlns="{_NAMESPACE}">{_content(members)}</{root}>'.encode()


def _content(value: Document | str) -> str:
    if isinstance(value, str):
        # XML has no way to write most control characters.
        return escape("".join(filter(str.isprintable, value)))
    return "".join(f"<{name}>{_content(member)}</{name}>" for name, member in value.items())
