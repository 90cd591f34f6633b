"""The items of an export that holds a search's results. They are read page by page, as a client would."""

import json
from collections.abc import Generator

from console.data.searches.search import Search
from console.data.tables.items import Items
from console.data.transfers.models import Transfer
from console.data.transfers.watch import PASSING, Watch
from storeengine.items.types import Item


def results(transfer: Transfer, watch: Watch) -> Generator[Item, None, None]:
    search = Search(**json.loads(transfer.search))
    items = Items(transfer.table, None, transfer.as_of.timestamp() if transfer.as_of else None)
    request, scanned = dict(search.request), 0
    while True:
        watch.look()
        try:
            page = items.call(search.operation, request)
        except PASSING as error:
            watch.wait_out(error)
            continue
        watch.made_progress()
        # A request goes by name, which another table may have taken.
        table = watch.table()
        yield from page["Items"]
        scanned += page["ScannedCount"]
        transfer.change(rows_done=transfer.rows_done + page["Count"], waiting="")
        if "LastEvaluatedKey" not in page:
            break
        request["ExclusiveStartKey"] = page["LastEvaluatedKey"]
    source = f" of the index {request['IndexName']}" if "IndexName" in request else ""
    notes = [f"The results of a {search.operation}{source}, out of {scanned:,} read."]
    if (replication := table.definition.replication) and replication.merge == "siblings":
        notes.append("Like any search, it gives the newest of an item's concurrent versions.")
    transfer.change(notes=notes)
