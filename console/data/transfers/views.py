"""The frames of the pages. js/transfers/ fills them from the REST API."""

from typing import Any

from console.common.roles import Role, requires
from console.data.tables.views import TablePage
from console.data.transfers.formats.writing import FORMATS


@requires(Role.OPERATOR)
class ImportPage(TablePage):
    template_name = "transfers/import.html"


@requires(Role.OPERATOR)
class ExportPage(TablePage):
    template_name = "transfers/export.html"

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(**context, formats=FORMATS)
