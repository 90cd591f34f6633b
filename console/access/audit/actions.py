"""The audit's names for changes that no view declares with `@audited`."""

PERSONAL_AREAS = ("session", "user", "token", "key")
"""Where viewers change things too. Elsewhere, what a viewer may send only reads."""

OF_OPERATIONS = {
    "CreateTable": ("table.create", "TableName"),
    "UpdateTable": ("table.change", "TableName"),
    "DeleteTable": ("table.delete", "TableName"),
    "UpdateTimeToLive": ("table.set_ttl", "TableName"),
    "UpdateContinuousBackups": ("table.set_recovery", "TableName"),
    "TagResource": ("table.tag", "ResourceArn"),
    "UntagResource": ("table.untag", "ResourceArn"),
    "PutResourcePolicy": ("table.set_policy", "ResourceArn"),
    "DeleteResourcePolicy": ("table.delete_policy", "ResourceArn"),
    "UpdateContributorInsights": ("table.set_insights", "TableName"),
    "UpdateTableReplicaAutoScaling": ("table.set_scaling", "TableName"),
    "application-autoscaling:RegisterScalableTarget": ("table.set_scaling", "ResourceId"),
    "application-autoscaling:DeregisterScalableTarget": ("table.set_scaling", "ResourceId"),
    "application-autoscaling:PutScalingPolicy": ("table.set_scaling", "ResourceId"),
    "application-autoscaling:DeleteScalingPolicy": ("table.set_scaling", "ResourceId"),
    "application-autoscaling:TagResource": ("table.set_scaling", "ResourceARN"),
    "application-autoscaling:UntagResource": ("table.set_scaling", "ResourceARN"),
    "CreateBackup": ("backup.create", "TableName"),
    "DeleteBackup": ("backup.delete", "BackupArn"),
    "RestoreTableFromBackup": ("backup.restore", "BackupArn"),
    "RestoreTableToPointInTime": ("table.restore", "TargetTableName"),
    "CreateQueue": ("queue.create", "QueueName"),
    "SetQueueAttributes": ("queue.change", "QueueUrl"),
    "DeleteQueue": ("queue.delete", "QueueUrl"),
    "PurgeQueue": ("queue.purge", "QueueUrl"),
    "StartMessageMoveTask": ("queue.redrive", "SourceArn"),
    "CancelMessageMoveTask": ("queue.cancel_redrive", "TaskHandle"),
    "TagQueue": ("queue.tag", "QueueUrl"),
    "UntagQueue": ("queue.untag", "QueueUrl"),
}
"""Each with the member that names its target."""

OTHER = "other.change"
"""For a view that declares no action, so that a new one is recorded from the start."""
