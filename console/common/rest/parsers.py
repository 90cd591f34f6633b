"""Requests and replies are JSON, and a request's size and depth are bounded before anything walks it."""

from collections.abc import Iterable, Mapping
from typing import IO, Any

import orjson
from rest_framework.exceptions import APIException, ParseError
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import BaseParser, MultiPartParser
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request

from console.common.files.errors import FileError, size_in_words
from storeengine.items.types import Document

MAX_BODY_BYTES = 16 * 1024 * 1024
# The deepest legal item takes about 70 levels. Python's stack runs out near 1,000.
MAX_DEPTH = 128
FORM_BYTES = 64 << 10
"""What an upload may hold besides its file."""


class _BodyTooLarge(APIException):
    status_code = 413
    default_code = "too_large"
    default_detail = f"The body is larger than {MAX_BODY_BYTES} bytes."


class ObjectParser(BaseParser):
    media_type = "application/json"
    max_bytes = MAX_BODY_BYTES

    def too_large(self) -> Exception:
        return _BodyTooLarge()

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Document:
        body = stream.read(MAX_BODY_BYTES + 1)
        if len(body) > MAX_BODY_BYTES:
            raise _BodyTooLarge
        try:
            document = orjson.loads(body)
        except orjson.JSONDecodeError as error:
            raise ParseError(f"The body is not JSON: {error}") from None
        if not isinstance(document, dict):
            raise ParseError("The body must be a JSON object.")
        _check_depth(document)
        return document


class UploadParser(MultiPartParser):
    """A route that takes a file names a subclass, with the file's limit."""

    max_file_bytes: int

    @property
    def max_bytes(self) -> int:
        return self.max_file_bytes + FORM_BYTES

    def too_large(self) -> Exception:
        return FileError(f"The file is larger than the limit of {size_in_words(self.max_file_bytes)}.")


class FirstRenderer(DefaultContentNegotiation):
    """Ignores `Accept`, which DRF would otherwise judge before it asks who is calling."""

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type


def _check_depth(document: Document) -> None:
    level: list[Any] = [document]
    for _ in range(MAX_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
        if not level:
            return
    raise ParseError(f"The body is nested more than {MAX_DEPTH} levels deep.")
