"""How many threads each library may compute on, and working on several things, a core each."""

from __future__ import annotations

import functools
import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from typing import ParamSpec, TypeVar

from showtell.core.errors import InputError

# What OpenMP, PyTorch and the BLAS libraries read when they load. The first is ours too.
_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)


def limit_threads(count: int) -> None:
    """Keep the network, OpenCV, BLAS and video coding to that many threads, in this process.

    Call it before the first lesson or search: a network that is loaded keeps its threads.
    """
    if count < 1:
        raise InputError(f"The number of threads must be 1 or more, not {count}.")
    count = min(count, os.cpu_count() or count)
    os.environ.update(dict.fromkeys(_VARIABLES, str(count)))
    import cv2
    from threadpoolctl import threadpool_limits

    cv2.setNumThreads(thread_limit())
    threadpool_limits(thread_limit())


def usable_cores() -> int:
    """Those that the process's CPU affinity and its container's quota leave it."""
    import cv2

    return cv2.getNumberOfCPUs()


def thread_limit() -> int:
    """0 for none, which is also how FFmpeg and ONNX Runtime are told to choose for themselves."""
    text = os.environ.get(_VARIABLES[0], "")
    asked, cores = int(text) if text.isdecimal() else 0, usable_cores()
    # Left to itself, ONNX Runtime counts the whole machine's cores.
    return min(asked or cores, cores) if cores < (os.cpu_count() or 1) else asked


Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
Arguments = ParamSpec("Arguments")

MOST_WORKERS = 8  # each holds a picture and the network's scratch space
_this_thread = threading.local()


def worker_count() -> int:
    return min(thread_limit() or usable_cores(), MOST_WORKERS)


def worker_pool() -> ThreadPoolExecutor:
    """Threads that keep to a core each."""
    return ThreadPoolExecutor(worker_count(), "showtell worker", keep_to_one_core)


def overlapped(
    work: Callable[[Item], Outcome], items: Iterable[Item]
) -> Generator[Outcome, None, None]:
    """As `map`. Items are drawn on the caller's thread, and only a few ahead of the results."""
    workers = worker_count()
    if workers == 1 or has_one_core() or (isinstance(items, Sized) and len(items) == 1):
        yield from map(work, items)
        return
    pool = worker_pool()
    pending: deque[Future[Outcome]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def keep_to_one_core(keeps: bool = True) -> None:
    """Say whether the other cores are taken, for all that this thread does from now on."""
    _this_thread.has_one_core = keeps


def has_one_core() -> bool:
    return getattr(_this_thread, "has_one_core", False)


def loaded_once(
    load: Callable[Arguments, Outcome], most: int | None = None
) -> Callable[Arguments, Outcome]:
    """As `lru_cache`, which lets workers that start together each load a copy."""
    cached: Callable[..., Outcome] = functools.lru_cache(most)(load)
    lock = threading.Lock()

    def once(*arguments: Arguments.args, **options: Arguments.kwargs) -> Outcome:
        with lock:
            return cached(*arguments, **options)

    return once
