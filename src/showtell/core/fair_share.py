"""Sharing the cores among a process's cameras, so that a busy one starves no other."""

from __future__ import annotations

import heapq
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from time import monotonic
from typing import Any, TypeVar

from showtell.core.closable import Closable
from showtell.core.idle import return_free_memory
from showtell.core.threads import keep_to_one_core, worker_count

Outcome = TypeVar("Outcome")

_LONGEST_DEFERRAL = 5.0
"""Seconds after which work for idle cores goes before newer work, or it might never be done."""
_TRIM_SECONDS = 20.0
"""Between returns of free memory. Each thread's heap would keep its highest mark, which creeps."""


@dataclass(order=True)
class _Turn:
    due: float
    share: Share = field(compare=False)
    work: Callable[[], Any] = field(compare=False)
    future: Future[Any] = field(compare=False)
    can_wait: bool = field(compare=False)


class _Rota:
    """A thread for each core, and the turns that wait for one, the earliest due first."""

    def __init__(self) -> None:
        self.threads = ThreadPoolExecutor(worker_count(), "showtell engine")
        self.shares = self._running = 0
        self._waiting: list[_Turn] = []
        self._trimmed_at = monotonic()

    def add(self, turn: _Turn) -> None:
        with _lock:
            heapq.heappush(self._waiting, turn)
        self.threads.submit(self._take_next)

    def _take_next(self) -> None:
        with _lock:
            turn = heapq.heappop(self._waiting)
            if not turn.future.set_running_or_notify_cancel():
                return
            # Several cores on one search are quicker, but one on each wastes less.
            keep_to_one_core(turn.can_wait or bool(self._running or self._waiting))
            self._running += 1
        began = monotonic()
        try:
            try:
                outcome = turn.work()
            finally:
                with _lock:
                    self._running -= 1
                    turn.share.last_took = monotonic() - began
        except BaseException as error:  # Raised again for whoever asks for the outcome.
            turn.future.set_exception(error)
        else:
            turn.future.set_result(outcome)
        if began - self._trimmed_at > _TRIM_SECONDS:
            self._trimmed_at = monotonic()
            return_free_memory()


_lock = threading.Lock()
_rotas: dict[int, _Rota] = {}
"""By process, since a forked child has none of its parent's threads."""


class Share(Closable):
    """One camera's claim on the cores, for one piece of work at a time.

    While work waits, that of a camera which has just had a long turn waits longest.
    """

    def __init__(self) -> None:
        self.last_took = 0.0
        self._rota: _Rota | None = None
        self._future: Future[Any] | None = None

    def submit(self, work: Callable[[], Outcome], can_wait: bool = False) -> Future[Outcome]:
        """Work that `can_wait` gets a core when no other wants it."""
        with _lock:
            if self._rota is None:
                self._rota = _rotas[os.getpid()] = _rotas.get(os.getpid()) or _Rota()
                self._rota.shares += 1
            due = monotonic() + self.last_took * self._rota.shares + can_wait * _LONGEST_DEFERRAL
        self._future = Future()
        self._rota.add(_Turn(due, self, work, self._future, can_wait))
        return self._future

    def close(self) -> None:
        """Wait for the work in hand. The last share to close ends the threads."""
        if self._future and not self._future.cancel():
            wait([self._future])
        with _lock:
            rota, self._rota = self._rota, None
            if rota is None:
                return
            rota.shares -= 1
            if rota.shares:
                return
            _rotas.pop(os.getpid(), None)
        rota.threads.shutdown()
