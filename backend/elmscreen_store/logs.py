"""Logging for the site and the workers: one JSON object a line, or plain text on a terminal."""

import logging
import os
import sys
import traceback
from typing import Any

from pythonjsonlogger.json import JsonFormatter

from elmscreen_store.settings import Settings


class _Discreet(logging.Formatter):
    def formatException(self, ei: Any) -> str:
        """Without the exception's message, which may quote a subject's data."""
        return "".join([*traceback.format_tb(ei[2]), ei[0].__name__])


class _Json(_Discreet, JsonFormatter):
    pass


def start_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    fields = "%(levelname)s %(name)s %(process)d %(message)s"
    handler.setFormatter(
        _Discreet("%(asctime)s %(name)s: %(message)s")
        if sys.stderr.isatty()
        else _Json(fields, timestamp=True, rename_fields={"levelname": "level"})
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    for package in ("elmscreen_store", "elmscreen_web", "elmscreen_worker"):
        logging.getLogger(package).setLevel(settings.log_level.upper())
    logging.captureWarnings(True)
    sys.excepthook = lambda *info: logging.critical("The process failed.", exc_info=info)


def work_in_background(settings: Settings) -> None:
    """Call once in each process that computes. It logs, and yields the processor to the site."""
    start_logging(settings)
    if hasattr(os, "nice"):
        os.nice(10)
