"""The Tables pages. Items are listed and edited in the browser, through the REST API."""

import json
from typing import Any

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django.views.generic import FormView, TemplateView

from console.cluster.catalog import region_list
from console.common.changes import changed_nothing
from console.common.pages.abilities import may_open
from console.common.refusals import in_page_words
from console.common.roles import Role, audited, requires
from console.data.tables import directory, indexes
from console.data.tables.forms import AddIndexForm, CreateTableForm, DeleteTableForm
from console.data.tables.presentation import outline, summarize
from console.data.tables.recorded import recorded_settings
from console.data.tables.settings_forms import SECTIONS, SettingsForm
from storeengine import regions
from storeengine.errors import RequestError, ResourceInUseError, ResourceNotFoundError
from storeengine.items.types import Document
from storeengine.operations.tables.lookup import TableChangedError

TABLES_PER_PAGE = 25

# A tab is a line here, a TablePage in urls.py, and a template that extends tables/table.html.
TABS = {
    "tables:items": "Items",
    "tables:partiql": "PartiQL",
    "tables:indexes": "Indexes",
    "tables:stream": "Stream",
    "history:changes": "Changes",
    "capacity:table": "Metrics",
    "costs:table": "Cost",
    "transfers:import": "Import",
    "transfers:export": "Export",
    "tables:overview": "Overview",
    "tables:settings": "Settings",
    "tables:delete": "Delete",
}
_LEADER_ONLY_TABS = ("tables:indexes", "tables:stream", "history:changes")


@requires(Role.VIEWER)
class ListPage(TemplateView):
    template_name = "tables/list.html"

    def get_context_data(self, **_: Any) -> dict[str, Any]:
        search = self.request.GET.get("search", "").strip()
        names = [name for name in directory.names() if search.lower() in name.lower()]
        page = Paginator(names, TABLES_PER_PAGE).get_page(self.request.GET.get("page"))
        context: dict[str, Any] = {"search": search, "page": page}
        try:
            context["tables"] = [summarize(table) for table in directory.describe_each(page)]
        except RequestError as error:
            context["problem"] = error.message
        return context


@requires(Role.ADMIN)
@audited("table", post="create")
class CreatePage(FormView):  # type: ignore[type-arg]
    template_name = "tables/create.html"
    form_class = CreateTableForm

    def form_valid(self, form: CreateTableForm) -> HttpResponse:
        try:
            name = directory.create(form.to_request())["TableName"]
        except RequestError as error:
            form.add_error("name" if isinstance(error, ResourceInUseError) else None, in_page_words(error))
            return self.form_invalid(form)
        messages.success(self.request, f"Created the table {name}.")
        return redirect("tables:items", name)


@requires(Role.VIEWER)
class TablePage(TemplateView):
    """Any page about one table."""

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        try:
            self.table = directory.identify(kwargs["name"]).definition
            return super().dispatch(request, *args, **kwargs)
        except ResourceNotFoundError as error:
            raise Http404 from error

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        hidden = () if self.table.replication is None else _LEADER_ONLY_TABS
        tabs = {
            view_name: label
            for view_name, label in TABS.items()
            if view_name not in hidden and may_open(self.request, reverse(view_name, args=[self.table.name]))
        }
        return {**context, "tabs": tabs, "table": outline(self.table)}


@requires(Role.VIEWER)
class OverviewPage(TablePage):
    template_name = "tables/overview.html"

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        try:
            description = directory.describe(self.table.name)
        except RequestError as error:
            return super().get_context_data(**context, problem=error.message)
        text = json.dumps(description, indent=2, ensure_ascii=False)
        others = [name for name in region_list.names() if name != region_list.name_of(regions.current())]
        return super().get_context_data(
            **context,
            facts=summarize(description),
            recorded=recorded_settings(self.table),
            description=text,
            regions=others,
        )


@requires(Role.ADMIN)
@audited("table", post="add_index")
class AddIndexPage(TablePage):
    template_name = "tables/add_index.html"

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(**{"form": AddIndexForm(self.table), **context})

    def post(self, request: HttpRequest, name: str) -> HttpResponse:
        form = AddIndexForm(self.table, data=request.POST)
        if form.is_valid():
            try:
                index_name = indexes.add(name, form.to_request())
            except RequestError as error:
                form.add_error(None, in_page_words(error))
            else:
                messages.success(request, f"Added the index {index_name}.")
                return redirect("tables:indexes", name)
        return self.render_to_response(self.get_context_data(form=form))


@requires(Role.VIEWER, change=Role.ADMIN)
@audited("table", post="change")
class SettingsPage(TablePage):
    template_name = "tables/settings.html"

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        try:
            description = directory.describe(self.table.name)
        except RequestError as error:
            return super().get_context_data(problem=error.message)
        refused = context.get("refused", {})
        forms = {section: self._form(section, description) for section in SECTIONS} | refused
        return super().get_context_data(
            forms=forms, is_refused=bool(refused), tags=sorted(self.table.tags.items())
        )

    def post(self, request: HttpRequest, name: str) -> HttpResponse:
        section = request.POST.get("section", "")
        if section not in SECTIONS:
            raise BadRequest
        try:
            form = self._form(section, directory.describe(name), data=request.POST)
        except RequestError as error:
            changed_nothing(request)
            messages.error(request, f"Nothing was saved. {error.message}")
            return redirect("tables:settings", name)
        if form.is_valid():
            try:
                if form.changes:
                    form.save()
            except TableChangedError:
                # Check the form again, against what somebody has saved meanwhile.
                self.table = directory.identify(name).definition
                return self.post(request, name)
            except RequestError as error:
                form.add_error(None, in_page_words(error))
            else:
                messages.success(request, form.saved)
                return redirect("tables:settings", name)
        return self.render_to_response(self.get_context_data(refused={section: form}))

    def _form(self, section: str, description: Document, **options: Any) -> SettingsForm:
        return SECTIONS[section](self.table, description, prefix=section, **options)


@requires(Role.ADMIN)
@audited("table", post="delete")
class DeletePage(TablePage):
    template_name = "tables/delete.html"

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(**{"form": DeleteTableForm(self.table.name), **context})

    def post(self, request: HttpRequest, name: str) -> HttpResponse:
        form = DeleteTableForm(name, data=request.POST)
        if form.is_valid():
            try:
                directory.delete(name)
            except RequestError as error:
                form.add_error(None, in_page_words(error))
            else:
                messages.success(request, f"Deleted the table {name}.")
                return redirect("tables:list")
        return self.render_to_response(self.get_context_data(form=form))
