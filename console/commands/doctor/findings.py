from dataclasses import dataclass
from enum import StrEnum


class Grade(StrEnum):
    OK = "ok"
    WARNING = "warning"
    PROBLEM = "problem"


@dataclass(frozen=True, slots=True)
class Finding:
    grade: Grade
    subject: str
    words: str


def ok(subject: str, words: str) -> Finding:
    return Finding(Grade.OK, subject, words)


def warning(subject: str, words: str) -> Finding:
    return Finding(Grade.WARNING, subject, words)


def problem(subject: str, words: str) -> Finding:
    """Requests fail, or acknowledged writes are at risk."""
    return Finding(Grade.PROBLEM, subject, words)
