import time
from collections.abc import Awaitable, Callable
from typing import ClassVar, TypeVar

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from console.cluster import runtime
from console.common.rest.base import Endpoint, route
from console.common.rest.forwarding import KEY, example
from console.common.roles import Role, requires
from console.data.history import replies
from console.data.history import serializers as shapes
from console.data.history.selections import selection_of
from console.data.history.timeline import timeline_of
from console.data.tables import directory
from console.data.tables.contexts import Contexts
from storeengine.items.schema import Table
from storeengine.items.types import Document
from storeengine.items.values import parse_item
from storeengine.nodes.series import END_OF_TIME
from storeengine.operations.history.changes import Changes, Selection
from storeengine.operations.history.reading import History
from storeengine.operations.history.window import window_of
from storeengine.operations.requests.keys import exact_key

T = TypeVar("T")


@extend_schema(tags=["history"])
@route("tables/<table:name>/changes/summary/", get="summary")
@route("tables/<table:name>/changes/", get="changes")
@route("tables/<table:name>/history/", post="timeline")
@requires(Role.VIEWER, change=Role.VIEWER)
class HistoryEndpoint(Endpoint):
    in_sandboxes = True
    pagination_class = None
    look_up: ClassVar[replies.LookUp]

    @extend_schema(
        summary="List the values that an item has held, and who wrote them",
        operation_id="history_timeline",
        request=shapes.TimelineKeySerializer,
        parameters=[shapes.TimelinePagingSerializer],
        responses=shapes.TimelineSerializer,
        examples=example({"Key": KEY}),
    )
    def timeline(self, request: Request, name: str) -> Response:
        """The oldest is what it held when the history begins. A deleted item has a timeline too."""
        self.validated(shapes.TimelineKeySerializer, self.body)
        asked = self.validated(shapes.TimelinePagingSerializer, request.query_params)
        table, named = directory.identify(name), parse_item(self.body["Key"])
        key = exact_key(table.definition.keys, named)
        since_us = round(window_of(table, time.time())[0] * 1e6)
        before_us = round(asked["before"] * 1e6) if "before" in asked else END_OF_TIME
        found = _read(
            table, lambda history: timeline_of(history, key, since_us, asked["page_size"], before_us)
        )
        results = replies.describe_timeline(found, HistoryEndpoint.look_up)
        newest = results[0]["Item"] if results else None
        return Response(
            {
                "next": self._url(before=results[-1]["at"]) if found.has_more else None,
                "results": results,
                "since": replies.moment(found.since_us),
                "context": None if "before" in asked else Contexts(table.uuid, named).of(newest),
            }
        )

    @extend_schema(
        summary="List the items that were added, changed and removed between two moments",
        operation_id="history_changes",
        parameters=[shapes.ChangesQuerySerializer],
        responses=shapes.ItemChangesSerializer,
    )
    def changes(self, request: Request, name: str) -> Response:
        """In the order of a Scan. An item that ended as it began is left out."""
        table, asked = (
            directory.identify(name),
            self.validated(shapes.ChangesQuerySerializer, request.query_params),
        )
        selection = selection_of(table, asked)
        found, cursor = _read(
            table, lambda history: Changes(history, selection).page(asked.get("cursor"), asked["page_size"])
        )
        return self._page(selection, replies.describe_changes(found, HistoryEndpoint.look_up), cursor)

    @extend_schema(
        summary="Say who wrote to a table between two moments",
        operation_id="history_summary",
        parameters=[shapes.SummaryQuerySerializer],
        responses=shapes.WriterSharesSerializer,
    )
    def summary(self, request: Request, name: str) -> Response:
        """By application and pattern, by job and by user."""
        table, asked = (
            directory.identify(name),
            self.validated(shapes.SummaryQuerySerializer, request.query_params),
        )
        selection = selection_of(table, asked)
        found, cursor = _read(table, lambda history: Changes(history, selection).summary(asked.get("cursor")))
        return self._page(selection, replies.describe_shares(found, HistoryEndpoint.look_up), cursor)

    def _page(self, selection: Selection, results: list[Document], cursor: str | None) -> Response:
        """`next` has both moments, so that all pages are of the same ones."""
        moments = {"since": replies.moment(selection.after_us), "until": replies.moment(selection.through_us)}
        return Response(
            {"next": cursor and self._url(cursor=cursor, **moments), "results": results, **moments}
        )

    def _url(self, **parameters: str) -> str:
        url = self.request.build_absolute_uri()
        for name, value in parameters.items():
            url = replace_query_param(url, name, value)
        return url


def _read(table: Table, work: Callable[[History], Awaitable[T]]) -> T:
    return runtime.run(lambda cluster: work(History(cluster.stores.intents, table)))
