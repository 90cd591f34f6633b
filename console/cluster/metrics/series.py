"""The current sandbox's samples as columns for charts."""

import math
from time import time
from typing import Any

from console.cluster.metrics.models import Sample
from console.cluster.metrics.tally import Tally
from storeengine import sandboxes

MIN_WINDOW_S = 60
MAX_WINDOW_S = 24 * 3600

# (longest window, step). Windows that reach back to thinned samples need steps of whole minutes.
_STEPS_S = ((300, 1), (900, 5), (3600, 10), (6 * 3600, 60), (MAX_WINDOW_S, 300))
# Every recorder has had this long to store a second before that second is shown.
_SETTLING_S = 1


def steps(window_s: int) -> range:
    """The starts of the window's complete steps, in Unix time."""
    if not MIN_WINDOW_S <= window_s <= MAX_WINDOW_S:
        raise ValueError(f"The window must be from {MIN_WINDOW_S} to {MAX_WINDOW_S} seconds, not {window_s}.")
    step_s = next(step_s for longest_s, step_s in _STEPS_S if window_s <= longest_s)
    end = int(time() - _SETTLING_S) // step_s * step_s
    return range(end - math.ceil(window_s / step_s) * step_s, end, step_s)


def series(window_s: int, *, since: float | None = None) -> dict[str, Any]:
    """The window's complete steps, or only those that start after `since`.

    `at` is each step's start in Unix time. Counts are per second, over all `api` processes, and `requests`
    includes the errors. Latencies are None in a step without requests.
    """
    starts = steps(window_s)
    step_s, end = starts.step, starts.stop
    at = [start for start in starts if since is None or start > since]
    own = Sample.objects.filter(sandbox=sandboxes.current())
    stored = own.filter(at__gte=at[0], at__lt=end).tallies(step_s) if at else {}
    idle = Tally()
    tallies = [stored.get(start, idle) for start in at]
    return {
        "step_s": step_s,
        "at": at,
        "requests": [tally.requests / step_s for tally in tallies],
        "client_errors": [tally.client_errors / step_s for tally in tallies],
        "server_errors": [tally.server_errors / step_s for tally in tallies],
        "p50_ms": [tally.percentile_ms(50) for tally in tallies],
        "p99_ms": [tally.percentile_ms(99) for tally in tallies],
    }
