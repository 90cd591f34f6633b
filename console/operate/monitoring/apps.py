import logging
import sys
import threading
from types import TracebackType

from django.apps import AppConfig
from django.conf import settings


class MonitoringConfig(AppConfig):
    name = "console.operate.monitoring"

    def ready(self) -> None:
        if settings.RINGSIDE_LOG_FORMAT == "json":
            # Python would print all of these as plain text.
            logging.captureWarnings(True)
            sys.excepthook = _log_crash
            threading.excepthook = _log_thread_crash
            sys.unraisablehook = _log_unraisable


def _log_crash(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
    logging.getLogger("console").critical("The process failed", exc_info=(kind, error, traceback))


def _log_thread_crash(crash: threading.ExceptHookArgs) -> None:
    if not issubclass(crash.exc_type, SystemExit):
        name = crash.thread.name if crash.thread else "without a name"
        logging.getLogger("console").error("The thread %s failed", name, exc_info=crash.exc_value)


def _log_unraisable(crash: "sys.UnraisableHookArgs") -> None:
    logging.getLogger("console").error("%s", crash.err_msg or "Exception ignored", exc_info=crash.exc_value)
