import asyncio

from storeengine import sandboxes
from storeengine.queues.waiting import WaitingRooms


async def test_a_send_wakes_a_receiver_of_its_own_sandbox():
    held, looked = {1: [], 2: []}, asyncio.Queue()

    async def has_visible(name):
        return False

    async def receive():
        looked.put_nowait(sandboxes.current())
        return held[sandboxes.current()]

    rooms, polls = WaitingRooms(has_visible), []
    for sandbox in held:
        with sandboxes.entered(sandbox):
            polls.append(asyncio.create_task(rooms.wait("jobs", 20, 10, receive)))
        await looked.get()
    held[2] = ["message"]
    with sandboxes.entered(2):
        rooms.wake("jobs")
    assert await looked.get() == 2
    rooms.close()
    assert await asyncio.gather(*polls) == [[], ["message"]]
