"""Corrections to what drf-spectacular infers."""

from typing import Any

from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse

from console.common.rest.serializers import ProblemSerializer
from console.common.roles import Role, role_needed

_TABLE_NAME = OpenApiParameter("name", str, "path", description="The table's name.")
_REGION = OpenApiParameter("region", str, description="The home Region by default.")
_REGIONAL = tuple(
    f"/api/v1/{area}/"
    for area in (
        *("tables", "statements", "transactions", "queues", "backups", "transfers", "sequences"),
        *("bulk-edits", "restores"),
    )
)


class Schema(AutoSchema):
    def get_override_parameters(self) -> list[Any]:
        return self._path_parameters() + ([_REGION] if self.path.startswith(_REGIONAL) else [])

    def _path_parameters(self) -> list[Any]:
        if self.path.startswith("/api/v1/tables/{name}/"):
            return [_TABLE_NAME]
        return [one for one in getattr(self.view, "path_parameters", ()) if f"{{{one.name}}}" in self.path]

    def get_request_serializer(self) -> Any:
        """A view's own serializer is that of its replies. A POST that takes a body names its shape."""
        return None if self.method == "POST" else super().get_request_serializer()

    def get_description(self) -> str:  # type: ignore[override]
        return f"{super().get_description()}\n\nLeast role: {self._role()}.".lstrip()

    def get_extensions(self) -> dict[str, Any]:
        return {**super().get_extensions(), "x-role": self._role().value}

    def _role(self) -> Role:
        return role_needed(type(self.view), self.method, getattr(self.view, "action", None))

    def _get_response_bodies(self, direction: Any = "response") -> Any:
        """Views name only their success, as any of them can answer with an error."""
        problem = OpenApiResponse(ProblemSerializer, "An error.")
        default = self._get_response_for_code(problem, "default")  # type: ignore[no-untyped-call]
        return {**super()._get_response_bodies(direction), "default": default}
