import pytest
from django.db import OperationalError


@pytest.mark.parametrize(("path", "text"), [("/healthz", "alive\n"), ("/readyz", "ready\n")])
def test_a_balancer_is_answered_by_any_host_name_and_over_plain_http(client, db, settings, path, text):
    settings.SECURE_SSL_REDIRECT = True
    response = client.get(path, headers={"Host": "unlisted.invalid"})
    assert (response.status_code, response.text, response["Cache-Control"]) == (200, text, "no-store")
    assert client.post(path).status_code == 405


def test_without_its_control_database_web_is_alive_but_not_ready(client, monkeypatch):
    def refuse(_):
        raise OperationalError("private detail")

    monkeypatch.setattr("django.db.backends.base.base.BaseDatabaseWrapper.ensure_connection", refuse)
    assert client.get("/healthz").status_code == 200
    response = client.get("/readyz")
    assert response.status_code == 503
    assert "control database" in response.text
    assert "private detail" not in response.text
