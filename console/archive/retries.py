"""Steps on the nodes that outlast a failover. Every one of them is safe to repeat."""

import time
from collections.abc import Awaitable, Callable
from typing import Concatenate, ParamSpec, TypeVar

from console.archive.errors import ArchiveError
from console.cluster import runtime
from console.cluster.client.parts import ClusterClient
from storeengine.errors import OutcomeUnknownError, StaleSchemaError, UnavailableError
from storeengine.nodes.errors import NodeError

P = ParamSpec("P")
T = TypeVar("T")

PATIENCE_S = 30.0
_PAUSE_S = 0.25


def patiently(
    step: Callable[Concatenate[ClusterClient, P], Awaitable[T]], *args: P.args, **kwargs: P.kwargs
) -> T:
    deadline = time.monotonic() + PATIENCE_S
    while True:
        try:
            return runtime.run(lambda cluster: step(cluster, *args, **kwargs))
        except StaleSchemaError:
            raise
        except (UnavailableError, OutcomeUnknownError, NodeError) as error:
            if time.monotonic() > deadline:
                raise ArchiveError(f"Gave up after {PATIENCE_S:.0f} s. {str(error).rstrip('.')}.") from error
        time.sleep(_PAUSE_S)
