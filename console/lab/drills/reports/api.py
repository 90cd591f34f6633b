from collections.abc import Callable
from typing import TypeVar

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request

from console.common.rest.base import Endpoint, route
from console.common.rest.downloads import download
from console.common.roles import Role, requires
from console.lab.drills.models import Run
from console.lab.drills.reports import files, junit
from console.lab.runs import life
from storeengine.errors import ResourceInUseError

_View = TypeVar("_View", bound=Callable[..., HttpResponse])


def _documented(
    summary: str, media_type: str, shape: OpenApiTypes = OpenApiTypes.STR
) -> Callable[[_View], _View]:
    parameters = [OpenApiParameter("id", int, "path")]
    return extend_schema(summary=summary, parameters=parameters, responses={(200, media_type): shape})


@route("runs/<number:id>/html/", get="html")
@route("runs/<number:id>/json/", get="json")
@route("runs/<number:id>/junit/", get="junit")
@route("runs/<number:id>/history/", get="history")
@requires(Role.VIEWER)
class DownloadsEndpoint(Endpoint):
    @_documented("Download a finished run's report as one HTML file, with its history", "text/html")
    def html(self, request: Request, **path: str) -> HttpResponse:
        return self._download(files.as_html, "text/html", "html")

    @_documented("Download a finished run as JSON, with its history", "application/json", OpenApiTypes.OBJECT)
    def json(self, request: Request, **path: str) -> HttpResponse:
        return self._download(files.as_json, "application/json", "json")

    @_documented("Download a finished run as JUnit XML", "application/xml")
    def junit(self, request: Request, **path: str) -> HttpResponse:
        return self._download(junit.render, "application/xml", "xml")

    @_documented("Download a finished run's history, an operation to a line", "application/x-ndjson")
    def history(self, request: Request, **path: str) -> HttpResponse:
        return self._download(files.history, "application/x-ndjson", "jsonl")

    def _download(self, write: Callable[[Run], str], media_type: str, extension: str) -> HttpResponse:
        run = life.find(Run, int(self.kwargs["id"]))
        if not run.is_over:
            raise ResourceInUseError(f"Run {run.pk} is not over yet.")
        return download(write(run), media_type, f"{run.drill}-run-{run.pk}.{extension}")
