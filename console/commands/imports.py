"""`ringside import`."""

import argparse
import json
import os
from pathlib import Path
from typing import Any
from urllib.parse import quote

from console.commands.client import RestClient, RestError
from console.commands.parsing import parser_for
from console.commands.terminal import seekable, tell
from console.commands.terraform_folders import as_var_file, design_files
from console.commands.transfers import follow

PART_BYTES = 2 << 20
_SHOWN_REFUSALS = 20
_READING = ("header_line", "delimiter", "decimal", "source", "extra_rows", "apostrophes", "skip_unnamed")
_EXPLAINED = ("--table", "encoding", "Terraform")
_FOR_ITEMS = ("overwrite", "preview", "type", "report", *_READING)


def main(arguments: list[str]) -> int:
    options = _parse(arguments)
    client = RestClient.from_environment(options.data)
    client.region = options.region
    import_file = _import_items if options.table else _import_design
    is_complete = True
    for path in options.files:
        try:
            is_complete &= import_file(client, path, options)
        except RestError as error:
            raise RestError(f"{path}: {error}") from error
    return 0 if is_complete else 1


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = parser_for("import", "Load items into a table or, without --table, a design into the designer.")
    add = parser.add_argument
    add(
        "files",
        nargs="+",
        type=Path,
        metavar="FILE",
        help="its format is detected; a folder is read as Terraform; - reads items from a pipe",
    )
    add("--table", metavar="NAME", help="the table that takes the items")
    add("--region", help="the table's Region (default: the home Region)")
    add("--overwrite", action="store_true", help="replace items that exist, and do not refuse their rows")
    add("--preview", action="store_true", help="check the file and show its first items, but write nothing")
    add("--encoding", help="the file's encoding, if it is not Unicode, such as cp1252")
    add("--header-line", type=int, metavar="N", help="the line of a CSV file's header")
    add("--delimiter", metavar="SIGN", help="what parts a CSV file's columns: one sign, or tab")
    add("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark of a CSV file")
    add(
        "--type",
        action="append",
        metavar="COLUMN=TYPE",
        help="a CSV column's type, such as zip=S; repeatable",
    )
    add(
        "--extra-rows",
        choices=("keep", "skip"),
        help="for CSV rows that look like totals, remarks or a header",
    )
    add("--apostrophes", choices=("keep", "remove"), help="for CSV cells such as '=1 and '+49")
    add("--skip-unnamed", action="store_true", help="leave out CSV columns that have no name")
    add("--source", metavar="NAME", help="which sheet, or which table's list, to take of several")
    add("--report", type=Path, metavar="FILE", help="save every refused row's line and cause as CSV")
    add("--deploy", action="store_true", help="create a design's tables and load its samples")
    add(
        "--var-file",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="values for Terraform's variables; repeatable",
    )
    add("--json", action="store_true", help="print each file's result as a line of JSON")
    options = parser.parse_args(arguments)
    if options.table and options.deploy:
        parser.error("--deploy is for designs, and --table for items")
    if options.table and options.var_file:
        parser.error("--var-file is for designs, and --table for items")
    if not options.table and (given := [name for name in _FOR_ITEMS if getattr(options, name)]):
        parser.error(f"{_flag(given[0])} is for items, and needs --table")
    if options.report and (options.preview or len(options.files) > 1):
        parser.error("--report takes one file, and no --preview")
    if any("=" not in each for each in options.type or ()):
        parser.error("--type takes COLUMN=TYPE, such as zip=S")
    return options


def _flag(option: str) -> str:
    return "--type" if option == "types" else f"--{option.replace('_', '-')}"


def _given(options: argparse.Namespace, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(options, name)) is not None}


