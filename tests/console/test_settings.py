import runpy

import pytest
from django.core.exceptions import ImproperlyConfigured

from console import settings
from tests.support.cluster import ringside


@pytest.fixture
def load(monkeypatch):
    def run(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(f"RINGSIDE_{name}", value)
        return runpy.run_path(settings.__file__)

    return run


def test_case_and_spaces_are_forgiven(load):
    loaded = load(LOG_LEVEL="info", ALLOWED_HOSTS=" a, b,")
    assert (loaded["LOGGING"]["root"]["level"], loaded["ALLOWED_HOSTS"]) == ("INFO", ["a", "b"])


@pytest.mark.parametrize(
    "variables",
    [
        {"LOG_LEVEL": "loud"},
        {"API_PORT": "80000"},
        {"ANY_KEY": "1", "HOST": "console.internal"},
        {"CONTROL_URL": "postgresql://me:hush/hush@there/db"},
        {"BROKER_URL": "amqp://me:hush/hush@there/v"},
    ],
)
def test_a_bad_setting_is_named(load, variables):
    with pytest.raises(ImproperlyConfigured, match=f"RINGSIDE_{next(iter(variables))}") as caught:
        load(**variables)
    assert "hush" not in str(caught.value)


@pytest.mark.parametrize("command", ["prepare", "backup {}/archive"])
def test_a_command_says_so_in_one_line(tmp_path, command):
    arguments = [word.format(tmp_path) for word in command.split()]
    run = ringside(*arguments, RINGSIDE_CONTROL_URL=f"host={tmp_path}", RINGSIDE_PORT="eighty")
    assert (run.returncode, run.stderr) == (1, "RINGSIDE_PORT must be a whole number, not 'eighty'.\n")
