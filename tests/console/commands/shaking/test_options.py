import os
import subprocess

import pytest

from console.commands.shaking.options import parse, public_name, repeat_command
from pytest_ringside.shake_text import harmless

RUN = "lost-reply:PutItem:0123456789abcdef:0"


def test_a_shell_reads_the_repeat_command_back_as_it_is_shown(tmp_path):
    (file := tmp_path / "it's $HOME.json").touch()
    command = [
        "python",
        "-c",
        "if x:\n\tprint('{run}')",
        "",
        "*",
        "--json",
        "\x1b[2J\r'\\é",
        os.fsdecode(b"\xff7"),
    ]
    flags = ["--data=-odd", "--load", f"Members={file}", "--load", str(file), "--check", 'test "$(a)" = b']
    options = parse([*flags, "--json", "--", *command])

    shown = harmless(repeat_command(options).replace("{run}", RUN, 1))
    words = subprocess.check_output(["bash", "-c", f"printf '%s\\0' {shown}"]).split(b"\0")[2:-1]
    again = parse([*map(os.fsdecode, words)])
    assert vars(again) == vars(options) | {"repeat": RUN, "json": False}


def test_the_name_that_all_users_see_has_no_argument_but_files(tmp_path):
    (script := tmp_path / "app.py").touch()
    assert (
        public_name(["/usr/bin/python", str(script), "--password", "secret", "x" * 5000]) == "python app.py"
    )


@pytest.mark.parametrize(
    "flags",
    [
        ["--seconds", "0"],
        ["--jobs", "many"],
        ["--check", " "],
        ["--repeat", "resent:PutItem:0123456789abcdef"],
        ["--repeat", RUN, "--json"],
        ["--junit", "report", "--html", "./report"],
    ],
)
def test_bad_usage_gives_no_verdict(flags, capsys):
    with pytest.raises(SystemExit) as exited:
        parse([*flags, "--", "true"])
    assert exited.value.code == 2
    assert flags[0] in capsys.readouterr().err
