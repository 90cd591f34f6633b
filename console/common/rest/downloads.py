from django.http import HttpResponse
from django.utils.http import content_disposition_header


def download(text: str, media_type: str, filename: str) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, filename)}
    return HttpResponse(text, f"{media_type}; charset=utf-8", headers=headers)
