"""Taking and restoring backups, and point-in-time recovery, with boto3."""

import time
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

from botocore.exceptions import ClientError

from tests.support.tables import fresh_name
from tests.support.waiting import wait_for

PATIENCE_S = 120


def start_backup(client, table, name="nightly"):
    return client.create_backup(TableName=table, BackupName=name)["BackupDetails"]["BackupArn"]


def described(client, arn):
    return client.describe_backup(BackupArn=arn)["BackupDescription"]


def available(client, arn):
    wait_for(lambda: described(client, arn)["BackupDetails"]["BackupStatus"] == "AVAILABLE", PATIENCE_S)
    return arn


def active(client, table):
    wait_for(lambda: client.describe_table(TableName=table)["Table"]["TableStatus"] == "ACTIVE", PATIENCE_S)
    return table


@contextmanager
def backup(client, table, name="nightly"):
    arn = start_backup(client, table, name)
    try:
        yield available(client, arn)
    finally:
        with suppress(ClientError):
            client.delete_backup(BackupArn=arn)


@contextmanager
def restored(client, arn, name=None, **overrides):
    name = name or fresh_name()
    client.restore_table_from_backup(BackupArn=arn, TargetTableName=name, **overrides)
    try:
        yield active(client, name)
    finally:
        client.delete_table(TableName=name)


def recovery_of(client, table):
    described = client.describe_continuous_backups(TableName=table)["ContinuousBackupsDescription"]
    return described["PointInTimeRecoveryDescription"]


def set_recovery(client, table, enabled=True, **period):
    specification = {"PointInTimeRecoveryEnabled": enabled, **period}
    client.update_continuous_backups(TableName=table, PointInTimeRecoverySpecification=specification)
    active(client, table)


def rewound(client, table, at=None, **members):
    """The name of a new table that is the table at a Unix time, or at the latest."""
    when = (
        {"UseLatestRestorableTime": True}
        if at is None
        else {"RestoreDateTime": datetime.fromtimestamp(at, UTC)}
    )
    name = fresh_name()
    client.restore_table_to_point_in_time(SourceTableName=table, TargetTableName=name, **when, **members)
    return active(client, name)


def between_writes():
    """A whole millisecond that is after all earlier writes, and before all later ones."""
    at = (time.time_ns() // 10**6 + 1) / 1000
    wait_for(lambda: time.time() > at + 0.001)
    return at


def scanned(client, table, **members):
    """Every item, in an order that does not depend on the table."""
    pages = client.get_paginator("scan").paginate(TableName=table, **members)
    return sorted(
        (item for page in pages for item in page["Items"]), key=lambda item: str(sorted(item.items()))
    )
