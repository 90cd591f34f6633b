import socket

import pytest

from console.common import webhook
from tests.support.webhooks import mock_webhook


@pytest.fixture
def hook():
    with mock_webhook() as server:
        yield server


def test_it_posts_to_the_whole_url_and_shows_only_the_host(hook):
    url = hook.url.replace("//", "//ops:p%40ss@") + "?key=1"
    assert webhook.post(url, {"text": "é"}).is_delivered
    assert hook.bodies == [{"text": "é"}]
    assert hook.last_request.path.endswith("?key=1")
    assert hook.last_request.headers["Authorization"] == "Basic b3BzOnBAc3M="
    assert webhook.masked(url) == f"http://127.0.0.1:{hook.server_port}/…"


@pytest.mark.parametrize(("status", "is_worth_retrying"), [(307, False), (404, False), (503, True)])
def test_any_other_answer_is_a_failure_and_no_redirect_is_followed(hook, status, is_worth_retrying):
    hook.status = status
    outcome = webhook.post(hook.url, {})
    assert (outcome.is_delivered, outcome.is_worth_retrying) == (False, is_worth_retrying)
    assert str(status) in outcome.words
    assert len(hook.bodies) == 1


def test_an_answer_that_trickles_in_for_ever_is_given_up(hook):
    hook.status = None
    assert webhook.post(hook.url, {}, timeout_s=0.2).words == "No answer within 0.2 s."


def test_a_refused_connection_is_an_outcome():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert "refused" in webhook.post(f"http://127.0.0.1:{deaf.getsockname()[1]}/", {}).words
