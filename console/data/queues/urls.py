from django.urls import path, re_path

from console.common.pages.frames import Frame
from storeengine.queues.definitions import LIMITS, MAX_RECEIVES, NAME_PATTERN, DeadLetterPolicy, QueueSettings

_FACTS = {
    "limits": {name: limit._asdict() for name, limit in (LIMITS | {"max_receives": MAX_RECEIVES}).items()},
    "defaults": QueueSettings().to_document() | {"max_receives": DeadLetterPolicy("").max_receives},
}
_list, _queue = (
    Frame.as_view(template_name=f"queues/{page}.html", extra_context={"facts": _FACTS})
    for page in ("list", "queue")
)

app_name = "queues"
urlpatterns = [
    path("queues/", _list, name="list"),
    re_path(f"^queues/(?P<name>{NAME_PATTERN})/$", _queue, name="queue"),
]
