import logging
import sys
from types import TracebackType

from django.apps import AppConfig
from django.conf import settings


class MonitoringConfig(AppConfig):
    name = "console.monitoring"

    def ready(self) -> None:
        if settings.RINGSIDE_LOG_FORMAT == "json":
            # Python would print both as plain text.
            logging.captureWarnings(True)
            sys.excepthook = _log_crash


def _log_crash(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
    logging.getLogger("console").critical("The process failed", exc_info=(kind, error, traceback))
