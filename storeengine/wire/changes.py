"""The calls that change a table, a backup or a queue as a whole. The endpoint reports each for the audit."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Any, TypeAlias

from storeengine.wire.keys import Key

OPERATIONS = frozenset(
    {
        "CreateTable",
        "UpdateTable",
        "DeleteTable",
        "UpdateTimeToLive",
        "UpdateContinuousBackups",
        "TagResource",
        "UntagResource",
        "PutResourcePolicy",
        "DeleteResourcePolicy",
        "UpdateContributorInsights",
        "UpdateTableReplicaAutoScaling",
        "application-autoscaling:RegisterScalableTarget",
        "application-autoscaling:DeregisterScalableTarget",
        "application-autoscaling:PutScalingPolicy",
        "application-autoscaling:DeleteScalingPolicy",
        "application-autoscaling:TagResource",
        "application-autoscaling:UntagResource",
        "CreateBackup",
        "DeleteBackup",
        "RestoreTableFromBackup",
        "RestoreTableToPointInTime",
        "CreateQueue",
        "SetQueueAttributes",
        "DeleteQueue",
        "PurgeQueue",
        "StartMessageMoveTask",
        "CancelMessageMoveTask",
        "TagQueue",
        "UntagQueue",
    }
)


@dataclass(frozen=True, slots=True)
class Change:
    operation: str
    request: Any
    key: Key | None
    """None while keys are not checked."""
    address: str


Witness: TypeAlias = Callable[[Change], AbstractAsyncContextManager[object]]
"""The change is made inside it."""
