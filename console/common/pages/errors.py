"""The error pages. None of them touches the control database."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from console.common.files.errors import size_in_words
from console.common.space import shortage


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    detail = "The request is malformed or too large, or its host name is not in RINGSIDE_ALLOWED_HOSTS."
    return _error(request, 400, "Bad request", detail)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _error(request, 403, "Not allowed", str(exception) or "Your account may not do this.")


def form_expired(request: HttpRequest, reason: str = "") -> HttpResponse:
    detail = "Nothing was changed. Go back, reload the page and try again. The console needs cookies."
    return _error(request, 403, "This form has expired", detail)


def not_found(request: HttpRequest, exception: Exception, detail: str = "") -> HttpResponse:
    detail = (
        detail or "There is nothing at this address. It may have been deleted, or the link may be mistyped."
    )
    return _error(request, 404, "Not found", detail)


def too_large(request: HttpRequest, limit_bytes: int) -> HttpResponse:
    detail = f"Nothing was changed. This address takes at most {size_in_words(limit_bytes)}."
    return _error(request, 413, "Too large", detail)


def busy(request: HttpRequest) -> HttpResponse:
    detail = "Nothing was changed. No connection to the control database came free in time. Try again."
    response = _error(request, 503, "The console is busy", detail)
    response["Retry-After"] = "3"
    return response


def server_error(request: HttpRequest) -> HttpResponse:
    return _error(request, 500, "Something went wrong", "The cause is in the log of the web process.")


def control_database_down(request: HttpRequest) -> HttpResponse:
    detail = (
        "The console needs it for sign-in and for the cluster's state. Reads and writes at the DynamoDB "
        "endpoint go on; changes of table or leader wait. The command “ringside status” still works."
    )
    response = _error(
        request, 503, "The control database is down", f"{shortage(settings.RINGSIDE_DATA)} {detail}".strip()
    )
    response["Retry-After"] = "3"
    if request.method == "GET":
        response["Refresh"] = "3"
    return response


def _error(request: HttpRequest, status: int, title: str, detail: str) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": f"{title}. {detail}"}, status=status)
    context = {"request": request, "status": status, "title": title, "detail": detail}
    return HttpResponse(render_to_string("error.html", context), status=status)
