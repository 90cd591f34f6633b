"""What a user may see of shakes."""

from typing import Any

import msgspec
from django.contrib.auth.models import User
from django.db.models import F, QuerySet
from django.db.models.functions import JSONObject

from console.common.roles import Role, has_role
from console.lab.shakes.model.report import Report
from console.lab.shakes.models import SavedShake

HEAD = ("id", "name", "started_by", "started_at", "ended_at")
BRIEF = ("state", "verdict", "summary", "seconds", "runs", "done", "planned")
"""The members of a report that lists show."""


def is_in_charge(user: User, saved: SavedShake) -> bool:
    return saved.owner_id == user.pk or has_role(user, Role.ADMIN)


def report_for(user: User, saved: SavedShake) -> Report:
    """A command's arguments and output may hold secrets."""
    report = msgspec.convert(saved.report, Report)
    if not is_in_charge(user, saved):
        report.output = ""
        for finding in report.findings:
            finding.repeat = finding.output = ""
    return report


def briefly(shakes: QuerySet[SavedShake]) -> Any:
    """Rows in which `brief` stands for the report, whose bulk stays in the database."""
    return shakes.values(*HEAD, brief=JSONObject(**{name: F(f"report__{name}") for name in BRIEF}))
