"""A valid request of every operation, and the tables that they need."""

from tests.storeengine.operations.tables import test_table_mutations as tables
from tests.support.dynamodb import index, key, table_request
from tests.support.policies import POLICY
from tests.support.seeds import GUARD, ITEM, LEGACY_SEEDS, SEEDS, VIEW
from tests.support.streams import stream_of

SORTED = {"TableName": "sorted"}
SCALED = {"TableName": "scaled"}
GUARDED = {"ResourceArn": "arn:aws:dynamodb:us-east-1:000000000000:table/scaled"}
SCALING = {
    "MinimumUnits": 2,
    "MaximumUnits": 9,
    "ScalingPolicyUpdate": {"TargetTrackingScalingPolicyConfiguration": {"TargetValue": 50.5}},
}
ONE = {"N": "1"}
WHERE = "WHERE pk = 'a' AND sk = 1"
UNTHROTTLED = [{"Key": "ringside:throttling", "Value": "off"}]
TABLES = [
    table_request("simple", pk="S", Tags=UNTHROTTLED),
    table_request(
        "sorted",
        pk="S",
        sk="N",
        LocalSecondaryIndexes=[index("local", "KEYS_ONLY", pk="S", n="N")],
        GlobalSecondaryIndexes=[index("global", ["m"], n="N", pk="S")],
        Tags=UNTHROTTLED,
        **stream_of(),
    ),
    tables.FULL,
    table_request(
        "scaled",
        pk="S",
        BillingMode="PROVISIONED",
        ProvisionedThroughput={"ReadCapacityUnits": 5, "WriteCapacityUnits": 5},
        ResourcePolicy=POLICY,
    ),
]

READS = [
    {"Statement": f'SELECT n, m.l[0] FROM "sorted" {WHERE} AND size(s) > ?', "Parameters": [ONE]},
    {"Statement": "SELECT * FROM simple WHERE pk = ? AND x IS NOT MISSING", "Parameters": [{"S": "a"}]},
]
GETS = [
    {"Statement": f'SELECT n, m.l[0] FROM "sorted" {WHERE}'},
    {"Statement": "SELECT * FROM simple WHERE pk = ?", "Parameters": [{"S": "a"}]},
]
WRITES = [
    {"Statement": "INSERT INTO simple VALUE {'pk': 'n', 'l': [?, {'s': <<1.5e3>>}]}", "Parameters": [ONE]},
    {"Statement": f"UPDATE sorted SET n = n + 1, s = set_add(s, <<'z'>>) REMOVE m.l[0] {WHERE}"},
    {"Statement": "DELETE FROM sorted WHERE pk = 'a' AND sk = 2 AND contains(s, 'x') /* why */"},
]
SELECTS = [
    "SELECT * FROM sorted WHERE pk IN ['a', 'b'] AND sk BETWEEN 0 AND 9 ORDER BY pk, sk DESC",
    "SELECT m FROM sorted.\"global\" WHERE n = 1.5 OR (n = 2 AND NOT contains(pk, 'a'))",
    "SELECT s FROM sorted.\"local\" WHERE pk = 'a' AND n >= -1 AND attribute_type(sk, 'N')",
]
CHECK = {"Statement": "EXISTS(SELECT * FROM sorted WHERE pk = 'a' AND sk = 3 AND n <> 0)"}
ACTIONS = [
    {"Put": {"Item": ITEM, **SORTED, **GUARD}},
    {"Update": {"Key": key("a", 2), "UpdateExpression": "ADD n :n", **SORTED, **GUARD}},
    {"Delete": {"Key": key("a"), "TableName": "simple"}},
    {"ConditionCheck": {"Key": key("a", 3), **SORTED, **GUARD}},
]
UPDATE = {
    "Key": key("a", 1),
    "UpdateExpression": "SET m.l = list_append(if_not_exists(q, :l), m.l), n = n - :n ADD t :s DELETE s :s",
    "ConditionExpression": "NOT (n IN (:n, :l) AND begins_with(pk, sk)) OR attribute_type(m.l[2], :t)",
    "ExpressionAttributeValues": {":l": {"L": [ONE]}, ":n": ONE, ":s": {"SS": ["x"]}, ":t": {"S": "N"}},
    "ReturnValues": "UPDATED_NEW",
    "ReturnItemCollectionMetrics": "SIZE",
    **SORTED,
}
INDEX_PAGE = {
    "KeyConditionExpression": "n = :n AND begins_with(pk, :p)",
    "ExpressionAttributeValues": {":n": ITEM["n"], ":p": {"S": "a"}},
    "ExclusiveStartKey": key("a", 1) | {"n": ITEM["n"]},
    "IndexName": "global",
    "Limit": 1,
    **SORTED,
}
UNITS = {"ReadCapacityUnits": 5, "WriteCapacityUnits": 5}
OVERRIDES = {
    "BillingModeOverride": "PROVISIONED",
    "ProvisionedThroughputOverride": UNITS,
    "LocalSecondaryIndexOverride": TABLES[1]["LocalSecondaryIndexes"],
    "GlobalSecondaryIndexOverride": [
        TABLES[1]["GlobalSecondaryIndexes"][0] | {"ProvisionedThroughput": UNITS}
    ],
    "SSESpecificationOverride": {"Enabled": True, "SSEType": "KMS"},
}
BACKUP_FILTERS = {"Limit": 1, "TimeRangeLowerBound": 0.5, "TimeRangeUpperBound": 2, "BackupType": "ALL"}
FIXED = [
    *SEEDS.items(),
    *LEGACY_SEEDS.items(),
    *tables.SEEDS.items(),
    ("UpdateItem", UPDATE),
    ("Query", INDEX_PAGE),
    ("Scan", {"IndexName": "local", "Select": "ALL_ATTRIBUTES", "Limit": 2, **SORTED}),
    ("TransactWriteItems", {"TransactItems": ACTIONS, "ClientRequestToken": "token"}),
    (
        "TransactGetItems",
        {"TransactItems": [{"Get": {"Key": key("a", n), **SORTED, **VIEW}} for n in (1, 9)]},
    ),
    *(("ExecuteStatement", statement) for statement in READS + WRITES),
    *(("ExecuteStatement", {"Statement": select, "Limit": 2}) for select in SELECTS),
    ("ExecuteStatement", {"Statement": f"{WRITES[1]['Statement']} RETURNING MODIFIED NEW *"}),
    *(("BatchExecuteStatement", {"Statements": group}) for group in (GETS, WRITES)),
    *(("ExecuteTransaction", {"TransactStatements": group}) for group in (GETS, [*WRITES, CHECK])),
    ("ListStreams", {"Limit": 1}),
    ("DescribeTimeToLive", SORTED),
    ("DescribeContinuousBackups", SORTED),
    ("CreateBackup", {"BackupName": "nightly", **SORTED}),
    ("GetResourcePolicy", GUARDED),
    ("PutResourcePolicy", {"Policy": POLICY.replace("Deny", "Allow"), **GUARDED}),
    ("DeleteResourcePolicy", GUARDED),
    ("DescribeContributorInsights", {"IndexName": "global", **SORTED}),
    ("UpdateContributorInsights", {"ContributorInsightsAction": "ENABLE", **SORTED}),
    ("ListContributorInsights", {"MaxResults": 1, **SORTED}),
    ("DescribeKinesisStreamingDestination", SORTED),
    ("DescribeTableReplicaAutoScaling", SCALED),
    (
        "UpdateTableReplicaAutoScaling",
        {
            "ProvisionedWriteCapacityAutoScalingUpdate": SCALING,
            "ReplicaUpdates": [
                {"RegionName": "us-east-1", "ReplicaProvisionedReadCapacityAutoScalingUpdate": SCALING}
            ],
            **SCALED,
        },
    ),
    ("DescribeLimits", {}),
    ("ListGlobalTables", {"Limit": 1}),
    ("DescribeEndpoints", {}),
]


