"""Damage behind the log's back, on a real cluster, and the scrubs that find it."""

import psycopg

from storeengine.nodes.session import CONNECTION_OPTIONS
from tests.support.waiting import wait_for


def damage(cluster, table, key, change, *, on_leader=False):
    """Change one replica of a table's only item, with SQL such as `DELETE FROM stored_row`.

    Returns the replica's node and range.
    """
    placed = table.call("inspect", Key=key)
    name = next(one["node"] for one in placed["nodes"] if (one["role"] == "leader") == on_leader)
    with psycopg.connect(cluster.settings["RINGSIDE_CONTROL_URL"]) as control:
        (url,) = control.execute("SELECT url FROM cluster_node WHERE name = %s", [name]).fetchone()
        found = control.execute("SELECT id FROM tables_catalogentry WHERE name = %s", [table.name])
        (table_id,) = found.fetchone()
    with psycopg.connect(url, **CONNECTION_OPTIONS) as node:
        # A follower may get the item a moment after it was acknowledged.
        wait_for(lambda: node.execute(f"{change} WHERE table_id = %s", [table_id]).rowcount)
    return name, placed["range"]


def start_scrub(cluster):
    status, started = cluster.rest("POST", "scrubs/")
    assert status in (200, 201), started
    return started["id"]


def ended(cluster, scrub_id):
    def look():
        scrub = cluster.rest("GET", f"scrubs/{scrub_id}/")[1]
        return scrub["verdict"] and scrub

    return wait_for(look, 180, interval_s=0.2)


def scrub(cluster):
    return ended(cluster, start_scrub(cluster))
