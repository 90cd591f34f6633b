"""The demo's global table: a profile that is changed in two Regions while they are cut off."""

from collections.abc import Callable
from contextlib import closing
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError

from console.access.accounts import own_client
from console.cluster import faults
from console.cluster.catalog import region_changes, region_list
from console.cluster.catalog.tables import entries
from console.cluster.faults.standing import wait_for_reload
from console.common import waiting
from console.data.regions import losses
from console.data.tables import directory
from console.lab.demo.models import RECOVERY
from storeengine import regions
from storeengine.errors import ResourceInUseError, UnavailableError
from storeengine.items.schema import Table
from storeengine.items.types import Document

TABLE_NAME = "Profiles"
# Few clients sign for it, and those that do stop reaching the home Region once it is added.
SECOND_REGION = "eu-south-2"

_TAG = {"Key": "demo", "Value": "ringside"}
_PATIENCE_S = 30
_KEY = {"Customer": {"S": "ada"}}


def make_conflict(started_by: str) -> Document:
    """Whatever is missing is made first, so a call carries on from one that failed."""
    if (found := entries.load(TABLE_NAME)) and not _is_ours():
        raise ResourceInUseError(f"The demo needs the name {TABLE_NAME}, and another table has it.")
    region = _replicate(found[0] if found else _create())
    key = own_client.access_key()
    try:
        with (
            closing(own_client.connect(key, "demo-profiles", attempts=3)) as home,
            closing(own_client.connect(key, "demo-profiles", attempts=3, region=region)) as abroad,
        ):
            _write_on_both_sides(home, abroad, region, started_by)
    except (BotoCoreError, ClientError) as error:
        raise UnavailableError(f"{TABLE_NAME} is ready, but a write to it failed: {error}") from error
    return {"table": TABLE_NAME, "region": region}


def _is_ours() -> bool:
    return dict(directory.identify(TABLE_NAME).definition.tags).get(_TAG["Key"]) == _TAG["Value"]


def _create() -> Table:
    directory.create(
        {
            "TableName": TABLE_NAME,
            "KeySchema": [{"AttributeName": "Customer", "KeyType": "HASH"}],
            "AttributeDefinitions": [{"AttributeName": "Customer", "AttributeType": "S"}],
            "BillingMode": "PAY_PER_REQUEST",
            "Tags": [_TAG],
        }
    )
    return directory.identify(TABLE_NAME)


def _replicate(table: Table) -> str:
    """Returns the name of another Region that has a replica."""
    if membership := table.definition.membership:
        region = membership.peers[0].region
    else:
        if not region_list.others():
            region_changes.add([SECOND_REGION])
            wait_for_reload()
        region = region_list.others()[0]
        _wait_until_active(regions.HOME)
        directory.update(TABLE_NAME, {"ReplicaUpdates": [{"Create": {"RegionName": region}}]})
    for place in (regions.HOME, region):
        _wait_until_active(place)
        with regions.entered(place):
            if directory.identify(TABLE_NAME).definition.recovery is None:
                directory.set_recovery(TABLE_NAME, RECOVERY)
    return region


def _wait_until_active(region: str) -> None:
    with regions.entered(region):
        _wait_until(lambda: directory.identify(TABLE_NAME).status == "ACTIVE", "is not active yet")


def _write_on_both_sides(home: Any, abroad: Any, region: str, started_by: str) -> None:
    def lost() -> int:
        return losses.total(losses.lists_of([directory.identify(TABLE_NAME)]))

    def change(client: Any, name: str, text: str) -> None:
        client.update_item(
            TableName=TABLE_NAME,
            Key=_KEY,
            UpdateExpression=f"SET {name} = :new",
            ExpressionAttributeValues={":new": {"S": text}},
        )

    profile = _KEY | {"Address": {"S": "12 Mill Lane, Leeds"}, "Email": {"S": "ada@example.com"}}
    home.put_item(TableName=TABLE_NAME, Item=profile)
    _wait_until(
        lambda: abroad.get_item(TableName=TABLE_NAME, Key=_KEY, ConsistentRead=True).get("Item") == profile,
        f"has not reached {region}",
    )
    before = lost()
    isolation = faults.start("isolate", started_by=started_by, region=region, seconds=_PATIENCE_S)
    try:
        change(abroad, "Address", "7 Calle del Sol, Zaragoza")
        change(home, "Email", "ada.lovelace@example.com")
    finally:
        faults.end(isolation)
    _wait_until(lambda: lost() > before, "has not lost a write yet")


def _wait_until(condition: Callable[[], bool], otherwise: str) -> None:
    if not waiting.until(condition, _PATIENCE_S):
        raise UnavailableError(f"{TABLE_NAME} {otherwise}. End any fault, and try again.")
