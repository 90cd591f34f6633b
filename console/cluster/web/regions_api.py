from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from console.cluster.catalog import region_changes, region_list
from console.cluster.faults.standing import wait_for_reload
from console.common import region_names
from console.common.rest.base import Endpoint, route
from console.common.rest.forwarding import example
from console.common.rest.serializers import Shape, StrictShape
from console.common.roles import Role, RoleError, audited, requires
from storeengine.errors import ResourceInUseError


class NewRegionSerializer(StrictShape):
    name = serializers.CharField(help_text="As AWS names its Regions, such as eu-west-1.")

    def validate_name(self, name: str) -> str:
        try:
            return region_names.check(name)
        except ValueError as error:
            raise serializers.ValidationError(str(error)) from None


class RegionSerializer(Shape):
    name = serializers.CharField()
    is_home = serializers.BooleanField()


class AddedRegionSerializer(RegionSerializer):
    notice = serializers.CharField(help_text="What this changes for clients.")


@route("regions")
@requires(Role.VIEWER, change=Role.ADMIN)
@audited("region", create="add", destroy="remove")
class RegionsEndpoint(Endpoint):
    in_sandboxes = True
    serializer_class = RegionSerializer
    lookup_field = "name"
    lookup_value_regex = region_names.PATTERN

    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        if self.is_confined and self.action in ("create", "destroy"):
            raise RoleError("This token acts only inside its sandbox, and Regions are the whole cluster's.")

    @extend_schema(summary="List the Regions, the home Region first")
    def list(self, request: Request) -> Response:
        return self.paged([{"name": name, "is_home": not at} for at, name in enumerate(region_list.names())])

    @extend_schema(
        summary="Add a Region",
        description="Clients that already sign for its name stop seeing the home Region's tables and queues.",
        request=NewRegionSerializer,
        responses={201: AddedRegionSerializer},
        examples=example({"name": "eu-west-1"}),
    )
    def create(self, request: Request) -> Response:
        name = self.validated(NewRegionSerializer, self.body)["name"]
        is_new = region_changes.add([name])
        # Also before a refusal, as whoever lost a race to add it will use it next.
        wait_for_reload()
        if not is_new:
            raise ResourceInUseError(f"This cluster has the Region {name} already.")
        return Response(
            {"name": name, "is_home": False, "notice": region_changes.effect_of_adding(name)}, 201
        )

    @extend_schema(summary="Remove an empty Region")
    def destroy(self, request: Request, name: str) -> Response:
        region_changes.remove(name)
        wait_for_reload()
        return Response(status=204)
