"""All that is known of a shake that is under way. Times are seconds since it began."""

from msgspec import Struct, field

from console.lab.shakes.model.baseline import Difference
from console.lab.shakes.model.leavings import Leavings
from console.lab.shakes.model.observing import Observed
from console.lab.shakes.model.planning import Target, Trial
from console.traffic.model.steps import Stretch


class Ending(Struct):
    """What the runner saw."""

    status: int | None
    """None if it was stopped at its time limit."""
    seconds: float
    output: str = ""
    check_status: int | None = None
    """None if no check was run."""
    check_output: str = ""
    spared: list[str] = []
    """The calls that are a test's own rather than its program's. No fault is planned for them."""

    @property
    def is_clean(self) -> bool:
        return self.status == 0 and not self.check_status


class Run(Struct):
    number: int
    trial: int | None
    """Its place in the plan, or None for a clean run."""
    started_s: float
    limit_s: float
    is_alone: bool
    has_had_company: bool = False
    is_hurried: bool = False
    """Its limit is the shake's budget, and too short to call it hung."""
    ended_s: float = 0.0
    ending: Ending | None = None
    observed: Observed = field(default_factory=Observed)
    differences: list[Difference] = []


class Evidence(Struct):
    """The bulk of what a run left. It is kept apart, and read only when the baseline changes."""

    leavings: Leavings
    trail: Stretch | None = None


class Shake(Struct):
    budget_s: float
    jobs: int
    """How many runs may work at once."""
    accepted: list[str] = []
    is_repeat: bool = False
    """It makes one given run, and judges nothing."""
    targets: list[Target] = []
    trials: list[Trial] = []
    runs: list[Run] = []
    controls: list[int] = []
    """The runs in which the program met no fault that it could see, and succeeded."""
    basis: list[int] = []
    """Those of them that the baseline is made of."""
    varying: list[tuple[str, str]] = []
    irregular: list[str] = []
    """The patterns that only some clean runs have."""
    leaves_data: bool = False
    usual_s: float = 0.0
    is_over: bool = False
    obstacle: str = ""
    """Why there is no verdict."""
    obstacle_output: str = ""

    @property
    def running(self) -> list[Run]:
        return [run for run in self.runs if run.ending is None]
