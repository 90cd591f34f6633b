"""The units that the headings of a demand curve name."""

import re

from storeengine.capacity.bill import MONTH_S

SECONDS = {"millisecond": 0.001, "second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}
"""How long each unit of time is."""
PER_ROW = "row"
"""As a rate's unit: each row counts the requests until the next."""

_SPELLINGS = {
    r"ms|msecs?|millis|milliseconds?": "millisecond",
    r"s|secs?|seconds?": "second",
    r"mins?|minutes?": "minute",
    r"h|hrs?|hours?|hourly": "hour",
    r"d|days?|daily": "day",
    r"wks?|weeks?|weekly": "week",
}
_OTHER_UNITS = re.compile(r"m|[nuμ]s|(micro|nano)\w*|mo|months?|monthly|quarters?|y|yrs?|years?|yearly")
_SHORTHAND = re.compile(r"(k?)[rqtw]p([smhd])")
_FACTORS = {"k": 1e3, "thousand": 1e3, "thousands": 1e3, "million": 1e6, "millions": 1e6}
_TIME_WORDS = {"time", "timestamp", "date", "datetime", "t", "ts", "elapsed", "epoch", "zeit"}
_RATE_WORDS = re.compile(r"req|rate|demand")
_COUNT_WORDS = {"count", "sum", "total", "consumed"}


def _words(heading: str) -> list[str]:
    apart = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=\w)['\u2019]s\b|(?<=[a-z])\(s\)(?= ?(/|per))", " ", heading)
    words = re.findall(r"[^\W\d_]+|\d+(?:[.,]\d+)?|/|%", apart.lower())
    return ["per" if word in ("/", "every", "each", "pro", "par", "por") else word for word in words]


def _seconds_of(word: str) -> float | None:
    return next((SECONDS[unit] for words, unit in _SPELLINGS.items() if re.fullmatch(words, word)), None)


def is_rate(heading: str) -> bool:
    words = _words(heading)
    is_named = any(map(_RATE_WORDS.match, words)) and not _TIME_WORDS.intersection(words)
    return is_named or _period_s(words) is not None


def is_time(heading: str) -> bool:
    words = _words(heading)
    return not is_rate(heading) and any(word in _TIME_WORDS or _seconds_of(word) for word in words)


def time_unit_s(heading: str) -> float | None:
    """None if it names none. Raises ValueError for a unit that is not known."""
    words = _words(heading)
    if any(map(_OTHER_UNITS.fullmatch, words)) or any(word[0].isdigit() for word in words):
        raise ValueError(heading)
    unit_s = next(filter(None, map(_seconds_of, words)), None)
    # `Stunde` and `time (jiffies)` may well name a unit.
    is_known = _TIME_WORDS.intersection(words) and not re.search(r"[(\[](?!utc)\w", heading, re.IGNORECASE)
    if unit_s is None and words and not is_known:
        raise ValueError(heading)
    return unit_s


def titled_unit_s(title: str) -> float | None:
    """The unit of the times, where a title such as `Times in seconds` names one."""
    found = re.search(r"\btime(?:stamp)?s?(?: is| are)?(?: in |:? ?\()(\w+)", title.lower())
    return _seconds_of(found[1]) if found else None


def may_be_count(heading: str) -> bool:
    """`requests` may be all those of a day, which `rate` may not."""
    return bool(heading) and not {"rate", "demand"}.intersection(_words(heading))


def rate_factor(heading: str) -> float:
    """1,000 for `requests (thousands)`."""
    words = _words(heading)
    if any(word[0] == "k" and _SHORTHAND.fullmatch(word) for word in words):
        return 1e3
    return next((_FACTORS[word] for word in words if word in _FACTORS), 1)


def rate_period_s(heading: str) -> float | None:
    """None if it names none. Raises ValueError if it says more than is understood."""
    words = _words(heading)
    period_s = _period_s(words)
    numbers = [place for place, word in enumerate(words) if word[0].isdigit()]
    has_scale = any(
        words[place - 1 : place] != ["per"] and re.fullmatch(r"10+|000|\d+[.,]000", words[place])
        for place in numbers
    )
    is_unclear = period_s is None and any(
        word in (*_COUNT_WORDS, "per", "%") or _OTHER_UNITS.fullmatch(word) or _seconds_of(word)
        for word in words
    )
    if has_scale or is_unclear or "m" in words:
        raise ValueError(heading)
    return period_s


def _period_s(words: list[str]) -> float | None:
    for place, word in enumerate(words):
        if shorthand := _SHORTHAND.fullmatch(word):
            return _seconds_of("min" if shorthand[2] == "m" else shorthand[2])
        if word in ("hourly", "daily", "weekly"):
            return _seconds_of(word)
        if word in ("per", "a", "an") and (rest := words[place + 1 : place + 3]):
            count = int(rest[0]) if rest[0].isdecimal() and len(rest[0]) < 9 else None
            unit = rest[0] if count is None else rest[-1]
            if count != 0 and (unit_s := MONTH_S if unit in ("mo", "month") else _seconds_of(unit)):
                return unit_s * (count or 1)
    return None
