"""Replies that are files. They are asynchronous, as under ASGI Django reads any other stream whole."""

import codecs
from collections.abc import AsyncIterator

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from console.common.database import in_control_database
from console.data.transfers import chunks
from console.data.transfers.formats.csv_cells import escape
from console.data.transfers.formats.writing import csv_line
from console.data.transfers.models import Refusal, State, Transfer
from storeengine.errors import ResourceInUseError, ResourceNotFoundError

_REPORT_PAGE_ROWS = 2000


def exported_file(transfer: Transfer) -> StreamingHttpResponse:
    if (transfer.kind, transfer.state) != (Transfer.Kind.EXPORT, State.DONE):
        raise ResourceInUseError(
            f"Only a finished export has a file. This {transfer.kind} is {transfer.state}."
        )

    async def pieces() -> AsyncIterator[bytes]:
        offset = 0
        while data := await in_control_database(chunks.read_at, transfer.id, offset):
            yield data
            offset += len(data)
        if offset < transfer.size_bytes:
            raise ResourceNotFoundError(f"The {transfer} was deleted during its download.")

    response = _attachment(pieces(), transfer.filename, "application/octet-stream")
    response["Content-Length"] = transfer.size_bytes
    return response


def report(transfer: Transfer) -> StreamingHttpResponse:
    def after(row: int) -> list[Refusal]:
        return list(transfer.refusals.filter(row__gt=row)[:_REPORT_PAGE_ROWS])

    async def pieces() -> AsyncIterator[bytes]:
        yield codecs.BOM_UTF8 + csv_line(["line", "cause"])
        row = 0
        while page := await in_control_database(after, row):
            yield b"".join(csv_line([str(each.line), escape(each.cause)]) for each in page)
            row = page[-1].row

    return _attachment(pieces(), f"{transfer.table}-refused.csv", "text/csv; charset=utf-8")


def _attachment(pieces: AsyncIterator[bytes], filename: str, content_type: str) -> StreamingHttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, filename) or ""}
    return StreamingHttpResponse(pieces, content_type=content_type, headers=headers)
