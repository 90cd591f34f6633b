"""Saving a form that may be stale. It says what it had `seen`, and so undoes nobody's change unasked."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from rest_framework import serializers

from console.common.rest.serializers import StrictShape
from storeengine.errors import RequestError

Values: TypeAlias = Mapping[str, Any]
"""Settings by name. One that is not set is None, or left out."""


class StaleEditError(RequestError):
    code = "StaleEdit"
    status = 409

    def __init__(self, theirs: Values) -> None:
        super().__init__(
            f"Nothing was saved, as someone else has changed {', '.join(theirs)}.", theirs=theirs
        )
        self.theirs = theirs


class Edit(StrictShape):
    """The body of a request that changes settings."""

    seen = serializers.DictField(
        required=False,
        help_text="Settings as you last read them. If you change one that has changed since, you get 409.",
    )


def refuse_stale(seen: Values | None, changes: Values, now: Values) -> None:
    """Making a change that is already made is no conflict, so a save can be repeated."""
    if seen is not None:
        stale = (
            name for name in changes if name in seen and now.get(name) not in (seen[name], changes[name])
        )
        if theirs := {name: now.get(name) for name in stale}:
            raise StaleEditError(theirs)


def changes_in(seen: Values, wanted: Values) -> dict[str, Any]:
    wanted = dict.fromkeys(seen) | dict(wanted)
    return {name: value for name, value in wanted.items() if name not in seen or value != seen[name]}


def merged(seen: Values | None, wanted: Values, now: Values) -> dict[str, Any]:
    """For a request that replaces everything: `now`, with only what `wanted` changes of `seen`."""
    if seen is None:
        return dict(wanted)
    refuse_stale(seen, changes := changes_in(seen, wanted), now)
    return {name: value for name, value in {**now, **changes}.items() if value is not None}
