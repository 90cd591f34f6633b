from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from console.access.audit.filters import AuditFilterSerializer, matching
from console.access.audit.models import Outcome, Via
from console.common.rest.base import Endpoint, route
from console.common.rest.serializers import Shape
from console.common.roles import Role, requires


class AuditEntrySerializer(Shape):
    id = serializers.UUIDField(source="uuid")
    at = serializers.DateTimeField()
    user = serializers.CharField(allow_blank=True, help_text="Empty if nobody was known.")
    via = serializers.ChoiceField(Via.values)
    address = serializers.CharField(allow_blank=True)
    action = serializers.CharField(help_text="An area, a dot and a verb, such as `table.delete`.")
    target = serializers.CharField(allow_blank=True)
    details = serializers.DictField(help_text="`also` names the members whose values are not kept.")
    outcome = serializers.ChoiceField(Outcome.values)


@route("audit")
@requires(Role.ADMIN)
class AuditEndpoint(Endpoint):
    serializer_class = AuditEntrySerializer
    follows_switch = True

    @extend_schema(summary="List who changed what, newest first", parameters=[AuditFilterSerializer])
    def list(self, request: Request) -> Response:
        return self.paged(matching(self.validated(AuditFilterSerializer, request.query_params)))
