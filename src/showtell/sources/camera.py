"""Webcams, through OpenCV."""

from __future__ import annotations

import logging
import os
import sys
from collections import deque
from collections.abc import Generator
from functools import partial
from pathlib import Path
from time import monotonic, sleep

import cv2

from showtell.core.arrays import Array
from showtell.core.errors import InputError
from showtell.core.frame import Frame
from showtell.core.job import Job
from showtell.sources.live import Capture, LiveSource
from showtell.sources.quiet import quiet_opencv

log = logging.getLogger(__name__)

WARM_UP_SECONDS = 2.0
"""The longest wait for exposure to settle: a webcam's first frames are dark."""

_STEADY_FRAMES = 8
_STEADY_LEVELS = 2.0
"""Settled means that a quarter second of frames differ by no more than this, of 255."""
_BLACK_LEVEL = 8.0
"""Darker frames are steady only because the sensor has not started, or is covered."""

_READ_ATTEMPTS = 3
_RETRY_SECONDS = 0.1
"""Some drivers fail a read now and then, above all the first."""

_HIGHEST_NUMBER = 99
"""OpenCV takes the hundreds of a number for the choice of a driver."""

_DEVICES = Path("/dev")
_PLATFORM = sys.platform
_BUSY = "Close any other program that uses it, such as a video call."
_PERMISSION_SETTINGS = {
    "darwin": "System Settings > Privacy & Security > Camera",
    "win32": "Settings > Privacy & security > Camera",
}


class Camera(LiveSource):
    def __init__(self, number: int, job: Job) -> None:
        self.kind, self.label = "camera", f"camera {number}"
        if not 0 <= number <= _HIGHEST_NUMBER:
            raise InputError(f"Cameras are numbered 0 to {_HIGHEST_NUMBER}, not {number}.")
        job.report("Opening the camera", 0, None)
        # Not in the reader thread: macOS asks for permission only from the main one.
        with quiet_opencv():  # It would warn of each driver that it tries.
            self._device = cv2.VideoCapture(number)
        try:
            if not self._device.isOpened():
                raise InputError(f"Could not open {self.label}. {_advice(number)}")
            self._warm_up(job)
        except BaseException:
            self._device.release()
            raise
        super().__init__(job)

    def _warm_up(self, job: Job) -> None:
        levels: deque[float] = deque(maxlen=_STEADY_FRAMES)
        deadline = None
        while deadline is None or monotonic() < deadline:
            job.report("Opening the camera", 0, None)
            bgr = self._next_picture()
            if bgr is None:
                raise InputError(f"Opened {self.label}, but it gives no picture. {_BUSY}")
            deadline = deadline or monotonic() + WARM_UP_SECONDS
            levels.append(float(bgr[::8, ::8].mean()))
            is_steady = len(levels) == _STEADY_FRAMES and max(levels) - min(levels) < _STEADY_LEVELS
            if is_steady and levels[-1] > _BLACK_LEVEL:
                return
        if levels[-1] <= _BLACK_LEVEL:
            log.warning("The picture from %s is black. Is its lens covered?", self.label)

    def _captures(self) -> Generator[Capture, None, None]:
        try:
            while (bgr := self._next_picture()) is not None:
                yield partial(self._frame, bgr)
            raise InputError(f"Lost {self.label}: it stopped giving pictures. Is it plugged in?")
        finally:
            self._device.release()

    def _next_picture(self) -> Array | None:
        for _ in range(_READ_ATTEMPTS):
            arrived, bgr = self._device.read()
            if arrived:
                return bgr
            sleep(_RETRY_SECONDS)
        return None

    def _frame(self, bgr: Array, index: int, time: float) -> Frame:
        return Frame.of(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), self.label, index, time)


def _advice(number: int) -> str:
    """OpenCV never says why it failed. On Linux, the device file does."""
    if _PLATFORM != "linux":
        settings = _PERMISSION_SETTINGS.get(_PLATFORM, "the system's settings")
        return (
            f"Check that it is plugged in, and that this program may use it ({settings}). {_BUSY}"
        )
    device = _DEVICES / f"video{number}"
    if not device.exists():
        others = sorted(path.name.removeprefix("video") for path in _DEVICES.glob("video[0-9]*"))
        if others:
            return f"There is no {device}. Try another number: {', '.join(others)}."
        return "No camera is connected. Plug one in, or give a video file or photos instead."
    if not os.access(device, os.R_OK | os.W_OK):
        return f"You may not use {device}. Run `sudo usermod -aG video $USER` and log in again."
    return f"{_BUSY} If there is none, try another number: a camera often has several."
