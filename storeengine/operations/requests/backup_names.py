"""A backup's label and ARN."""

import re
import secrets

from storeengine import regions
from storeengine.errors import ValidationError
from storeengine.operations.requests.parameters import table_arn
from storeengine.operations.requests.shapes import quote

LABEL_PATTERN = "[0-9]{14}-[0-9a-f]{8}"

_ARN = re.compile(
    r"arn:aws[a-z-]{0,20}:dynamodb:[a-z0-9-]{1,64}:[0-9]{12}:table/([a-zA-Z0-9_.-]{3,255})/backup/([\w-]+)",
    re.ASCII,
)


def new_label(now: float) -> str:
    """It starts with the millisecond, so labels sort by age."""
    return f"{round(now * 1000):014d}-{secrets.token_hex(4)}"


def backup_arn(region: str, table_name: str, label: str) -> str:
    return f"{table_arn(region, table_name)}/backup/{label}"


def parse_arn(arn: str) -> tuple[str, str]:
    """The table's name and the backup's label."""
    if parts := _ARN.fullmatch(arn):
        regions.check_arn(arn)
        return parts[1], parts[2]
    raise ValidationError(f"Invalid Backup ARN: {quote(arn)}")
