"""Each fault lasts for its block, and gives the zones that it leaves without a majority."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial

from benchmarks.zones.deployment import Deployment
from benchmarks.zones.network import Machine, cut


@contextmanager
def _nothing(_: Deployment) -> Iterator[list[Machine]]:
    yield []


@contextmanager
def _engine_killed(deployment: Deployment) -> Iterator[list[Machine]]:
    """Only a standby can then replace the leaders of that zone."""
    zone = deployment.active_engine()
    deployment.kill_engine(zone)
    with cut(zone, [*deployment.others(zone), deployment.control]):
        yield [zone]
    deployment.start_engine(zone)


@contextmanager
def _engine_cut_off(deployment: Deployment, *, keeps_control: bool) -> Iterator[list[Machine]]:
    zone = deployment.active_engine()
    with cut(zone, deployment.others(zone) + ([] if keeps_control else [deployment.control])):
        yield [zone]
        deployment.active_engine(other_than=zone)


@contextmanager
def _deaf(deployment: Deployment) -> Iterator[list[Machine]]:
    zone = deployment.apis[1]
    with cut(zone, [*deployment.others(zone), deployment.control], one_way=True):
        yield [zone]


@contextmanager
def _lossy(deployment: Deployment) -> Iterator[list[Machine]]:
    zone = deployment.apis[0]
    with cut(zone, [*deployment.others(zone), deployment.control], percent=10):
        yield []


@contextmanager
def _control_cut_off(deployment: Deployment) -> Iterator[list[Machine]]:
    with cut(deployment.control, deployment.zones):
        yield []


FAULTS: dict[str, Callable[[Deployment], AbstractContextManager[list[Machine]]]] = {
    "none": _nothing,
    "engine-killed": _engine_killed,
    "zone-cut": partial(_engine_cut_off, keeps_control=False),
    "zone-cut-from-nodes": partial(_engine_cut_off, keeps_control=True),
    "one-way": _deaf,
    "lossy": _lossy,
    "control-cut": _control_cut_off,
}
