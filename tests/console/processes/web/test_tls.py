"""The settings that docs/reference/settings.md gives for a proxy that ends TLS."""

import json
import secrets

from console.launcher.environment import process_environment
from tests.support.cluster import ringside

VISIT = """
import json
from django.core.management import call_command
from django.test import Client

call_command("check", deploy=True, fail_level="WARNING")
visit = lambda **headers: Client().get("/sign-in/", headers={"Host": "ringside.example", **headers})
plain, proxied = visit(), visit(**{"X-Forwarded-Proto": "https"})
print(json.dumps([plain["Location"], dict(proxied.headers), proxied.cookies.output()]))
"""


def test_with_tls_the_deployment_check_is_clean_and_plain_http_is_sent_away(postgres):
    run = ringside(
        *("shell", "--no-imports", "--command", VISIT),
        RINGSIDE_CONTROL_URL=postgres.create_database(),
        RINGSIDE_TLS="1",
        RINGSIDE_ALLOWED_HOSTS="ringside.example",
        RINGSIDE_SECRET_KEY=secrets.token_urlsafe(48),
    )
    assert run.returncode == 0, run.stderr
    verdict, visit = run.stdout.splitlines()
    assert verdict == "System check identified no issues (0 silenced)."
    location, headers, cookies = json.loads(visit)
    assert location == "https://ringside.example/sign-in/"
    assert headers["Strict-Transport-Security"].startswith("max-age=2592000")
    assert "__Host-ringside_csrf=" in cookies
    assert "Secure" in cookies


def test_the_launcher_stays_on_plain_http(monkeypatch):
    monkeypatch.setenv("RINGSIDE_TLS", "1")
    assert process_environment({})["RINGSIDE_TLS"] == "0"
