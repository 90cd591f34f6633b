"""A resource policy's text, checked and brought into the form in which DynamoDB gives it back."""

import re
from typing import Any

import orjson

from storeengine.errors import ValidationError
from storeengine.items.types import Document
from storeengine.operations.requests.parameters import invalid
from storeengine.operations.requests.shapes import quote

MAX_POLICY_BYTES = 20_480

_VERSIONS = ("2008-10-17", "2012-10-17")
_SUBJECTS = ("Principal", "Action", "Resource")
_MEMBERS = ("Sid", "Effect", *(f"{no}{one}" for one in _SUBJECTS for no in ("", "Not")), "Condition")
_ACCOUNT = re.compile("[0-9]{12}")


def normalized(text: str) -> str:
    """Policies that differ only in how they are written come out the same."""
    if len(text.encode()) > MAX_POLICY_BYTES:
        raise invalid(f"Maximum policy size of {MAX_POLICY_BYTES} bytes exceeded")
    try:
        policy = _ordered(orjson.loads(text), ("Version", "Id", "Statement"), "The policy")
    except orjson.JSONDecodeError:
        raise _malformed("This policy contains invalid Json") from None
    if policy.get("Version", _VERSIONS[0]) not in _VERSIONS:
        raise _malformed(f"The Version must be one of {', '.join(_VERSIONS)}")
    if (given := policy.get("Statement")) == []:
        raise _malformed("Could not parse the policy: Statement is empty!")
    if not given:
        raise _malformed("Missing required field Statement")
    statements = [_statement(one) for one in (given if isinstance(given, list) else [given])]
    ids = [str(one["Sid"]) for one in statements if one.get("Sid")]
    if len(set(ids)) < len(ids):
        raise _malformed("The Statement Ids in the policy are not unique")
    try:
        return orjson.dumps({"Version": _VERSIONS[0], **policy, "Statement": statements}).decode()
    except orjson.JSONEncodeError:
        raise _malformed("The policy is nested too deeply") from None


def _statement(given: Any) -> Document:
    statement = _ordered(given, _MEMBERS, "A statement")
    statement["Effect"] = str(statement.get("Effect")).capitalize()
    if statement["Effect"] not in ("Allow", "Deny"):
        raise _malformed("The Effect of a statement must be Allow or Deny")
    for subject in _SUBJECTS:
        names = [name for name in (subject, f"Not{subject}") if name in statement]
        if not names:
            raise _malformed(f"Missing required field {subject}")
        if len(names) > 1:
            raise _malformed(f"A statement must have either {subject} or Not{subject}")
        value = statement[names[0]]
        statement[names[0]] = _principal(value) if subject == "Principal" else _texts(value, subject)
    is_for_anyone = statement.get("Principal") in ("*", {"AWS": "*"}) and not statement.get("Condition")
    if is_for_anyone and statement["Effect"] == "Allow":
        raise ValidationError(
            "Resource-based policy grants unbounded access in one or more elements. Please revise the policy "
            "to ensure least-privilege form of access"
        )
    return statement


def _principal(given: Any) -> str | Document:
    if given == "*":
        return "*"
    principal = _ordered(given, ("AWS", "Service", "Federated", "CanonicalUser"), "A Principal")
    if "AWS" in principal:
        named = _texts(principal["AWS"], "Principal")
        arns = (
            f"arn:aws:iam::{one}:root" if _ACCOUNT.fullmatch(one) else one
            for one in (named if isinstance(named, list) else [named])
        )
        principal["AWS"] = list(dict.fromkeys(arns))
    return {kind: _texts(names, "Principal") for kind, names in principal.items()}


def _texts(given: Any, subject: str) -> str | list[str]:
    texts = given if isinstance(given, list) else [given]
    if not texts or not all(isinstance(one, str) for one in texts):
        raise _malformed(f"{subject} must be a string or a list of strings")
    return texts if len(texts) > 1 else str(texts[0])


def _ordered(given: Any, members: tuple[str, ...], what: str) -> Document:
    if not isinstance(given, dict):
        raise _malformed(f"{what} must be an object")
    if unknown := given.keys() - members:
        raise _malformed(f"{what} cannot have the field {quote(min(unknown))}")
    return {name: given[name] for name in members if name in given}


def _malformed(detail: str) -> ValidationError:
    return invalid(f"Invalid policy document: {detail}")
