from django.urls import path

from console.common.pages.frames import Frame
from console.data.sequences.serializers import DEFAULT_KEY_LIFETIME_S, MAX_BLOCK, MAX_KEY_LENGTH
from storeengine.sequences.records import TABLE

_FACTS = {
    "table": TABLE,
    "max_block": MAX_BLOCK,
    "max_key_length": MAX_KEY_LENGTH,
    "key_lifetime_s": DEFAULT_KEY_LIFETIME_S,
}
_page = Frame.as_view(template_name="sequences/list.html", extra_context={"facts": _FACTS})

app_name = "sequences"
urlpatterns = [path("sequences/", _page, name="list")]
