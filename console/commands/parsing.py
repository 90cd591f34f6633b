import argparse
from collections.abc import Callable
from typing import NoReturn

from console.common import region_names


class Parser(argparse.ArgumentParser):
    """Reports a mistake in one line."""

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}\n")


def parser_for(
    command: str, description: str, data_help: str = "the cluster's data folder, in place of RINGSIDE_URL"
) -> Parser:
    """For a command that works on a cluster."""
    parser = Parser(prog=f"ringside {command}", description=description, allow_abbrev=False)
    parser.add_argument("--data", metavar="DIR", help=data_help)
    return parser


def number_between(lowest: int, highest: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and lowest <= int(text) <= highest):
            raise argparse.ArgumentTypeError(f"{text!r} is not a number from {lowest} to {highest}")
        return int(text)

    return parse


def add_regions_flag(
    parser: argparse.ArgumentParser,
    purpose: str = "the Regions of a throwaway cluster; a running one must have them",
) -> None:
    def names(text: str) -> list[str]:
        try:
            return region_names.parse(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    parser.add_argument("--regions", type=names, default=[], metavar="HOME,OTHER", help=purpose)
