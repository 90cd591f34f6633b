import asyncio
import json
from io import BytesIO

from console.processes.web.bodies import STORED_BODY, with_stored_bodies
from storeengine.nodes import memory


async def test_a_crowd_of_large_bodies_takes_turns(monkeypatch):
    entered, sent, release = [], [], asyncio.Event()

    async def application(scope, receive, send):
        entered.append(scope)
        await release.wait()

    async def send(message):
        sent.append(message)

    serve = with_stored_bodies(application)

    def post():
        scope = {"headers": [(b"content-length", b"15000000")], STORED_BODY: BytesIO()}
        return asyncio.create_task(serve(scope, None, send))

    posts = [post() for _ in range(6)]
    await asyncio.sleep(0)
    monkeypatch.setattr(memory, "WAIT_S", 0)
    await post()
    assert len(entered) == 2
    assert (sent[0]["status"], "Try again" in json.loads(sent[1]["body"])["detail"]) == (503, True)
    release.set()
    await asyncio.gather(*posts)
    assert len(entered) == 6
