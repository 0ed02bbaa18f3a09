"""Letting go of what has not been used for a while."""

import atexit
import ctypes
import platform
import threading
from collections.abc import Callable
from time import monotonic

_expiring = threading.Lock()
# An interpreter that ends would kill the timer's thread inside native code.
atexit.register(_expiring.acquire, timeout=5)


def return_free_memory() -> None:
    """glibc holds on to freed memory that lies below any block in use."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


class IdleTimer:
    """Calls `expire` on a thread of its own, once nothing has touched it for so many seconds."""

    def __init__(self, seconds: float, expire: Callable[[], None]) -> None:
        self._seconds, self._expire = seconds, expire
        self._touched = 0.0
        self._timer: threading.Timer | None = None
        self._lock = threading.Lock()

    def touch(self) -> None:
        with self._lock:
            self._touched = monotonic()
            if self._timer is None:
                self._wait(self._seconds)

    def _wait(self, seconds: float) -> None:
        self._timer = threading.Timer(seconds, self._check)
        self._timer.daemon = True
        self._timer.start()

    def _check(self) -> None:
        with self._lock:
            if (left := self._touched + self._seconds - monotonic()) > 0:
                return self._wait(left)
            self._timer = None
        with _expiring:
            self._expire()
