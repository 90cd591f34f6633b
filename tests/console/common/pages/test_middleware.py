import pytest
from django.test import Client


@pytest.mark.parametrize(
    ("path", "host", "status"),
    [
        ("/sign-in/", "localhost", 200),
        ("/sign-in/", "unlisted.invalid", 400),
        ("/sign-in", "localhost", 301),
        ("/nodes/", "localhost", 302),
        ("/nowhere/", "localhost", 404),
        ("/api/v1/nodes/", "localhost", 401),
        ("/healthz", "localhost", 200),
        ("/static/images/icons.svg", "localhost", 200),
    ],
)
def test_every_kind_of_response_carries_the_policy(client, db, path, host, status):
    response = client.get(path, headers={"Host": host})
    policy = response["Content-Security-Policy"]
    assert response.status_code == status
    assert policy.startswith("default-src 'none'; script-src 'self';")
    assert "unsafe" not in policy


def test_a_static_file_is_served_as_it_is_now(settings, tmp_path):
    settings.STATICFILES_DIRS = [tmp_path]
    file, client = tmp_path / "a.js", Client()
    file.write_text("short")
    tag = client.get("/static/a.js")["ETag"]
    file.write_text("a good deal longer")
    response = client.get("/static/a.js", headers={"If-None-Match": tag})
    assert (response.text, response["Content-Length"]) == ("a good deal longer", "18")
    file.unlink()
    assert client.get("/static/a.js").status_code == 404