async def prepare(call):
    """Fill an empty store. Returns pairs of an operation and a request."""
    for table in TABLES:
        await call("CreateTable", table)
    await call("UpdateTable", {"ReplicaUpdates": [{"Create": {"RegionName": "eu-north-1"}}], **SCALED})
    for number in (1, 2, 3):
        await call("PutItem", {"Item": ITEM | key("a", number), **SORTED})
    stream = {"StreamArn": (await call("DescribeTable", SORTED))["Table"]["LatestStreamArn"]}
    first = (await call("DescribeStream", stream))["StreamDescription"]["Shards"][0]
    shard = {"ShardId": first["ShardId"], **stream}
    number = first["SequenceNumberRange"]["StartingSequenceNumber"]
    after = {"ShardIteratorType": "AFTER_SEQUENCE_NUMBER", "SequenceNumber": number, **shard}
    select = {"Statement": SELECTS[0], "Limit": 1}
    arn = (await call("CreateBackup", {"BackupName": "first", **SORTED}))["BackupDetails"]["BackupArn"]
    restore = {"BackupArn": arn, "TargetTableName": "restored"}
    recovery = {"PointInTimeRecoverySpecification": {"PointInTimeRecoveryEnabled": True}}
    await call("UpdateContinuousBackups", recovery | SORTED)
    rewind = {"SourceTableName": SORTED["TableName"], "TargetTableName": "restored"}
    return [
        *FIXED,
        ("DescribeBackup", {"BackupArn": arn}),
        ("DeleteBackup", {"BackupArn": arn}),
        ("ListBackups", {"ExclusiveStartBackupArn": arn, **BACKUP_FILTERS, **SORTED}),
        ("RestoreTableFromBackup", restore | OVERRIDES),
        ("RestoreTableFromBackup", restore | {"OnDemandThroughputOverride": {"MaxReadRequestUnits": 9}}),
        ("RestoreTableToPointInTime", rewind | {"UseLatestRestorableTime": True} | OVERRIDES),
        ("DescribeStream", {"ExclusiveStartShardId": first["ShardId"], "Limit": 1, **stream}),
        ("GetShardIterator", after),
        ("GetShardIterator", {"ShardIteratorType": "AT_TIMESTAMP", "Timestamp": 1.5, **shard}),
        ("GetRecords", await call("GetShardIterator", after) | {"Limit": 2}),
        ("ExecuteStatement", select | {"NextToken": (await call("ExecuteStatement", select))["NextToken"]}),
    ]
