"""A run's report: the one JSON document behind the run page, the downloads and `ringside drill`.

Every required member is there from the moment that the run is queued, empty or None until it is known. While
the run is live the report is replaced about once a second, and `series`, `marks`, `faults` and `totals` grow.
Its last seconds may still change. `objectives`, `checks`, `application` and `verdict` come at the end.

Times named `at` or ending in `_at` are seconds since `origin`.
"""

from typing import Any, Literal, NotRequired, TypeAlias, TypedDict

Verdict: TypeAlias = Literal["passed", "failed", "unknown"]
Phase: TypeAlias = Literal[
    "queued", "preparing", "waiting", "running", "finishing", "healing", "checking", "cleaning", "over"
]
"""Only a run of a command is ever `waiting` for that to send, or `finishing` until it has ended."""


class Series(TypedDict):
    """Columns of equal length. A call counts in the step in which it ended, and counts are per second."""

    step_s: int
    at: list[float]
    ok: list[float]
    errors: list[float]
    """Calls that failed, or whose outcome is unknown."""
    p50_ms: list[float | None]
    p99_ms: list[float | None]


class Mark(TypedDict):
    at: float
    kind: Literal["fault", "healed", "detection", "promotion", "abort"]
    text: str


class Recovery(TypedDict):
    """`seconds` is the longest that the clients went without an answer while a fault was in force.

    Of that, `detection_s` passed before the engine began to replace a leader, and `promotion_s` while it did.
    Both are None if no leader was replaced.
    """

    seconds: float | None
    detection_s: float | None
    promotion_s: float | None


class FaultOutcome(TypedDict):
    at: float
    ended_at: float
    """Its planned end, while it is in force."""
    text: str
    body: dict[str, Any]
    """As it was set, with names in place of roles."""
    refusal: str | None
    """Why it could not be set."""
    recovery: Recovery


class Totals(TypedDict):
    calls: int
    errors: int
    error_rate: float | None
    p50_ms: float | None
    p99_ms: float | None
    acknowledged: int | None
    """Writes. None if the drill only watches. The next two are also None until the data is checked."""
    lost: int | None
    stale_reads: int | None


class Objective(TypedDict):
    name: str
    title: str
    unit: Literal["s", "ms", "share", "count", ""]
    limit: float | None
    measured: float | None
    verdict: Verdict
    detail: str
    """One sentence that says what was measured against what."""


class PatternOutcome(TypedDict):
    """The counts are those of `console.traffic.model.experience.Met`."""

    pattern: str
    operation: str
    tables: list[str]
    calls: int
    failed: int
    longest_gap_s: float
    landed_twice: int
    changed_twice: int
    maybe_changed_twice: int
    never_resent: int
    stale_reads: int


class Application(TypedDict):
    is_complete: bool
    """If not, some requests are missing, and each count may be too low."""
    patterns: list[PatternOutcome]
    """The worst first."""


WriteFate: TypeAlias = Literal["arrived", "discarded", "waiting", "unknown"]


class StrandedWrite(TypedDict):
    """A write that a fault kept from another Region, or that last-writer-wins threw away."""

    table: str
    key: str
    request: str
    region: str
    at: float
    unseen_s: float | None
    """For at least this long, another Region could not see it."""
    fate: WriteFate
    is_listed: bool


class Crossing(TypedDict):
    """The writes to a table that faults kept from going one way, and what became of them."""

    table: str
    source: str
    target: str
    unseen: int
    longest_s: float
    arrived: int
    discarded: int


class GlobalTable(TypedDict):
    table: str
    regions: list[str]
    """Empty if it was deleted before it could be checked."""
    differing: int | None
    """The items on which its Regions disagreed at the end. None if they could not be compared."""
    discarded: int
    unlisted: int
    """Of those, how many are missing from its list of lost writes."""
    wrongly_listed: int
    unexplained: int
    """Listed writes that lost to one which the drill did not see."""


class Regions(TypedDict):
    is_complete: bool
    is_settled: bool
    """Whether all writes had been delivered by the end."""
    tables: list[GlobalTable]
    crossings: list[Crossing]
    writes: list[StrandedWrite]
    more_writes: int


class Command(TypedDict):
    """The user's command, as its runner tells of it. A status is negative for a signal."""

    name: str
    has_check: bool
    status: int | None
    was_stopped: bool
    """It outlasted the drill, so its status is given as 0."""
    check_status: int | None


class Report(TypedDict):
    drill: str
    description: str
    seed: int
    watches: bool
    """Whether it runs no workload, and watches the cluster's own traffic or a command's."""
    seconds: float
    """How long the traffic is planned to last."""
    origin: float | None
    """When the traffic began, in Unix time."""
    nodes: dict[str, str]
    """Each node's zone."""
    phase: Phase
    verdict: Verdict | None
    summary: str
    """Why the verdict is what it is."""
    series: Series
    marks: list[Mark]
    faults: list[FaultOutcome]
    totals: Totals
    recovery: Recovery
    """The worst of the run."""
    objectives: list[Objective]
    checks: list[dict[str, Any]]
    """For each workload its name as `workload`, and the members of its checker's result."""
    command: NotRequired[Command]
    application: NotRequired[Application]
    """What the watched traffic met. Reports of earlier releases lack it."""
    regions: NotRequired[Regions]
    """Only if a fault was aimed at a Region."""


def no_recovery() -> Recovery:
    return {"seconds": None, "detection_s": None, "promotion_s": None}


def blank(drill: str, description: str, *, seed: int, watches: bool, seconds: float) -> Report:
    return {
        "drill": drill,
        "description": description,
        "seed": seed,
        "watches": watches,
        "seconds": seconds,
        "origin": None,
        "nodes": {},
        "phase": "queued",
        "verdict": None,
        "summary": "",
        "series": {"step_s": 1, "at": [], "ok": [], "errors": [], "p50_ms": [], "p99_ms": []},
        "marks": [],
        "faults": [],
        "totals": {
            "calls": 0,
            "errors": 0,
            "error_rate": None,
            "p50_ms": None,
            "p99_ms": None,
            "acknowledged": None,
            "lost": None,
            "stale_reads": None,
        },
        "recovery": no_recovery(),
        "objectives": [],
        "checks": [],
    }
