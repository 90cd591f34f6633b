"""The triggers that imported files had, for the Triggers page to offer."""

import json

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from console.common.rest.base import Endpoint, route
from console.common.rest.serializers import Shape
from console.common.roles import Role, requires
from console.data.triggers.models import Trigger
from console.designer.designs.models import SavedDesign
from storeengine.items.types import Document


class OfferedTriggerSerializer(Shape):
    design = serializers.IntegerField()
    design_name = serializers.CharField()
    trigger = serializers.DictField(help_text="A body for `POST triggers/`.")


@route("designs/triggers/", get="list")
@requires(Role.VIEWER)
class OfferedTriggersEndpoint(Endpoint):
    in_sandboxes = True
    serializer_class = OfferedTriggerSerializer

    @extend_schema(operation_id="designs_triggers_list")
    def list(self, request: Request) -> Response:
        """The triggers of imported files, but for those whose names are taken."""
        taken = set(Trigger.objects.values_list("name", flat=True))
        offers: dict[str, Document] = {}
        for pk, name, text in SavedDesign.objects.exclude(triggers="").values_list("pk", "name", "triggers"):
            for trigger in json.loads(text):
                offers.setdefault(trigger["name"], {"design": pk, "design_name": name, "trigger": trigger})
        return self.paged([offer for name, offer in offers.items() if name not in taken])
