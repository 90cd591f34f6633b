"""Plants secrets of every kind in a cluster, and looks for them in all that it shows."""

import http.cookiejar
import re
import socket
import urllib.request
from contextlib import contextmanager
from secrets import token_hex
from urllib.parse import urlencode

from tests.support.webhooks import mock_webhook


class Visitor:
    """A signed-in admin without a browser. Sessions open the REST API too."""

    def __init__(self, cluster):
        self._url = cluster.url
        cookies = urllib.request.HTTPCookieProcessor(http.cookiejar.CookieJar())
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), cookies)

    def sign_in(self, username, password):
        token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', self.get("/sign-in/"))[1]
        form = {"username": username, "password": password, "csrfmiddlewaretoken": token, "next": "/account/"}
        self._opener.open(f"{self._url}/sign-in/", urlencode(form).encode(), timeout=120).close()

    def get(self, path):
        with self._opener.open(self._url + path, timeout=120) as reply:
            assert "/sign-in/" not in reply.url or path == "/sign-in/"
            return reply.read().decode()


@contextmanager
def planted(cluster):
    """Gives the secrets by name, and the replies so far that must not hold them."""
    secrets = {name: token_hex(12) for name in ("password", "mistyped", "node", "webhook", "false token")}
    replies = {}

    def send(expected, method, path, body=None, **options):
        status, reply = cluster.rest(method, path, body, **options)
        assert status == expected, reply
        replies[f"{method} {path} {len(replies)}"] = str(reply)
        return reply

    user = f"planted-{token_hex(4)}"
    send(201, "POST", "users/", {"username": user, "password": secrets["password"], "role": "viewer"})
    secrets["token"] = cluster.rest("POST", "tokens/", {"name": "planted", "user": user})[1]["token"]
    secrets["key"] = cluster.rest("POST", "keys/", {"name": "planted", "user": user})[1]["secret_access_key"]
    secrets["own token"], secrets["own key"] = (
        cluster.env["RINGSIDE_TOKEN"],
        cluster.env["AWS_SECRET_ACCESS_KEY"],
    )
    secrets["own password"], secrets["secret key"] = cluster.password, cluster.settings["RINGSIDE_SECRET_KEY"]
    send(401, "GET", "cluster/", token=secrets["false token"])
    Visitor(cluster).sign_in(secrets["mistyped"], user)

    # It is bound and never listens, so it is ours, and refuses.
    with socket.socket() as closed, mock_webhook() as webhook:
        closed.bind(("127.0.0.1", 0))
        place, password = f"127.0.0.1:{closed.getsockname()[1]}", secrets["node"]
        for url in (
            f"postgresql://me:{password}@{place}/db",
            f"postgresql://me@{place}/db?password={password}",
            f"postgresql://me:%zz{password}@{place}/db",
            f"host=127.0.0.1 password={password} '",
        ):
            send(400, "POST", "nodes/", {"zone": "a", "url": url})
            send(403, "POST", "nodes/", {"zone": "a", "url": url}, token=secrets["token"])

        hook = {
            "webhook_url": f"{webhook.url}?{secrets['webhook']}".replace("//", f"//me:{secrets['webhook']}@")
        }
        schedule = send(
            201, "POST", "schedules/", {"drill": "random", "every_s": 86400, "enabled": False} | hook
        )
        path = f"schedules/{schedule['id']}/"
        try:
            send(400, "PATCH", path, {"webhook_url": f"no URL {secrets['webhook']}"})
            webhook.status = 500
            send(200, "POST", f"{path}test/")
            assert secrets["webhook"] in webhook.last_request.path
            yield secrets, replies
        finally:
            cluster.rest("DELETE", path)
            cluster.rest("DELETE", f"users/{user}/")


def read_all(cluster, paths):
    visitor = Visitor(cluster)
    visitor.sign_in(cluster.username, cluster.password)
    texts = {path: visitor.get(path) for path in paths}
    logs = {log.name: log.read_text(errors="replace") for log in (cluster.data / "logs").iterdir()}
    assert "/api/v1/nodes/" in logs["web.log"]
    return texts | logs


def leaks(secrets, texts):
    return [
        (name, place) for name, secret in secrets.items() for place, text in texts.items() if secret in text
    ]
