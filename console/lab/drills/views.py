"""The pages of drills and runs. js/drills/refresh.js keeps them live by asking for them again."""

from typing import Any

from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from console.common.roles import Role, requires
from console.lab.drills import library, versions, vocabulary
from console.lab.drills.models import Run
from console.lab.drills.reports import comparison, page
from console.lab.runs.models import ENDED
from storeengine.errors import ResourceNotFoundError

_RUNS_TO_A_PAGE = 30
_RUNS_TO_CHOOSE_FROM = 200


def _briefly(runs: QuerySet[Run]) -> Any:
    """What a list shows, without the bulk of each report."""
    parts = [f"report__{name}" for name in ("verdict", "phase", "summary", "totals", "recovery")]
    return runs.values("id", "drill", "source", "state", "started_by", "created_at", *parts)


def _unfinished() -> Run | None:
    return Run.unfinished().only("drill").first()


def _entry(name: str) -> library.Entry:
    try:
        return library.find(name)
    except ResourceNotFoundError as error:
        raise Http404(error.message) from error


def _editor(request: HttpRequest, source: str, entry: library.Entry | None = None) -> HttpResponse:
    context = {"entry": entry, "source": source, "vocabulary": vocabulary.topics()}
    return render(request, "drills/editor.html", context)


@requires(Role.VIEWER)
def drills(request: HttpRequest) -> HttpResponse:
    entries = library.entries()
    newest = Run.objects.filter(id__in=versions.newest_runs(entries))
    latest = {run["drill"]: run for run in _briefly(newest)}
    ever_run = set(Run.objects.values_list("drill", flat=True))
    rows = [(entry, latest.get(entry.name), entry.name in ever_run) for entry in entries]
    return render(request, "drills/list.html", {"rows": rows, "unfinished": _unfinished()})


@requires(Role.OPERATOR)
def new(request: HttpRequest) -> HttpResponse:
    return _editor(request, library.TEMPLATE)


@requires(Role.VIEWER)
def edit(request: HttpRequest, name: str) -> HttpResponse:
    entry = _entry(name)
    source = entry.source.replace(f"name: {name}", f"name: my-{name}", 1) if entry.built_in else entry.source
    return _editor(request, source, entry)


@requires(Role.VIEWER)
def runs(request: HttpRequest) -> HttpResponse:
    drill = request.GET.get("drill", "").replace("\0", "")
    found = Run.objects.filter(drill=drill) if drill else Run.objects.all()
    shown = Paginator(_briefly(found), _RUNS_TO_A_PAGE).get_page(request.GET.get("page"))
    return render(request, "drills/runs.html", {"drill": drill, "page": shown, "unfinished": _unfinished()})


@requires(Role.VIEWER)
def run(request: HttpRequest, pk: str) -> HttpResponse:
    return render(request, "drills/run.html", page.context(get_object_or_404(Run, pk=pk)))


@requires(Role.VIEWER)
def compare(request: HttpRequest) -> HttpResponse:
    """Run `a` against run `b`. By default the newest run, against the one before it of the same drill."""
    finished = Run.objects.filter(state__in=ENDED)

    def chosen(name: str) -> Run | None:
        if not (text := request.GET.get(name)):
            return None
        if not (text.isascii() and text.isdigit() and len(text) <= 18):
            raise Http404("Runs are named by their numbers.")
        return get_object_or_404(finished, pk=text)

    first, second = chosen("a"), chosen("b") or finished.first()
    if second and not first:
        others = finished.exclude(pk=second.pk)
        first = others.filter(drill=second.drill, pk__lt=second.pk).first() or others.first()
    if not first or not second:
        return render(request, "drills/compare.html")
    choices = _briefly(finished)[:_RUNS_TO_CHOOSE_FROM]
    return render(request, "drills/compare.html", comparison.context(first, second) | {"choices": choices})
