"""An `api` that alone loses the control database, and so cannot hear that a key is revoked."""

import psycopg
import pytest
from botocore.exceptions import ClientError
from psycopg.conninfo import make_conninfo

from tests.support.cluster import another_api
from tests.support.waiting import wait_for

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def started(three_nodes):
    return three_nodes


def answer(cluster):
    try:
        cluster.client().describe_limits()
    except ClientError as error:
        return error.response["Error"]["Code"]
    return "served"


def test_it_stops_serving_and_knows_of_the_revocation_when_it_is_back(cluster):
    url = cluster.settings["RINGSIDE_CONTROL_URL"]
    with psycopg.connect(url, autocommit=True) as control:
        control.execute("CREATE ROLE lone SUPERUSER LOGIN")
        with another_api(cluster, RINGSIDE_CONTROL_URL=make_conninfo(url, user="lone")) as lone:
            assert answer(lone) == "served"
            control.execute("ALTER ROLE lone NOLOGIN")
            control.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'lone'")
            assert cluster.rest("DELETE", f"keys/{cluster.env['AWS_ACCESS_KEY_ID']}/")[0] == 204
            wait_for(lambda: answer(lone) == "ServiceUnavailable", 90, interval_s=0.5)
            control.execute("ALTER ROLE lone LOGIN")
            assert wait_for(lambda: {answer(lone)} - {"ServiceUnavailable"}) == {
                "UnrecognizedClientException"
            }
