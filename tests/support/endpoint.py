"""The DynamoDB endpoint without a server or a cluster."""

import asyncio
from types import SimpleNamespace

import orjson

from storeengine.wire import app as wire
from storeengine.wire.keys import Key
from tests.support.memory import MemoryBackend

LIST = {"Host": "127.0.0.1", "X-Amz-Target": "DynamoDB_20120810.ListTables"}


class Endpoint:
    """Drives the ASGI application as a server would."""

    def __init__(self, secrets=None, backend=None, injector=None, limits=None, note=None):
        self.backend = backend or MemoryBackend()
        self.is_ready = True
        self.observed = []
        self.was_put_off = None
        self.chunks_read = 0
        keys = {key_id: Key(key_id, secret, limits=limits) for key_id, secret in (secrets or {}).items()}

        async def ready():
            return self.is_ready

        def observe(trace):
            self.observed.append((trace.operation, trace.failure.status if trace.failure else 200))
            self.was_put_off = trace.is_put_off
            if note:
                note(trace)

        self.app = wire.WireApp(
            self.backend.operations,
            key_for=secrets and keys.get,
            ready=ready,
            observe=observe,
            injector=injector,
        )

    async def request(self, *chunks, headers=LIST, path="/", method="POST"):
        """A chunk is bytes, None for a disconnect, or a future of either."""
        pending, sent = list(chunks or [b"{}"]), []

        async def receive():
            self.chunks_read += 1
            chunk = pending.pop(0)
            chunk = await chunk if asyncio.isfuture(chunk) else chunk
            if chunk is None:
                return {"type": "http.disconnect"}
            return {"type": "http.request", "body": chunk, "more_body": bool(pending)}

        async def send(message):
            sent.append(message)

        pairs = [(name.lower().encode(), value.encode()) for name, value in headers.items()]
        scope = {
            "method": method,
            "path": path,
            "raw_path": path.encode(),
            "query_string": b"",
            "headers": pairs,
        }
        await self.app(scope, receive, send)
        if not sent:
            return None
        reply = SimpleNamespace(
            status=sent[0]["status"], headers=dict(sent[0]["headers"]), body=sent[1]["body"]
        )
        if method == "POST":
            reply.json = orjson.loads(reply.body)
            reply.code = reply.json.get("__type", "").partition("#")[2]
        return reply

    def post(self, operation, body):
        return self.request(body, headers=LIST | {"X-Amz-Target": f"DynamoDB_20120810.{operation}"})
