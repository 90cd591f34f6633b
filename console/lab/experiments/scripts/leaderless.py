import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from console.lab.experiments.scripts.rest import RefusedError, api


def patiently(call: Callable[[], Any]) -> Any:
    for _ in range(300):
        try:
            if answer := call():
                return answer
        except RefusedError:
            pass
        time.sleep(0.1)
    raise TimeoutError


@contextmanager
def table(**replication: Any) -> Iterator[str]:
    name = f"leaderless-{secrets.token_hex(4)}"
    api(
        "POST",
        "tables/",
        TableName=name,
        KeySchema=[{"AttributeName": "pk", "KeyType": "HASH"}, {"AttributeName": "sk", "KeyType": "RANGE"}],
        AttributeDefinitions=[{"AttributeName": one, "AttributeType": "S"} for one in ("pk", "sk")],
        BillingMode="PAY_PER_REQUEST",
        Replication={"Mode": "leaderless", **replication},
    )
    try:
        patiently(lambda: api("GET", f"tables/{name}/")["TableStatus"] == "ACTIVE")
        yield f"tables/{name}/"
    finally:
        api("DELETE", f"tables/{name}/")


def key(partition: str, number: int | str = 0) -> dict[str, Any]:
    return {"pk": {"S": partition}, "sk": {"S": str(number)}}


def homes(path: str, partition: str) -> list[Any]:
    return [
        one for one in api("POST", path + "inspect/", Key=key(partition))["nodes"] if one["role"] == "home"
    ]
