from contextlib import contextmanager

import pytest
from botocore.exceptions import ClientError


@contextmanager
def refused(code, words=""):
    """Expect boto3 to raise this error. The dict that is yielded then holds the reply."""
    reply = {}
    with pytest.raises(ClientError) as caught:
        yield reply
    reply.update(caught.value.response)
    assert reply["Error"]["Code"] == code
    assert words in reply["Error"]["Message"]


def refusal(call, **request):
    """The error's body, or None if the call succeeded."""
    try:
        call(**request)
    except ClientError as error:
        return error.response
    return None
