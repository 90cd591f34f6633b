"""What Regions may be called, and how many there may be. The launcher checks a list before Django loads."""

import re

DEFAULT_HOME = "us-east-1"
MAX_OTHERS = 4
PATTERN = "[a-z]{2,4}(?:-[a-z]{1,20}){1,2}-[0-9]{1,2}"
TOO_MANY = f"A cluster has a home Region and at most {MAX_OTHERS} more."


def check(name: str) -> str:
    if not re.fullmatch(PATTERN, name):
        raise ValueError(f"{name[:80]!r} is not a Region's name, such as eu-west-1.")
    return name


def parse(text: str) -> list[str]:
    """Names between commas. The first is the home Region's, which may be any word, such as `local`."""
    home, *others = names = [name.strip() for name in text.split(",")]
    for name in others if re.fullmatch("[a-z][a-z0-9-]{0,62}", home) else names:
        check(name)
    if len(set(names)) < len(names):
        raise ValueError("A Region is named twice.")
    if len(others) > MAX_OTHERS:
        raise ValueError(TOO_MANY)
    return names
