"""The audit's name for each change, by the class and method of its view, or by its AWS operation."""

_ITEMS = {"put_item": "item.put", "update_item": "item.update", "delete_item": "item.delete"}
_HANDOVERS = {"handover": "hand_over", "undo_handover": "hand_back"}


def _area(area: str, **verbs: str) -> dict[str, str]:
    usual = {"create": "create", "update": "change", "partial_update": "change", "destroy": "delete"}
    return {method: f"{area}.{verb}" for method, verb in (usual | verbs).items()}


OF_VIEWS: dict[str, dict[str, str]] = {
    "SignInPage": {"post": "session.sign_in"},
    "UsersEndpoint": _area("user"),
    "EnablingEndpoint": {"enable": "user.enable"},
    "MeEndpoint": {"change_password": "user.change_password"},
    "TokensEndpoint": _area("token", destroy="revoke"),
    "KeysEndpoint": _area("key", destroy="revoke"),
    "NodesEndpoint": _area("node", create="add", destroy="remove", replace="replace", **_HANDOVERS),
    "RangesEndpoint": _area("range", **_HANDOVERS),
    "MovesEndpoint": _area("move", destroy="cancel", force="force"),
    "RebuildsEndpoint": {"create": "range.rebuild"},
    "ScrubsEndpoint": _area("scrub", create="start"),
    "DemoEndpoint": _area("demo"),
    "FaultsEndpoint": _area("fault", create="start", destroy="end", heal="heal"),
    "DrillsEndpoint": _area("drill") | {"run": "run.start"},
    "RunsEndpoint": _area("run", create="start", abort="abort"),
    "SchedulesEndpoint": _area("schedule", test="test_webhook"),
    "ExperimentsEndpoint": {"run": "experiment.start"},
    "ExperimentRunsEndpoint": {"stop": "experiment.stop"},
    "TablesEndpoint": _area("table") | _ITEMS,
    "CreatePage": {"post": "table.create"},
    "SettingsPage": {"post": "table.change"},
    "AddIndexPage": {"post": "table.add_index"},
    "DeletePage": {"post": "table.delete"},
    "IndexesEndpoint": _area("table", create="add_index", destroy="delete_index"),
    "TimeToLiveEndpoint": {"update": "table.set_ttl"},
    "TagsEndpoint": _area("table", create="tag", destroy="untag"),
    "ScalingEndpoint": {"update": "table.set_scaling"},
    "StatementsEndpoint": dict.fromkeys(("execute", "batch", "transaction"), "item.partiql"),
    "TraceEndpoint": {"trace": "item.trace_write"},
    "TransactionsEndpoint": {"write": "item.transact"},
    "BackupsEndpoint": _area("backup", restore="restore"),
    "ImportsEndpoint": {"create": "transfer.import"},
    "ExportsEndpoint": {"create": "transfer.export"},
    "TransfersEndpoint": _area("transfer", start="start", cancel="cancel"),
    "QueuesEndpoint": _area("queue", purge="purge", redrive="redrive") | {"send": "message.send"},
    "SequencesEndpoint": _area("sequence", resume="resume"),
    "DesignsEndpoint": _area("design", copy="copy", run_deploy="deploy"),
    "DesignImportEndpoint": {"create": "design.import"},
    "VerificationsEndpoint": {"create": "design.verify"},
    "PricesEndpoint": _area("price"),
}

UNRECORDED = {
    "MovesEndpoint": {"preview"},
    "RebuildsEndpoint": {"preview"},
    "TransfersEndpoint": {"parts", "check"},
    "SequencesEndpoint": {"next", "reserve"},
}
"""These need more than the viewer role, but are previews, pieces of an upload, or ids being drawn."""

PERSONAL_AREAS = ("session", "user", "token", "key")
"""Where viewers change things too. Elsewhere, what a viewer may send only reads."""

OF_OPERATIONS = {
    "CreateTable": ("table.create", "TableName"),
    "UpdateTable": ("table.change", "TableName"),
    "DeleteTable": ("table.delete", "TableName"),
    "UpdateTimeToLive": ("table.set_ttl", "TableName"),
    "TagResource": ("table.tag", "ResourceArn"),
    "UntagResource": ("table.untag", "ResourceArn"),
    "CreateBackup": ("backup.create", "TableName"),
    "DeleteBackup": ("backup.delete", "BackupArn"),
    "RestoreTableFromBackup": ("backup.restore", "BackupArn"),
    "CreateQueue": ("queue.create", "QueueName"),
    "SetQueueAttributes": ("queue.change", "QueueUrl"),
    "DeleteQueue": ("queue.delete", "QueueUrl"),
    "PurgeQueue": ("queue.purge", "QueueUrl"),
    "TagQueue": ("queue.tag", "QueueUrl"),
    "UntagQueue": ("queue.untag", "QueueUrl"),
}
"""Each with the member that names its target."""

OTHER = "other.change"
"""For a view that is not named here, so that a new one is recorded from the start."""

AREAS = sorted(
    {action.partition(".")[0] for view in OF_VIEWS.values() for action in view.values()}
    | {"cluster", "other"}
)
