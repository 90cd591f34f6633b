"""Steps on the nodes that outlast a failover. Every one of them is safe to repeat."""

from collections.abc import Awaitable, Callable
from typing import Concatenate, ParamSpec, TypeVar

from console.archive.errors import ArchiveError
from console.cluster import runtime
from console.cluster.client.parts import ClusterClient
from console.common import waiting
from storeengine.errors import OutcomeUnknownError, StaleSchemaError, UnavailableError
from storeengine.nodes.errors import NodeError

P = ParamSpec("P")
T = TypeVar("T")

PATIENCE_S = 30.0


def patiently(
    step: Callable[Concatenate[ClusterClient, P], Awaitable[T]], *args: P.args, **kwargs: P.kwargs
) -> T:
    for _ in waiting.tries(PATIENCE_S, every_s=0.25):
        try:
            return runtime.run(lambda cluster: step(cluster, *args, **kwargs))
        except StaleSchemaError:
            raise
        except (UnavailableError, OutcomeUnknownError, NodeError) as error:
            last = error
    raise ArchiveError(f"Gave up after {PATIENCE_S:.0f} s. {str(last).rstrip('.')}.") from last
