"""Tables with point-in-time recovery, for tests of their history."""

from contextlib import contextmanager
from urllib.parse import urlencode, urlsplit

from tests.support.tables import rest_table
from tests.support.waiting import wait_for


def wait_for_history(cluster, name):
    def has_begun():
        return cluster.rest("GET", f"tables/{name}/changes/?page_size=1")[0] == 200

    wait_for(has_begun, interval_s=0.1)


def keep_history(cluster, name):
    wanted = {"PointInTimeRecoveryEnabled": True}
    cluster.client().update_continuous_backups(TableName=name, PointInTimeRecoverySpecification=wanted)
    wait_for_history(cluster, name)


@contextmanager
def table_with_history(cluster, *earlier_items, **keys):
    with rest_table(cluster, **keys) as table:
        table.put(*earlier_items)
        keep_history(cluster, table.name)
        yield table


def every_result(table, path, body=None, **parameters):
    """Of all pages."""
    results, query = [], urlencode(parameters)
    while query is not None:
        status, page = table.rest("POST" if body else "GET", f"{path}/?{query}", body)
        assert status == 200, page
        results += page["results"]
        query = page["next"] and urlsplit(page["next"]).query
    return results
