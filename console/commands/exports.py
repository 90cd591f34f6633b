"""`ringside export`."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path
from urllib.parse import quote

from console.commands.client import RestClient, RestError
from console.commands.parsing import parser_for
from console.commands.terminal import tell
from console.commands.transfers import follow

_FORMATS_HELP = (
    "for items: dynamodb-json (the default), typed-csv (the default for a .csv file), scan, batch-write, "
    "csv, json or jsonl; for a design: ringside (the default), workbench, cloudformation, "
    "cloudformation-json, terraform or boto3"
)


def main(arguments: list[str]) -> int:
    options = _parse(arguments)
    client = RestClient.from_environment(options.data)
    client.region = options.region
    if options.design:
        _export_design(client, options)
    else:
        _export_items(client, options)
    return 0


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = parser_for("export", "Save a table's items, or a design, as a file.")
    subject = parser.add_mutually_exclusive_group(required=True)
    subject.add_argument("--table", metavar="NAME", help="the table whose items to export")
    subject.add_argument("--design", metavar="ID", help="the design to export")
    parser.add_argument("--region", help="the table's Region (default: the home Region)")
    parser.add_argument("--format", help=_FORMATS_HELP)
    parser.add_argument("--gzip", action="store_true", help="compress items (the default for a .gz file)")
    parser.add_argument(
        "--as-of", metavar="TIME", help="export the table as it was then, such as 2030-05-17T14:02+02:00"
    )
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: standard output")
    options = parser.parse_args(arguments)
    if options.design and (options.gzip or options.as_of):
        parser.error(f"{'--gzip' if options.gzip else '--as-of'} is for items, and needs --table")
    if options.output and not options.output.parent.is_dir():
        parser.error(f"there is no folder {options.output.parent}")
    return options


def _export_design(client: RestClient, options: argparse.Namespace) -> None:
    address, name = f"designs/{quote(options.design, safe='')}/export/", options.format or "ringside"
    _save(client, f"{address}{quote(name, safe='')}/", options.output)
    for offer in client.call("GET", address)["results"]:
        for omission in offer["omissions"] if offer["name"] == name else ():
            tell(f"Not carried: {omission}")


def _export_items(client: RestClient, options: argparse.Namespace) -> None:
    suffixes = [suffix.lower() for suffix in options.output.suffixes] if options.output else []
    wanted = {
        "format": options.format or ("typed-csv" if ".csv" in suffixes else "dynamodb-json"),
        "gzip": options.gzip or suffixes[-1:] == [".gz"],
    }
    if options.as_of is not None:
        wanted["as_of"] = options.as_of
    transfer = follow(client, client.call("POST", f"tables/{quote(options.table, safe='')}/exports/", wanted))
    if transfer["state"] != "done":
        raise RestError(transfer["error"] or "The export was cancelled.")
    _save(client, f"transfers/{transfer['id']}/file/", options.output)
    client.call("DELETE", f"transfers/{transfer['id']}/")
    for note in transfer["notes"]:
        tell(note)
    tell(f"{options.table}: {transfer['written']:,} exported as {transfer['format']}.")


def _save(client: RestClient, path: str, output: Path | None) -> None:
    """A download that fails leaves an older file as it was."""
    with tempfile.TemporaryFile() as whole:
        client.download(path, whole)
        whole.seek(0)
        if output is None or str(output) == "-":
            shutil.copyfileobj(whole, sys.stdout.buffer)
        else:
            with output.open("wb") as target:
                shutil.copyfileobj(whole, target)
