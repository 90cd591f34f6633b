"""Tables with point-in-time recovery, for tests of their history."""

from contextlib import contextmanager
from urllib.parse import urlencode, urlsplit

from tests.support.bulk import keep_history
from tests.support.tables import rest_table


@contextmanager
def table_with_history(cluster, *earlier_items, **keys):
    with rest_table(cluster, **keys) as table:
        table.put(*earlier_items)
        keep_history(cluster.client(), table.name)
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
