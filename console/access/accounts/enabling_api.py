"""REST for enabling what a restore left disabled."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from console.access.accounts.enabling import enable
from console.common.rest.base import Endpoint, route
from console.common.rest.forwarding import example
from console.common.rest.serializers import StrictShape, WholeNumber
from console.common.roles import Role, audited, requires

_MAX_NAMED = 10_000


class EnableSerializer(StrictShape):
    users = serializers.ListField(
        child=serializers.CharField(max_length=150),
        max_length=_MAX_NAMED,
        required=False,
        help_text="Usernames.",
    )
    tokens = serializers.ListField(
        child=WholeNumber(min_value=1, max_value=2**63 - 1),
        max_length=_MAX_NAMED,
        required=False,
        help_text="The ids of tokens.",
    )
    keys = serializers.ListField(
        child=serializers.CharField(max_length=128),
        max_length=_MAX_NAMED,
        required=False,
        help_text="Access key ids.",
    )


@route("enable/", post="enable")
@requires(Role.ADMIN)
@audited("user")
class EnablingEndpoint(Endpoint):
    @extend_schema(
        summary="Enable restored users, tokens and AWS keys",
        tags=["users"],
        request=EnableSerializer,
        responses={204: None},
        examples=example({"users": ["ada"], "tokens": [2]}),
    )
    def enable(self, request: Request) -> Response:
        """All that are named, or none. A user's tokens and keys stay disabled unless they are named too."""
        enable(**self.validated(EnableSerializer, self.body))
        return Response(status=204)
