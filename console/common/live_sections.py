"""The live state's sections, which pages embed and the websocket sends. Times are Unix seconds."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from django.conf import settings
from django.utils.module_loading import import_string

from console.common.notifications import Topic
from storeengine import regions, sandboxes

WINDOWS_S = {60: "1 min", 300: "5 min", 900: "15 min", 3600: "1 hour"}
DEFAULT_WINDOW_S = 300


@dataclass(frozen=True, eq=False)
class Section:
    name: str
    topic: Topic
    read: Callable[[], Any]
    is_on_demand: bool = False
    """Made only while it is read. So it is sent only to those who name it, and read again unannounced."""
    is_per_sandbox: bool = False
    is_per_region: bool = False


@lru_cache(maxsize=1024)
def _within(sandbox: int, region: str, section: Section) -> Section:
    """Kept, so that the subscribers in one sandbox share a read."""
    if (sandbox == sandboxes.DEFAULT and region == regions.HOME) or not section.is_per_sandbox:
        return section

    def read() -> Any:
        with sandboxes.entered(sandbox), regions.entered(region):
            return section.read()

    return replace(section, read=read)


def parse_window(text: str | None) -> int:
    """Raises ValueError unless `text` is absent or one of the charts' windows."""
    if text is None:
        return DEFAULT_WINDOW_S
    choices = [str(window_s) for window_s in WINDOWS_S]
    if text not in choices:
        raise ValueError(f"window must be one of {', '.join(choices)} (seconds).")
    return int(text)


def parse_sections(
    names: str | None, window_s: int, sandbox: int = sandboxes.DEFAULT, region: str = regions.HOME
) -> list[Section]:
    """The sections in a comma-separated list, or the usual ones. Raises ValueError for a wrong name."""
    known = {
        section.name: _within(sandbox, region if section.is_per_region else regions.HOME, section)
        for section in import_string(settings.LIVE_SECTIONS)(window_s)
    }
    if names is None:
        return [section for section in known.values() if not section.is_on_demand]
    wanted = set(names.split(","))
    if not wanted <= known.keys():
        raise ValueError(f"sections must be among {', '.join(known)}.")
    return [section for name, section in known.items() if name in wanted]


def first_values(names: str, window_s: int = DEFAULT_WINDOW_S) -> dict[str, Any]:
    """For a page to embed, so that it is whole before its websocket opens."""
    sections = parse_sections(names, window_s, sandboxes.current(), regions.current())
    with sandboxes.entered(sandboxes.DEFAULT), regions.entered(regions.HOME):
        return {section.name: section.read() for section in sections}
