import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from console.access.accounts import own_client


def test_ignores_the_users_aws_settings_and_proxy(settings, monkeypatch, tmp_path):
    seen = []

    class Endpoint(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            seen.append((self.path, self.headers))
            self.send_response(200)
            self.end_headers()

    (tmp_path / "broken").write_text("not a configuration file")
    with HTTPServer(("127.0.0.1", 0), Endpoint) as server:
        settings.RINGSIDE_API_URL = url = f"http://127.0.0.1:{server.server_port}"
        for name, value in {
            "AWS_PROFILE": "absent",
            "AWS_CONFIG_FILE": str(tmp_path / "broken"),
            "AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "broken"),
            "AWS_ACCESS_KEY_ID": "THEIRS",
            "AWS_SESSION_TOKEN": "theirs",
            "AWS_USE_FIPS_ENDPOINT": "true",
            "AWS_ENDPOINT_URL_DYNAMODB": f"{url}/theirs",
            # A request through a proxy would arrive with its whole URL as the path.
            "http_proxy": url,
            "no_proxy": "",
            "NO_PROXY": "",
        }.items():
            monkeypatch.setenv(name, value)
        threading.Thread(target=server.handle_request, daemon=True).start()
        own_client.connect(("OURS", "secret"), "ours", attempts=1).list_tables()
    [(path, headers)] = seen
    assert path == "/"
    assert "app/ours" in headers["User-Agent"].split()
    assert "Credential=OURS/" in headers["Authorization"]
    assert "X-Amz-Security-Token" not in headers
