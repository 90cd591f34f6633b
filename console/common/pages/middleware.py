from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from whitenoise.middleware import WhiteNoiseMiddleware
from whitenoise.responders import MissingFileError

from console.common import pool
from console.common.pages.errors import busy
from storeengine import authors, regions, sandboxes

_Handler = Callable[[HttpRequest], HttpResponseBase]
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


def content_security_policy(get_response: _Handler) -> _Handler:
    """Forbid inline and foreign code, unless the view has set a policy of its own."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        response.headers.setdefault("Content-Security-Policy", _POLICY)
        return response

    return middleware


def in_default_sandbox(get_response: _Handler) -> _Handler:
    """A request starts there, and whichever sandbox, Region and author it enters are left when it ends."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        with (
            sandboxes.entered(sandboxes.DEFAULT),
            regions.entered(regions.HOME),
            authors.acting(authors.UNKNOWN),
        ):
            return get_response(request)

    return middleware


def with_pooled_connection(get_response: _Handler) -> _Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        try:
            with pool.borrowed():
                return get_response(request)
        except pool.PoolBusyError:
            return busy(request)

    return middleware


class StaticFilesMiddleware(WhiteNoiseMiddleware):  # type: ignore[misc]
    """WhiteNoise, which lists the files once, made to serve each as it is now.

    It would also keep their lengths and tags, and so cut a file short that an upgrade has replaced. Bodies
    are whole: under ASGI, Django would buffer a file stream anyway, and warn.
    """

    def __init__(self, get_response: _Handler) -> None:
        self._paths: dict[str, str] = {}
        super().__init__(get_response)

    def add_file_to_dictionary(self, url: str, path: str, stat_cache: Any = None) -> None:
        self._paths[url] = path

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        url = request.path_info
        if url in self._paths:
            with suppress(MissingFileError, FileNotFoundError):
                return self.serve(self.get_static_file(self._paths[url], url), request)
        response: HttpResponseBase = self.get_response(request)
        return response

    @staticmethod
    def serve(static_file: Any, request: HttpRequest) -> HttpResponse:
        found = static_file.get_response(request.method, request.META)
        response = HttpResponse(status=int(found.status), headers=dict(found.headers))
        if found.file is not None:
            with found.file as file:
                response.content = file.read()
            response["Content-Length"] = len(response.content)
        return response
