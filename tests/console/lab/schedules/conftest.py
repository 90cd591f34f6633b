import pytest

from tests.support.webhooks import mock_webhook


@pytest.fixture
def hook():
    with mock_webhook() as server:
        yield server
