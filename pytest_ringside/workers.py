"""Gives each xdist worker a copy of the sandbox that pytest was started in, as by `ringside run`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pytest_ringside.errors import RestError
from pytest_ringside.rest import Rest

SANDBOX_PREFIX = "RBOX"
_IDENTITY = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "RINGSIDE_TOKEN")


@contextmanager
def copy_for(worker: str) -> Iterator[dict[str, str]]:
    """The variables to change in that worker. Outside a sandbox, there are none."""
    url, token = os.environ.get("RINGSIDE_URL"), os.environ.get("RINGSIDE_TOKEN")
    own: list[int] = []
    if url and token and os.environ.get("AWS_ACCESS_KEY_ID", "").startswith(SANDBOX_PREFIX):
        try:
            own = [one["id"] for one in Rest(url, token).each("sandboxes/") if one["is_current"]]
        except RestError as error:
            # The variables have outlived their cluster or sandbox, and these tests may need neither.
            if error.status not in (0, 401):
                raise
    if not (url and token and own):
        yield {}
        return
    made = Rest(url, token).call("POST", "sandboxes/", {"name": f"pytest {worker}", "copy_of": own[0]})
    try:
        yield {name: made["env"][name] for name in _IDENTITY}
    finally:
        # Failing that, it goes with the sandbox that it was copied from.
        with suppress(RestError):
            Rest(url, made["env"]["RINGSIDE_TOKEN"]).call("DELETE", f"sandboxes/{made['id']}/")
