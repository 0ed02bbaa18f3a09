"""Keeping OpenCV's own warnings off the terminal."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import cv2

_SILENT = 0


@contextmanager
def quiet_opencv() -> Iterator[None]:
    logging: Any = getattr(cv2.utils, "logging", cv2)  # These calls moved in 4.13.
    level = logging.getLogLevel()
    logging.setLogLevel(_SILENT)
    try:
        yield
    finally:
        logging.setLogLevel(level)
