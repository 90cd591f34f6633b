import time
from typing import Any

from django import template
from django.utils.html import json_script

from console.common.live_sections import first_values

register = template.Library()


@register.simple_tag(takes_context=True)
def live_state(context: Any) -> str:
    """The feed's first message, so that a page is whole before its websocket opens.

    Every page follows health and faults. A view adds sections by giving their first values as `live`.
    """
    state = first_values("health,faults") | context.get("live", {})
    page = {"now": time.time(), "window_s": context.get("window_s"), "state": state}
    return json_script(page, "live-state")
