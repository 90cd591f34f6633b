"""What a shake gives its user: the report on standard output, and the files that were asked for."""

import argparse
import html
import io
import json
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

import msgspec

from console.commands.running.outputs import write_output
from console.commands.running.sandboxes import Sandbox
from console.commands.terminal import print_result, show
from console.common.files.junit import Case, suite_as_xml
from console.lab.shakes.model.report import Report
from pytest_ringside.accepted import FILE_NAME
from pytest_ringside.remote_shake import RemoteShake
from pytest_ringside.shake_text import harmless, report_text


@dataclass(frozen=True)
class Results:
    report: dict[str, Any]
    texts: dict[str, str]
    """By kind of file."""
    link: str = ""

    @classmethod
    def fetch(cls, sandbox: Sandbox, shake: RemoteShake, options: argparse.Namespace) -> Self:
        client, path, texts = sandbox.client, shake.path, {}
        for kind in wanted_files(options):
            client.download(f"{path}{kind}/", content := io.BytesIO())
            texts[kind] = content.getvalue().decode()
        return cls(shake.report(), texts, "" if sandbox.is_on_throwaway else f"{client.url}/{path}")

    @classmethod
    def lacking(cls, why: str) -> Self:
        """For when no cluster can give them. CI must still be told that there is no verdict."""
        why = harmless(why)
        case = Case("shake", "Verdict", "error", "unknown", why)
        texts = {
            "junit": suite_as_xml(
                "shake", [case], began=datetime.now(UTC), seconds=0, properties={}, log=why
            ),
            "html": '<!doctype html>\n<html lang="en"><meta charset="utf-8"><title>Shake</title>\n'
            f"<h1>No verdict</h1>\n<p>{html.escape(why)}</p></html>\n",
        }
        return cls(msgspec.to_builtins(Report(state="ended", summary=why)), texts)

    def deliver(self, options: argparse.Namespace) -> None:
        """A full disk does not cost the report, nor a closed pipe the files."""
        show("")
        try:
            for kind, file in wanted_files(options).items():
                write_output(file, self.texts[kind])
        finally:
            text = report_text(self.report, link=self.link, accepted_file=str(options.accepted or FILE_NAME))
            print_result(json.dumps(self.report, indent=2) if options.json else text)


def wanted_files(options: argparse.Namespace) -> dict[str, Path]:
    return {kind: file for kind in ("junit", "html") if (file := getattr(options, kind))}
