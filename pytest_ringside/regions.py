"""Whether a running cluster has the Regions that a run asks for."""

from collections.abc import Mapping, Sequence
from typing import Any


def lack(wanted: Sequence[str], listed: Sequence[Mapping[str, Any]]) -> str | None:
    """A run adds none to a cluster that others use, as their clients may sign for that name."""
    names = [region["name"] for region in listed]
    if wanted[0] == names[0] and set(wanted) <= set(names):
        return None
    return (
        f"The running cluster has the Regions {','.join(names)}, and this run needs {','.join(wanted)}. "
        "The first is the home Region. Add the others in its console, or start it with --regions."
    )
