"""A message's body and attributes on the wire, and the checksums that SDKs verify."""

import base64
import hashlib
import re
from collections.abc import Mapping

from storeengine.errors import SerializationError
from storeengine.items.types import Document
from storeengine.queues.errors import InvalidParameterError
from storeengine.queues.messages import Attribute, Content, Draft, check_characters
from storeengine.wire.sqs.calls import optional, required, typed

MAX_ATTRIBUTES = 10
TRACE_HEADER = "AWSTraceHeader"

_NAME = re.compile(r"(?!(?i:aws|amazon)\.)[\w-]+(\.[\w-]+)*", re.ASCII)
_DATA_TYPE = re.compile(r"(String|Number|Binary)(\..+)?")
_NUMBER = re.compile(r"[+-]?(\d++\.?\d*+|\.\d++)([eE][+-]?\d{1,3})?", re.ASCII)


def read_draft(entry: Document, sender: str) -> Draft:
    system = _read_attributes(entry, "MessageSystemAttributes")
    trace = system.pop(TRACE_HEADER, None)
    if system or (trace and trace.data_type != "String"):
        raise InvalidParameterError(f"The only message system attribute is {TRACE_HEADER}, a String.")
    body, attributes = required(entry, "MessageBody", str), _read_attributes(entry, "MessageAttributes")
    group, token = optional(entry, "MessageGroupId", str), optional(entry, "MessageDeduplicationId", str)
    content = Content(body, attributes, str(trace.value) if trace else None, sender, group, token)
    return Draft(content, optional(entry, "DelaySeconds", int))


def checksums(content: Content) -> Document:
    """As a send answers them."""
    sums = {"MD5OfMessageBody": md5(content.body.encode())}
    if content.attributes:
        sums["MD5OfMessageAttributes"] = attributes_md5(content.attributes)
    if content.trace_header:
        trace = Attribute("String", content.trace_header)
        sums["MD5OfMessageSystemAttributes"] = attributes_md5({TRACE_HEADER: trace})
    return sums


def md5(data: bytes) -> str:
    return hashlib.md5(data, usedforsecurity=False).hexdigest()


def attributes_md5(attributes: Mapping[str, Attribute]) -> str:
    parts = []
    for name, one in sorted(attributes.items()):
        transport = b"\2" if isinstance(one.value, bytes) else b"\1"
        parts += [_sized(name), _sized(one.data_type), transport, _sized(one.value)]
    return md5(b"".join(parts))


def write_attribute(attribute: Attribute) -> Document:
    if isinstance(attribute.value, bytes):
        return {"DataType": attribute.data_type, "BinaryValue": base64.b64encode(attribute.value).decode()}
    return {"DataType": attribute.data_type, "StringValue": attribute.value}


def _sized(part: str | bytes) -> bytes:
    data = part.encode() if isinstance(part, str) else part
    return len(data).to_bytes(4, "big") + data


def _read_attributes(entry: Document, member: str) -> dict[str, Attribute]:
    given = optional(entry, member, dict) or {}
    if len(given) > MAX_ATTRIBUTES:
        raise InvalidParameterError(f"A message may have {MAX_ATTRIBUTES} attributes, not {len(given)}.")
    return {name: _read_attribute(name, typed(one, dict, "An attribute")) for name, one in given.items()}


def _read_attribute(name: str, given: Document) -> Attribute:
    if len(name) > 256 or not _NAME.fullmatch(name):
        raise InvalidParameterError(
            "A message attribute's name has 1 to 256 letters, digits, hyphens, underscores and single "
            "inner periods, and does not start with AWS. or Amazon."
        )
    data_type = required(given, "DataType", str)
    if len(data_type) > 256 or not (match := _DATA_TYPE.fullmatch(data_type)):
        raise InvalidParameterError(f"The type of message attribute {name} must be String, Number or Binary.")
    check_characters(data_type, f"the type of message attribute {name}")
    member = "BinaryValue" if match[1] == "Binary" else "StringValue"
    text = optional(given, member, str)
    if not text or any(value for key, value in given.items() if key not in ("DataType", member)):
        raise InvalidParameterError(f"Message attribute {name} must have a {member}, and no other value.")
    if match[1] == "Binary":
        try:
            return Attribute(data_type, base64.b64decode(text, validate=True))
        except ValueError:
            raise SerializationError(f"The BinaryValue of {name} is not base64") from None
    check_characters(text, f"message attribute {name}")
    if match[1] == "Number" and not _NUMBER.fullmatch(text):
        raise InvalidParameterError(f"The value of message attribute {name} is not a number.")
    return Attribute(data_type, text)
