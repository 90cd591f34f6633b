import threading
import time
from contextlib import ExitStack, suppress
from itertools import count

from console.lab.experiments.scripts.leaderless import homes, key, patiently, table
from console.lab.experiments.scripts.rest import RefusedError, api, fault

WRITES = 20
EVERYTHING = {"KeyConditionExpression": "pk = :pk", "ExpressionAttributeValues": {":pk": {"S": "p"}}}


def trial(buffered: bool) -> None:
    with table(N=2, R=1, W=2, Sloppy=False, Buffered=buffered) as path, ExitStack() as apart:
        keeper, copier = homes(path, "p")
        numbers, acknowledged = count(), set()

        def write() -> bool:
            item = key("p", next(numbers))
            api("POST", path + "put/", Item=item, zone=keeper["zone"])
            acknowledged.add(item["sk"]["S"])
            return True

        def write_until_refused() -> None:
            with suppress(RefusedError):
                while not stop.is_set():
                    write()

        def missing() -> int:
            page = patiently(lambda: api("POST", path + "query/", zone=copier["zone"], **EVERYTHING))
            return len(acknowledged - {item["sk"]["S"] for item in page["Items"]})

        patiently(write)
        started = time.perf_counter()
        for _ in range(WRITES):
            write()
        print(f"buffered={buffered}: {1000 * (time.perf_counter() - started) / WRITES:.1f} ms a write")

        stop = threading.Event()
        threading.Thread(target=write_until_refused, daemon=True).start()
        with fault("crash", node=copier["node"]):
            stop.set()
            # Or repair would hide the loss.
            apart.enter_context(fault("cut", from_zone=keeper["zone"], node=copier["node"]))
            apart.enter_context(fault("cut", from_zone=copier["zone"], node=keeper["node"]))
        print(f"buffered={buffered}: the crash lost {missing()} copies")
        # The experiment now wipes the keeper. Here the guard would refuse, as this table counts as yours.
        risk = api("POST", "faults/preview/", kind="wipe", node=keeper["node"], seconds=1)["data_at_risk"]
        print(f"buffered={buffered}: a wipe would risk: {risk}")


trial(buffered=False)
trial(buffered=True)
