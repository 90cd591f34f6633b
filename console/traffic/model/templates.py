"""A key's template: `ORDER#{}` for `ORDER#1042`.

A template depends on its key alone, so every process and every run finds the same one. It goes by the key's
structure, and not by what ids look like: what follows a label is a value, whatever it holds. Words that are
wrongly taken for labels are found later by their number, in `vocabulary`.
"""

import re
from functools import lru_cache

BLANK = "{}"

_MAX_SPLITS = 11
_WORD = re.compile(r"[A-Za-z]+(?:[-_][A-Za-z]+){0,3}")
_MAX_WORD_CHARACTERS = 32
_LABELLED = re.compile(r"[A-Za-z_]+([:|/])")
_ELECTRO_HEAD = re.compile(r"\$[A-Za-z][\w-]{0,63}(?:#|$)", re.ASCII)
_OVERLOADED = re.compile(r"(?:[gl]si\w*|_)?(?:sk\d*|sort(?:_?key)?|range(?:_?key)?)", re.IGNORECASE)
_USUAL_ENTITIES = {
    "profile",
    "metadata",
    "meta",
    "details",
    "info",
    "settings",
    "config",
    "summary",
    "latest",
}
"""These end a key as a label in any case. Another word there might be somebody's name."""


def template_of(attribute: str, text: str) -> str:
    if text[:1] == "$" and _ELECTRO_HEAD.match(text):
        return _of_electrodb(text)
    if "#" in text:
        return "#".join(_blanked(text.split("#", _MAX_SPLITS)))
    if labelled := _LABELLED.match(text):
        separator = labelled[1]
        segments = _blanked(text.split(separator, _MAX_SPLITS))
        # Times and paths hold these separators too, so values that follow each other are one.
        pairs = zip(["", *segments], segments, strict=False)
        return separator.join(segment for before, segment in pairs if not before == segment == BLANK)
    # `PROFILE` in a sort key that entities share names one of them. In `currency`, `USD` is a value.
    if not _is_overloaded(attribute):
        return BLANK
    return text if (text.isupper() and _is_word(text)) or text.lower() in _USUAL_ENTITIES else BLANK


def _blanked(segments: list[str]) -> list[str]:
    last = len(segments) - 1
    follows_label, takes_any_case = False, True
    for place, segment in enumerate(segments):
        if not segment:
            follows_label = False
        elif follows_label:
            segments[place], follows_label = BLANK, False
        elif (segment.isupper() or (takes_any_case and place < last)) and _is_word(segment):
            follows_label, takes_any_case = True, not segment.isupper()
        elif place < last or segment.lower() not in _USUAL_ENTITIES:
            segments[place], takes_any_case = BLANK, False
    return segments


def _of_electrodb(text: str) -> str:
    """It writes `$entity#name_value#name_value`."""
    head, *facets = text.split("#", _MAX_SPLITS)
    for place, facet in enumerate(facets):
        name, separator, value = facet.partition("_")
        is_named = separator and name.isascii() and name.isalnum() and name[0].isalpha()
        # Nothing else tells where a name such as `order_id` ends.
        if value.startswith(("id_", "at_")):
            name, value = f"{name}_{value[:2]}", value[3:]
        facets[place] = f"{name}_{BLANK if value else ''}" if is_named else facet and BLANK
    return "#".join([head, *facets])


def _is_word(text: str) -> bool:
    return len(text) <= _MAX_WORD_CHARACTERS and _WORD.fullmatch(text) is not None


@lru_cache(maxsize=1024)
def _is_overloaded(attribute: str) -> bool:
    return _OVERLOADED.fullmatch(attribute) is not None
