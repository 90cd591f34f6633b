import time
from typing import Any

from console.common.roles import Role, requires
from console.data.history.replies import moment
from console.data.tables.views import TablePage


@requires(Role.VIEWER)
class ChangesPage(TablePage):
    template_name = "history/changes.html"

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        now, recovery = time.time(), self.table.recovery
        earliest = (recovery and recovery.earliest(now)) or now
        return super().get_context_data(**context, earliest=moment(int(earliest * 1e6)))
