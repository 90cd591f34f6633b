"""What the Procfile's processes check as they start. Django must be set up."""

import logging
import sys
from typing import NoReturn

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import DatabaseError, ProgrammingError, connection

from console.cluster.control.release import UnfitControlError, refuse_unfit
from console.cluster.models import Range
from console.common.conninfo import complaint

logger = logging.getLogger(__name__)

NO_SECRET_KEY = "RINGSIDE_SECRET_KEY is not set, and no process starts without it."
NO_RING = "There is no ring yet. Run `ringside prepare`."


def has_secret_key() -> bool:
    try:
        return bool(settings.SECRET_KEY)
    except ImproperlyConfigured:  # Django refuses an empty key as it is read.
        return False


def require_secret_key() -> None:
    if not has_secret_key():
        refuse(NO_SECRET_KEY)


def check_control(*, needs_tables: bool = False) -> None:
    """For `web` and `worker`, which start without the control database, and so look only once."""
    try:
        refuse_unfit()
        if not Range.objects.exists():
            logger.warning(NO_RING)
    except UnfitControlError as error:
        refuse(str(error))
    except DatabaseError as error:
        if needs_tables and isinstance(error, ProgrammingError):
            refuse(control_trouble(error))
        logger.warning("%s", control_trouble(error))
    finally:
        connection.close()


def control_trouble(error: BaseException) -> str:
    """Why the control database cannot be used, without its password."""
    words = complaint(error, settings.RINGSIDE_CONTROL_URL)
    if isinstance(error, ProgrammingError):
        return f"The control database is not set up for this release: {words}. Run `ringside prepare`."
    return f"The control database does not answer: {words or 'it timed out'}."


def refuse(reason: str) -> NoReturn:
    logger.critical("%s", reason)
    sys.exit(1)
