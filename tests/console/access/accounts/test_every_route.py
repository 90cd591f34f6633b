"""Every route and websocket, as each role and as nobody, against who_may.txt."""

import logging
import re
from contextlib import ExitStack
from pathlib import Path

import pytest
from channels.testing import WebsocketCommunicator
from django.http import HttpResponse
from django.test import Client
from django.urls import URLResolver, get_resolver, resolve
from django.utils.deprecation import MiddlewareMixin
from drf_spectacular.generators import SchemaGenerator
from rest_framework.exceptions import APIException
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from console.access.accounts import tokens
from console.common.rest.base import Endpoint
from console.common.roles import requirement_of
from console.data.sandboxes import lifecycle
from console.processes.web.asgi import application
from tests.support.accounts import ROLES, Browser, make_user, person_on, with_session, with_token

METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE")
RANKS = {"nobody": 0, "anyone": 0, "viewer": 1, "operator": 2, "admin": 3}
REACHED = 299


def read_statement():
    """{path: {method: least role}}"""
    statement = {}
    for line in Path(__file__).with_name("who_may.txt").read_text().splitlines():
        if line.startswith("/"):
            path, _, rules = line.partition(" ")
            least = statement[path] = {}
            for role, *methods in (rule.split() for rule in rules.split(",") if rule):
                least.update(dict.fromkeys(METHODS if methods == ["*"] else methods, role))
            if "GET" in least:
                least["HEAD"] = least["GET"]
    return statement


SOCKETS = {path: least for path, least in read_statement().items() if path.startswith("/ws/")}
ROUTES = {path: least for path, least in read_statement().items() if path not in SOCKETS}


def leaves(patterns):
    for pattern in patterns:
        yield from leaves(pattern.url_patterns) if isinstance(pattern, URLResolver) else [pattern]


def is_rest(path):
    return hasattr(resolve(path).func, "actions")


def may(who, least):
    return least is not None and RANKS[who] >= RANKS[least]


def expectations(who):
    for path, least in ROUTES.items():
        for method in least if is_rest(path) else METHODS:
            if may(who, least.get(method, "admin")):
                yield method, path, "let in"
            else:
                yield method, path, "asked to sign in" if who == "nobody" else "denied"


def outcome(response):
    if response.status_code == 401 or response.headers.get("Location", "").startswith("/sign-in/?next="):
        return "asked to sign in"
    return "denied" if response.status_code == 403 else "let in"


def test_the_statement_has_every_route():
    stated = {resolve(path).tried[-1][-1] for path in ROUTES}
    assert [route for route in leaves(get_resolver().url_patterns) if route not in stated] == []


def test_the_statement_has_every_websocket():
    routes = application.application_mapping["websocket"].routes
    stated = {next(route for route in routes if route.pattern.match(path[1:])) for path in SOCKETS}
    assert stated == set(routes)


def test_the_statement_has_every_method_of_the_rest_api():
    for path in filter(is_rest, ROUTES):
        view = resolve(path).func
        assert issubclass(view.cls, Endpoint), path
        assert {method.upper() for method in view.actions} - {"HEAD"} == ROUTES[path].keys() - {"HEAD"}, path


def test_every_closed_route_declares_its_role():
    silent = [path for path in ROUTES if requirement_of(resolve(path).func) is None]
    assert silent == [path for path, least in ROUTES.items() if "anyone" in least.values()]


def test_the_schema_names_each_role():
    described = {}
    for template, operations in SchemaGenerator().get_schema(public=True)["paths"].items():
        described[re.sub(r"\\\{.*?\\\}", "[^/]+", re.escape(template))] = operations
    for pattern, operations in described.items():
        # A fixed word, as in faults/heal/, is not an id.
        path = next(
            path
            for path in ROUTES
            if re.fullmatch(pattern, path)
            and (pattern == re.escape(path) or re.escape(path) not in described)
        )
        for method, operation in operations.items():
            assert operation["x-role"] == ROUTES[path][method.upper()], (method, path)


class StopBeforePages(MiddlewareMixin):
    def process_view(self, request, view, *_):
        return None if hasattr(view, "actions") else HttpResponse(status=REACHED)


class ReachedError(APIException):
    status_code = REACHED


@pytest.fixture
def _only_the_checks(db, settings, monkeypatch, caplog):
    """A request passes every real check, and stops where its view would begin."""
    checks = Endpoint.initial

    def stop_after_checks(*arguments, **options):
        checks(*arguments, **options)
        raise ReachedError

    monkeypatch.setattr(Endpoint, "initial", stop_after_checks)
    settings.MIDDLEWARE = [*settings.MIDDLEWARE, f"{__name__}.StopBeforePages"]
    caplog.set_level(logging.ERROR, "django.request")


@pytest.mark.usefixtures("_only_the_checks")
@pytest.mark.parametrize("who", ["nobody", *ROLES])
def test_the_checks_of_every_route(who):
    user = None if who == "nobody" else make_user(who)
    browser, script = (with_session(user), with_token(user)) if user else (Client(), Client())
    wrong = []
    for method, path, expected in expectations(who):
        # The long walk sends these too.
        if user and not is_rest(path) and method in ("HEAD", "PUT", "PATCH", "DELETE"):
            continue
        response = (script if is_rest(path) else browser).generic(method, path)
        is_probe = path in ("/healthz", "/readyz")
        if outcome(response) != expected or (
            expected == "let in" and response.status_code != REACHED and not is_probe
        ):
            wrong.append((method, path, expected, response.status_code))
    assert wrong == []


