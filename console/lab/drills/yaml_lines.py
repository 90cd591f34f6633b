"""A YAML document that knows the line of each of its values, so that a mistake can be pointed at."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, TypeAlias

import yaml

from console.common.files.errors import FileError, size_in_words
from console.common.files.yaml_documents import read_yaml

MAX_BYTES = 64 << 10

_Path: TypeAlias = tuple[str | int, ...]
_DECIMAL = re.compile(r"-?[0-9]{0,15}\.[0-9]{1,15}")
# PostgreSQL's text holds neither.
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class DrillError(FileError):
    def __init__(self, message: str, line: int) -> None:
        super().__init__(message, line=line)
        self.line = line

    @classmethod
    def at(cls, line: int, cause: str) -> "DrillError":
        return cls(f"Line {line}: {cause}", line)


@dataclass(frozen=True, slots=True)
class YamlValue:
    value: Any
    _path: _Path
    _lines: dict[_Path, int]

    @property
    def line(self) -> int:
        """That of the nearest value around it, if it is absent or came through an alias."""
        paths = (self._path[:length] for length in range(len(self._path), -1, -1))
        return next((self._lines[path] for path in paths if path in self._lines), 1)

    @property
    def title(self) -> str:
        name = self._path[-1] if self._path else None
        return "A drill" if name is None else f"`{name}`" if isinstance(name, str) else "This entry"

    def error(self, cause: str) -> DrillError:
        return DrillError.at(self.line, cause)

    def __getitem__(self, name: str) -> "YamlValue":
        value = self.value.get(name) if isinstance(self.value, dict) else None
        return YamlValue(value, (*self._path, name), self._lines)

    def members(self, allowed: Collection[str] | None = None) -> dict[str, Any]:
        """A mapping's members, with decimals as numbers. One that is absent has none."""
        if not isinstance(self.value, dict | None):
            raise self.error(f"{self.title} must be a mapping of `name: value` pairs.")
        members = self.value or {}
        for name in members:
            if allowed is not None and name not in allowed:
                raise self[name].error(no_such("setting", name, allowed))
        return {name: _with_decimals(value) for name, value in members.items()}

    def entries(self, most: int) -> list["YamlValue"]:
        if not isinstance(self.value, list | None):
            raise self.error(f"{self.title} must be a list, each entry starting with `- `.")
        if len(self.value or ()) > most:
            raise self.error(f"{self.title} may have at most {most} entries.")
        return [YamlValue(one, (*self._path, at), self._lines) for at, one in enumerate(self.value or ())]

    def number(self, lowest: float, highest: float, *, whole: bool = False) -> float:
        value = _with_decimals(self.value)
        if type(value) not in ((int,) if whole else (int, float)) or not lowest <= value <= highest:
            wanted = f"a {'whole ' * whole}number from {lowest:,} to {highest:,}"
            raise self.error(f"{self.title} {'is missing. It ' * (value is None)}must be {wanted}.")
        return float(value)

    def text(self, longest: int) -> str:
        if not isinstance(self.value, str | None) or len(self.value or "") > longest:
            raise self.error(f"{self.title} must be text of at most {longest} characters.")
        return (self.value or "").strip()


def no_such(noun: str, name: object, known: Collection[str]) -> str:
    shown = str(name)[:60]
    near = get_close_matches(shown, known, n=1, cutoff=0.75)
    return f"There is no {noun} `{shown}`. " + (
        f"Did you mean `{near[0]}`?" if near else f"Choose from {', '.join(known)}."
    )


def load(source: str) -> YamlValue:
    if len(source.encode(errors="replace")) > MAX_BYTES:
        raise DrillError(f"A drill may take at most {size_in_words(MAX_BYTES)}.", 1)
    if found := _UNSTORABLE.search(source):
        raise DrillError.at(
            source.count("\n", 0, found.start()) + 1, "There is a character that is not text."
        )
    try:
        documents = read_yaml(source)
        lines = _lines(source)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise DrillError.at(line, f"This is not valid YAML: {error.problem}.") from None
    except DrillError:
        raise
    except FileError as error:
        named = re.search(r"at line (\d+)", error.message)
        raise DrillError(error.message, int(named[1]) if named else 1) from None
    if not documents:
        raise DrillError("The file is empty.", 1)
    return YamlValue(documents[0], (), lines)


def _with_decimals(value: Any) -> Any:
    return float(value) if isinstance(value, str) and _DECIMAL.fullmatch(value) else value


def _line_of(event: Any) -> int:
    return int(event.start_mark.line) + 1


def _lines(source: str) -> dict[_Path, int]:
    """Also refuses what a template may have and a drill may not. The limits on size have been applied."""
    events: Iterator[Any] = yaml.parse(source, yaml.SafeLoader)
    lines: dict[_Path, int] = {}

    def walk(event: Any, path: _Path) -> None:
        line = _line_of(event)
        lines.setdefault(path, line)
        if getattr(event, "tag", None):
            raise DrillError.at(line, "A drill has no YAML tags.")
        if _UNSTORABLE.search(getattr(event, "value", "")):
            raise DrillError.at(line, "There is a character that is not text.")
        if not isinstance(event, yaml.CollectionStartEvent):
            return
        place = 0
        while not isinstance(child := next(events), yaml.CollectionEndEvent):
            if isinstance(event, yaml.SequenceStartEvent):
                walk(child, (*path, place))
                place += 1
            elif not isinstance(child, yaml.ScalarEvent):
                raise DrillError.at(_line_of(child), "A name must be plain text.")
            elif (member := (*path, child.value)) in lines:
                raise DrillError.at(_line_of(child), f"`{child.value[:60]}` is given twice.")
            else:
                walk(child, member)
                walk(next(events), member)

    for event in events:
        if isinstance(event, yaml.NodeEvent):
            if lines:
                raise DrillError.at(_line_of(event), "A file holds one drill, and this is a second.")
            walk(event, ())
    return lines
