"""Roles where the route alone does not decide. test_every_route.py has the rest."""

import pytest
from django.http import HttpResponse
from django.urls import path
from rest_framework.response import Response

from console.common.pages.frames import Frame
from console.common.rest.base import Endpoint
from console.lab.schedules.models import Schedule
from console.processes.web.urls import urlpatterns as product_urls
from tests.support.accounts import ROLES, make_user, person_on, with_session, with_token
from tests.support.tables import rest_table

JSON = "application/json"


class Undeclared(Endpoint):
    def retrieve(self, request):
        return Response({})


class Inheriting(Frame):
    def get(self, request):
        return HttpResponse()


urlpatterns = [
    path("page/", lambda request: HttpResponse()),
    path("subclass/", Inheriting.as_view()),
    path("endpoint/", Undeclared.as_view({"get": "retrieve"})),
    *product_urls,
]


@pytest.mark.urls(__name__)
def test_a_view_that_declares_nothing_is_for_admins(db):
    clients = [with_session(make_user(role)) for role in ROLES]
    for url in ("/page/", "/subclass/", "/endpoint/"):
        assert [client.get(url).status_code for client in clients] == [403, 403, 200]


def test_a_refusal_names_the_role(db):
    viewer = with_session(make_user("viewer"))
    assert "needs the admin role" in viewer.get("/users/").text
    assert "needs the operator role" in viewer.post("/api/v1/faults/heal/").json()["detail"]


def test_pages_link_only_to_what_the_role_may_open(db):
    pages = [with_session(make_user(role)).get("/account/").text for role in ROLES]
    assert ['href="/connect/"' in page for page in pages] == [False, True, True]
    assert ['href="/users/"' in page for page in pages] == [False, False, True]


def test_only_an_admin_sets_a_webhook(db):
    operator, admin = with_token(make_user("operator")), with_token(make_user("admin"))
    plain = {"drill": "leader-crash", "cron": "0 3 * * *", "enabled": False}
    webhook = {"webhook_url": "https://hooks.invalid/secret"}
    assert operator.post("/api/v1/schedules/", plain | webhook, JSON).status_code == 403
    url = f"/api/v1/schedules/{operator.post('/api/v1/schedules/', plain, JSON).json()['id']}/"
    assert operator.patch(url, webhook, JSON).status_code == 403
    assert Schedule.objects.get().webhook_url == ""
    assert admin.patch(url, webhook, JSON).status_code == 200
    assert "secret" not in operator.get(url).text


def test_a_viewer_reads_but_cannot_write_by_statement_or_trace(cluster):
    with rest_table(cluster, pk="S") as stored, person_on(cluster, "viewer") as viewer:
        table, item = stored.name, {"pk": {"S": "a"}}
        stored.put(item)
        select = {"Statement": f"select * FROM \"{table}\" WHERE pk = 'a'"}
        delete = {"Statement": f"DELETE FROM \"{table}\" WHERE pk = 'a'"}
        disguised = {"Statement": f"-- SELECT\n{delete['Statement']}"}
        requests = [
            (200, "statements/execute/", select),
            (200, "statements/batch/", {"Statements": [select]}),
            (200, "statements/transaction/", {"TransactStatements": [select]}),
            (200, f"tables/{table}/trace/", {"operation": "get", "Key": item}),
            (403, "statements/execute/", delete),
            (403, "statements/execute/", disguised),
            (403, "statements/batch/", {"Statements": [select, delete]}),
            (403, "statements/transaction/", {"TransactStatements": [delete], **select}),
            (403, f"tables/{table}/trace/", {"operation": "delete", "Key": item}),
        ]
        for status, route, body in requests:
            assert cluster.rest("POST", route, body, token=viewer.token)[0] == status, body
        assert stored.items() == [item]

        cluster.rest("PATCH", f"users/{viewer.username}/", {"role": "operator"})
        assert cluster.rest("POST", "statements/execute/", delete, token=viewer.token)[0] == 200
