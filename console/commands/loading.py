"""`--load FILE`: deploys designs and templates, and then fills their tables from files of items."""

import argparse
import gzip
import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from console.commands.client import RestClient, RestError
from console.commands.imports import upload_items
from console.commands.terminal import tell
from console.commands.terraform_folders import design_files
from console.commands.transfers import follow
from console.common.files.errors import FileError
from console.common.files.foreign import ZIP
from console.common.launching.errors import LaunchError
from console.launcher.files import read_json, write_json
from console.launcher.folder import DataFolder

_MAX_SNIFFED_BYTES = 64 << 20


@dataclass(frozen=True)
class Source:
    path: Path
    table: str = ""

    @classmethod
    def parse(cls, text: str) -> "Source":
        table, _, rest = text.partition("=")
        source = cls(Path(rest), table) if rest and not Path(text).is_file() else cls(Path(text))
        if not (source.path if source.table else design_files(source.path)[0]).is_file():
            raise argparse.ArgumentTypeError(f"{source.path} is not a file, nor a folder of .tf files")
        return source

    def fingerprint(self) -> str:
        digests = []
        for path in design_files(self.path):
            with path.open("rb") as file:
                digests.append(hashlib.file_digest(file, "sha256").hexdigest())
        return f"{self.table}={self.path.name} {' '.join(digests)}"


def add_load_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--load",
        action="append",
        default=[],
        type=Source.parse,
        metavar="[TABLE=]FILE",
        help="a design or Terraform folder to deploy, or items for the table of the file's name; repeatable",
    )


def load_once(folder: DataFolder, sources: Sequence[Source]) -> None:
    """Skips what an earlier start has loaded, which would bring back what users have deleted since."""
    loaded = (read_json(folder.loaded) or {}).get("files", [])
    new = {mark: source for source in sources if (mark := source.fingerprint()) not in loaded}
    if new:
        load(RestClient.from_environment(str(folder.path)), list(new.values()))
        write_json(folder.loaded, {"files": [*loaded, *new]})


def load(client: RestClient, sources: Sequence[Source]) -> None:
    """Never replaces a table or an item. Raises unless everything in the files is there afterwards."""
    of_items = []
    try:
        for source in sources:
            why_not = "" if source.table else _deploy(client, source.path)
            if why_not is not None:
                of_items.append((source, why_not))
        for source, why_not in of_items:
            tables = [source.table] if source.table else _tables_of(client, source.path, why_not)
            for table in tables:
                # Each import of a file for several tables would note that it left the others out.
                _import_items(client, source.path, table, with_notes=len(tables) == 1)
    except LaunchError as error:
        raise LaunchError(f"{source.path} was not loaded. {error}") from error


def _deploy(client: RestClient, path: Path) -> str | None:
    """Gives the reason if the file is not a design."""
    try:
        design = client.upload_files("designs/import/", design_files(path))
    except RestError as error:
        if error.status not in (400, 413) or path.is_dir():
            raise
        return str(error)
    deployed = client.call("POST", f"designs/{design['id']}/deploy/")
    for warning in (*design["warnings"], *deployed["warnings"]):
        tell(f"{path}: {warning}")
    return None


def _tables_of(client: RestClient, path: Path, why_no_design: str) -> list[str]:
    if named := _in_batch_write(path):
        return named
    tables = {table["TableName"] for table in client.every("tables/")}
    if named := [name for name in _sheet_names(path) if name in tables]:
        return named
    # A table's name may hold dots too, so the longest is tried first.
    parts = path.name.split(".")
    for name in (".".join(parts[:count]) for count in range(len(parts), 0, -1)):
        if name in tables:
            return [name]
    raise LaunchError(
        f"No table is named {parts[0]}. If the file holds items, give their table: --load TABLE={path}\n"
        f"It is not a design either: {why_no_design}"
    )


def _sheet_names(path: Path) -> list[str]:
    with path.open("rb") as file:
        if file.read(len(ZIP)) != ZIP:
            return []
        from console.data.transfers.formats.workbooks import Workbook

        try:
            return Workbook(file).visible_sheets
        except FileError:
            return []


def _in_batch_write(path: Path) -> list[str]:
    """The tables that a file of BatchWriteItem requests names, whether it has one or one to a line."""
    with path.open("rb") as file:
        data = file.read(_MAX_SNIFFED_BYTES)
    requests: list[Any] = []
    with suppress(ValueError, OSError, EOFError, RecursionError):
        if data.startswith(b"\x1f\x8b"):
            with gzip.open(path) as unpacked:
                data = unpacked.read(_MAX_SNIFFED_BYTES)
        try:
            requests.append(json.loads(data))
        except ValueError:
            requests.extend(json.loads(line) for line in data.splitlines() if b"PutRequest" in line)
    tables = {}
    for request in requests:
        lists = request.get("RequestItems", request) if isinstance(request, dict) else None
        for table, writes in lists.items() if isinstance(lists, dict) else ():
            if isinstance(writes, list) and any(
                isinstance(one, dict) and "PutRequest" in one for one in writes
            ):
                tables[table] = True
    return list(tables)


def _import_items(client: RestClient, path: Path, table: str, *, with_notes: bool) -> None:
    transfer = follow(client, upload_items(client, path, table, {"start": True}))
    for note in transfer["notes"] if with_notes else ():
        tell(f"{path}: {note}")
    if transfer["state"] != "done":
        advice = " `ringside import` can answer that." if transfer["question"] else ""
        raise LaunchError(f"{transfer['error'] or 'The import was cancelled.'}{advice}")
    if invalid := transfer["refused"] - transfer["existing"]:
        refusals = client.call("GET", f"transfers/{transfer['id']}/refusals/?page_size=20")["results"]
        causes = "".join(f"\n  line {each['line']}: {each['cause']}" for each in refusals)
        raise LaunchError(
            f"{table} took {transfer['written']:,} of its rows, and refused {invalid:,}:{causes}"
        )
    if transfer["existing"]:
        tell(f"{path}: Items that {table} already had were kept ({transfer['existing']:,}).")
