"""The filters that the page and the REST API share."""

from collections.abc import Mapping
from typing import Any

from django.db.models import Q, QuerySet
from rest_framework import ISO_8601, serializers

from console.access.audit.models import Entry, Outcome, Via
from console.common.rest.serializers import Shape
from storeengine import sandboxes

_TIMES = [ISO_8601, "%Y-%m-%d"]
_LOOKUPS = {"since": "at__gte", "until": "at__lt"}


class AuditFilterSerializer(Shape):
    user = serializers.CharField(required=False, max_length=255)
    action = serializers.CharField(
        required=False, max_length=64, help_text="Such as `fault.start`, or `fault` for the whole area."
    )
    via = serializers.ChoiceField(Via.values, required=False)
    outcome = serializers.ChoiceField(Outcome.values, required=False)
    search = serializers.CharField(required=False, max_length=255, help_text="Part of the target or details.")
    sandbox = serializers.IntegerField(
        required=False,
        min_value=0,
        max_value=10**18,
        help_text="By default, the current one. It may be gone.",
    )
    since = serializers.DateTimeField(required=False, input_formats=_TIMES)
    until = serializers.DateTimeField(required=False, input_formats=_TIMES)


def matching(filters: Mapping[str, Any]) -> QuerySet[Entry]:
    entries = Entry.objects.all()
    for name, value in {"sandbox": sandboxes.current(), **filters}.items():
        if name == "search":
            entries = entries.filter(Q(target__icontains=value) | Q(details__icontains=value))
        elif name == "action" and "." not in value:
            entries = entries.filter(action__startswith=f"{value}.")
        else:
            entries = entries.filter(**{_LOOKUPS.get(name, name): value})
    return entries
