"""A closed terminal and a service manager's "stop" end the program just as Ctrl-C does."""

import math
import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from types import FrameType

_ECHO_SECONDS = 2.0
"""The shell repeats a hangup, and `timeout` signals twice. That must not cut the tidying short."""

told_to_end = threading.Event()
"""Set by those signals. Ctrl-C may end only the source in hand, but they leave nobody to go on."""


def end_as_on_ctrl_c() -> None:
    terminals = [descriptor for descriptor in (1, 2) if os.isatty(descriptor)]
    last = -math.inf

    def end(_: int, frame: FrameType | None) -> None:
        nonlocal last
        for descriptor in terminals:
            if not os.isatty(descriptor):  # It has been closed, and writing to it would fail.
                os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
        if monotonic() - last > _ECHO_SECONDS:
            last = monotonic()
            told_to_end.set()
            # A script's background job ignores Ctrl-C, and then has no handler for it.
            handler = signal.getsignal(signal.SIGINT)
            (handler if callable(handler) else signal.default_int_handler)(signal.SIGINT, frame)

    for number in signal.Signals:
        # Under `nohup`, a hangup stays ignored.
        if number.name in ("SIGHUP", "SIGTERM") and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, end)


@contextmanager
def deferred_ctrl_c() -> Iterator[Callable[[], bool]]:
    """Says whether Ctrl-C was pressed. A second press interrupts as usual."""
    pressed = threading.Event()

    def note(*_: object) -> None:
        if pressed.is_set():
            raise KeyboardInterrupt
        pressed.set()

    before = signal.signal(signal.SIGINT, note)
    try:
        yield pressed.is_set
    finally:
        signal.signal(signal.SIGINT, before)
