"""Item requests on a leaderless table, as the REST API offers them."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from console.cluster import runtime
from console.cluster.client.parts import ClusterClient
from console.data.tables import directory
from console.data.tables.versions import describe_reading
from storeengine.items.types import Document
from storeengine.operations.context import Context
from storeengine.operations.items.versioned_requests import VersionedRequests

T = TypeVar("T")


class LeaderlessItems:
    """Has the `get`, `put` and `delete` of `console.data.tables.items.Items`."""

    def __init__(self, table_name: str, zone: str | None) -> None:
        self._name = table_name
        self._zone = zone

    def get(self, request: Document) -> Document:
        request = directory.addressed(self._name, request)
        if request.get("ConsistentRead") is None:
            request["ConsistentRead"] = True
        found = self._serve(lambda requests, context: requests.get(context, request))
        return describe_reading(found.reading, runtime.members(), found.view.show) | found.reply

    def put(self, request: Document, seen: str | None) -> Document:
        request = directory.addressed(self._name, request)
        return self._serve(lambda requests, context: requests.put(context, request, seen))

    def delete(self, request: Document, seen: str | None) -> Document:
        request = directory.addressed(self._name, request)
        return self._serve(lambda requests, context: requests.delete(context, request, seen))

    def _serve(self, serve: Callable[[VersionedRequests, Context], Awaitable[T]]) -> T:
        async def work(cluster: ClusterClient) -> T:
            requests = VersionedRequests(cluster.versions, self._name, self._zone)
            return await cluster.operations.serve(lambda context: serve(requests, context), zone=self._zone)

        return runtime.run(work)