OPEN_TO_A_SANDBOX = re.compile(
    "/api/v1/(tables|statements|transactions|backups|queues|sequences|transfers|conflicts|leaderless|costs"
    "|designs(?!/999/verifications)|faults|sandboxes|cluster|metrics|flows|events"
    "|insights|patterns|recordings|requests|regions|shakes|bulk-edits|restores|what-ifs|triggers)/"
)
CHANGES_OF_REGIONS = {("POST", "/api/v1/regions/"), ("DELETE", "/api/v1/regions/xx-nowhere-9/")}


@pytest.mark.usefixtures("_only_the_checks")
@pytest.mark.parametrize("owner", ["operator", "admin"])
def test_every_route_with_a_sandboxs_token(owner):
    _, env = lifecycle.create(make_user(owner), "", "http://console")
    script = Client(headers={"Authorization": f"Bearer {env['RINGSIDE_TOKEN']}"})
    wrong = []
    for path, least in ROUTES.items():
        for method in () if "anyone" in least.values() else least:
            is_open = OPEN_TO_A_SANDBOX.match(path) and (method, path) not in CHANGES_OF_REGIONS
            expected = "let in" if is_open else "denied"
            if outcome(script.generic(method, path)) != (expected if is_rest(path) else "asked to sign in"):
                wrong.append((method, path))
    assert wrong == []


@pytest.fixture
def callers(transactional_db):
    found = [("nobody", [])]
    for role in ROLES:
        user = make_user(role)
        cookie = "; ".join(f"{name}={one.value}" for name, one in with_session(user).cookies.items())
        found.append((role, [(b"cookie", cookie.encode())]))
        found.append((role, [(b"authorization", f"Bearer {tokens.issue(user, 'test')[1]}".encode())]))
    return found


async def test_every_websocket(callers):
    for who, credentials in callers:
        for path, least in SOCKETS.items():
            socket = WebsocketCommunicator(application, path, credentials)
            accepted, _ = await socket.connect(30)
            await socket.disconnect(timeout=30)
            assert accepted == may(who, least.get("WEBSOCKET")), (who, path)


def is_let_into(url, headers):
    try:
        with connect(url, additional_headers=headers, proxy=None, open_timeout=60) as socket:
            return bool(socket.recv(60))
    except InvalidStatus:
        return False


@pytest.fixture(scope="module")
def walked(start_cluster):
    """A cluster, and the secrets on it that no page may give to another user."""
    cluster = start_cluster("--nodes", 3, "--no-demo")
    webhook = f"{cluster.url}/webhook-secret"
    schedule = {"drill": "leader-crash", "cron": "0 3 * * *", "enabled": False, "webhook_url": webhook}
    assert cluster.rest("POST", "schedules/", schedule)[0] == 201
    own = [cluster.env[name] for name in ("RINGSIDE_TOKEN", "AWS_SECRET_ACCESS_KEY")]
    return cluster, [*own, cluster.password, cluster.settings["RINGSIDE_SECRET_KEY"], "webhook-secret"]


@pytest.mark.long
@pytest.mark.timeout(1200)
@pytest.mark.parametrize(
    "who",
    [pytest.param(who, marks=[pytest.mark.exhaustive] * (who == "operator")) for who in ("nobody", *ROLES)],
)
def test_every_route_of_a_real_cluster(walked, who):
    cluster, secrets = walked
    with ExitStack() as stack:
        browser, script = (stack.enter_context(Browser(cluster.url)) for _ in range(2))
        person = None if who == "nobody" else stack.enter_context(person_on(cluster, who))
        browser.take_csrf_token()
        if person:
            assert browser.sign_in(person.username) == 302
        bearer = {"Authorization": f"Bearer {person.token}"} if person else {}
        script.headers.update(bearer)

        cookie = {"Cookie": "; ".join(f"{name}={value}" for name, value in browser.cookies.items())}
        for path, least in SOCKETS.items():
            for headers in (cookie, bearer):
                url = cluster.url.replace("http", "ws") + path
                assert is_let_into(url, headers) == may(who, least.get("WEBSOCKET")), path

        wrong = []
        for method, path, expected in expectations(who):
            for client in (browser, script) if is_rest(path) and person else (browser,):
                # Not JSON, so that a request that is let in changes nothing.
                body = {"data": "{", "headers": {"Content-Type": "application/json"}}
                response = client.request(method, path, **({} if method in ("GET", "HEAD") else body))
                leaks = any(secret in response.text for secret in secrets)
                if outcome(response) != expected or response.status_code == 500 or leaks:
                    wrong.append((method, path, expected, response.status_code, leaks))
                if (method, path) == ("POST", "/sign-out/") and person:
                    assert browser.sign_in(person.username) == 302
        assert wrong == []