def _import_design(client: RestClient, path: Path, options: argparse.Namespace) -> bool:
    try:
        files = [*design_files(path), *options.var_file]
        renamed = {each: as_var_file(each) for each in options.var_file}
        design = client.upload_files("designs/import/", files, _given(options, "encoding"), renamed)
    except RestError as error:
        is_explained = error.status != 400 or any(word in str(error) for word in _EXPLAINED)
        advice = "" if is_explained else " A file of items needs --table."
        raise RestError(f"{error}{advice}") from error
    for warning in design["warnings"]:
        tell(f"{path}: {warning}")
    if not options.json:
        print(f"{path}: imported as design {design['id']}, at {client.url}/designs/{design['id']}/")
    if options.deploy:
        deployed = client.call("POST", f"designs/{design['id']}/deploy/")
        for warning in deployed["warnings"]:
            tell(f"{path}: {warning}")
        design |= deployed | {"warnings": design["warnings"] + deployed["warnings"]}
    if options.json:
        print(json.dumps(design))
    elif options.deploy:
        print(f"{path}: deployed {', '.join(design['tables'])}")
    return True


def _import_items(client: RestClient, path: Path, options: argparse.Namespace) -> bool:
    transfer = follow(client, _upload(client, path, options))
    address = f"transfers/{transfer['id']}/"
    if transfer["state"] in ("ready", "unreadable"):
        client.call("DELETE", address)
    if options.report and transfer["state"] != "unreadable":
        with options.report.open("wb") as report:
            client.download(f"{address}report/", report)
    if transfer["state"] == "ready":
        refused, refusals = transfer["preview"]["invalid"], transfer["preview"]["refusals"]
    else:
        refused = transfer["refused"]
        page = f"{address}refusals/?page_size={_SHOWN_REFUSALS}"
        refusals = client.call("GET", page)["results"] if refused else []
    if options.json:
        print(json.dumps({**transfer, "refusals": refusals}))
    else:
        for remark in (*transfer["notes"], *(f"line {each['line']}: {each['cause']}" for each in refusals)):
            tell(f"{path}: {remark}")
        if refused > len(refusals):
            tell(f"{path}: {refused - len(refusals):,} more rows. --report saves them all.")
        _summarize(path, transfer, refused)
    return transfer["state"] in ("ready", "done") and not refused


def _summarize(path: Path, transfer: dict[str, Any], refused: int) -> None:
    if transfer["error"]:
        tell(f"{path}: {transfer['error']}")
    if question := transfer["question"]:
        tell(f"{path}: Answer with {_flag(question['option'])}.")
    if transfer["state"] == "ready":
        for item in transfer["preview"]["items"]:
            print(json.dumps(item))
        tell(f"{path}: {transfer['rows_total']:,} rows of {transfer['format']}, {refused:,} of them invalid.")
    elif transfer["state"] != "unreadable":
        ending = "" if transfer["state"] == "done" else f", then {transfer['state']}"
        print(f"{path}: {transfer['written']:,} written to {transfer['table']}, {refused:,} refused{ending}.")
    if transfer["existing"]:
        tell(f"{path}: --overwrite would replace the items that exist ({transfer['existing']:,}).")


def _upload(client: RestClient, path: Path, options: argparse.Namespace) -> dict[str, Any]:
    types = {name: kind.upper() for name, _, kind in (each.rpartition("=") for each in options.type or ())}
    fields = _given(options, "encoding", *_READING)
    fields |= {"overwrite": options.overwrite, "start": not options.preview, "types": json.dumps(types)}
    return upload_items(client, path, options.table, fields)


def upload_items(client: RestClient, path: Path, table: str, fields: dict[str, Any]) -> dict[str, Any]:
    with seekable(str(path)) as file:
        fields = fields | {"size": os.fstat(file.fileno()).st_size}
        imports = f"tables/{quote(table, safe='')}/imports/"
        transfer: dict[str, Any] = client.upload(imports, path, fields, file.read(PART_BYTES))
        while transfer["state"] == "uploading":
            offset = {"offset": str(file.tell())}
            transfer = client.upload(
                f"transfers/{transfer['id']}/parts/", path, offset, file.read(PART_BYTES)
            )
    return transfer
