"""Senders and brokers that are gone. `make zones` runs real ones."""

import socket

import pytest
from celery import Celery
from django.core.exceptions import ImproperlyConfigured

from console import celery
from console.jobs import brokers

URLS = ["redis://:hush@127.0.0.1:{}/0", "amqp://jobs:hush@127.0.0.1:{}//"]


@pytest.mark.parametrize("url", URLS)
@pytest.mark.parametrize("state", ["refusing", pytest.param("silent", marks=pytest.mark.long)])
def test_a_sender_gives_up_and_logs_no_password(url, state, monkeypatch, caplog):
    with socket.socket() as broker, Celery(set_as_current=False, fixups=[]) as app:
        broker.bind(("127.0.0.1", 0))
        if state == "silent":
            broker.listen()
        app.conf.update(
            brokers.broker_settings(url.format(broker.getsockname()[1])), task_publish_retry=False
        )
        monkeypatch.setattr(celery, "app", app)
        assert not celery.send("anything")
    assert "anything was not queued" in caplog.text
    assert "hush" not in caplog.text


def test_redis_without_its_client_is_refused(monkeypatch):
    monkeypatch.setattr(brokers, "find_spec", lambda _: None)
    with pytest.raises(ImproperlyConfigured, match="pip install redis"):
        brokers.broker_settings("redis://127.0.0.1")
