"""The triggers that imported files had, for the Triggers page to offer."""

import json
from itertools import count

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
        """The triggers of imported files, but for those that have been added."""
        sources = {one.name: (one.table, one.queue) for one in Trigger.objects.all()}
        offers: list[Document] = []
        designs = SavedDesign.objects.exclude(triggers="")
        for pk, design_name, text in designs.values_list("pk", "name", "triggers"):
            for trigger in json.loads(text):
                source = trigger.get("table", ""), trigger.get("queue", "")
                if (name := _name_for(trigger["name"], source, sources)) not in sources:
                    sources[name] = source
                    offer = {"design": pk, "design_name": design_name, "trigger": trigger | {"name": name}}
                    offers.append(offer)
        return self.paged(offers)


def _name_for(wanted: str, source: tuple[str, str], sources: dict[str, tuple[str, str]]) -> str:
    """It gets a number if a trigger on another source has it, as when a module is imported for two stages."""
    names = (f"{wanted[:74]}-{number}" if number > 1 else wanted for number in count(1))
    return next(name for name in names if sources.get(name, source) == source)
