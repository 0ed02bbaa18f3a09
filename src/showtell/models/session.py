"""An ONNX graph, running on the chosen device."""

from __future__ import annotations

import ctypes
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout, suppress
from functools import partial
from typing import Any
from weakref import WeakSet

import numpy as np
from threadpoolctl import threadpool_limits

from showtell.core.arrays import Array, Arrays
from showtell.core.errors import ModelError
from showtell.core.idle import IdleTimer, return_free_memory
from showtell.core.threads import has_one_core, loaded_once, thread_limit
from showtell.models.devices import DEVICES

IDLE_SECONDS = 60.0
"""After which a network that only lessons need is unloaded. Loading it again takes a second."""

_loaded: WeakSet[Any] = WeakSet()
_turn = threading.Lock()
"""For all sessions at once, since DirectML stalls if two run together."""


def _never_free_inherited() -> None:
    """Freeing a session waits for its threads, and a forked child has none of them. It does run."""
    for session in _loaded:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(session))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_never_free_inherited)


@loaded_once
def _runtime() -> Any:
    # Official builds report usage over the network unless told not to before they load.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    # An arena keeps what it has taken. With one for all, the networks use the same memory.
    arena = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR
    memory = onnxruntime.OrtMemoryInfo("Cpu", arena, 0, onnxruntime.OrtMemType.DEFAULT)
    with suppress(RuntimeError):  # The program that we are part of has registered one already.
        onnxruntime.create_and_register_allocator(memory, None)
    return onnxruntime


def _load(graph: Callable[[], Array], device: str, threads: int) -> Any:
    runtime, (provider, build, provider_options) = _runtime(), DEVICES[device]
    if provider not in runtime.get_available_providers():
        raise ModelError(
            f'The device "{device}" cannot be used: this ONNX Runtime has no {provider}. '
            f"Install {build} in its place, or use the CPU."
        )
    options = runtime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = threads
    # A pattern takes a block of its own for each shape of input, and DirectML allows none.
    options.enable_mem_pattern = False
    options.add_session_config_entry("session.use_env_allocators", "1")
    # Idle workers would otherwise spin on the cores that NumPy and OpenCV need next.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    if device == "cuda":
        with redirect_stdout(sys.stderr):  # What it prints would spoil `--json`.
            runtime.preload_dlls()  # CUDA from pip lies where the system does not look.
    return_free_memory()  # Loading takes room for several copies of the graph.
    session = runtime.InferenceSession(
        graph().tobytes(), options, [(provider, dict(provider_options))], enable_fallback=False
    )
    if provider not in session.get_providers():  # It falls back unasked.
        raise ModelError(f'The device "{device}" did not start. Check its driver, or use the CPU.')
    session._model_bytes = None  # It would hold them for good, only to change its provider.
    return_free_memory()
    _loaded.add(session)
    return session


def _shrink_arena() -> None:
    """It gives back its unused blocks only at the end of a run, so one of no weight is made."""
    from onnxruntime.datasets import get_example

    graph = np.fromfile(get_example("mul_1.onnx"), np.uint8)
    options = _runtime().RunOptions()
    options.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
    _load(lambda: graph, "cpu", 1).run(None, {"X": np.zeros((3, 2), np.float32)}, options)
    return_free_memory()


class Session:
    """Threads may share it. One of `overlapped`'s runs it on its own core, any other on all.

    Args:
        graph: reads the model's bytes, which are not held in between.
        is_large: a run needs much memory, so runs take turns, each on all cores.
        is_occasional: it is unloaded after `IDLE_SECONDS` without a run, until the next.
    """

    def __init__(
        self,
        graph: Callable[[], Array],
        device: str,
        *,
        is_large: bool = False,
        is_occasional: bool = False,
    ) -> None:
        self._load = partial(_load, graph, device)
        self._session = loaded_once(self._load)
        self._idle = IdleTimer(IDLE_SECONDS, self._unload) if is_occasional else None
        self._device, self._threads = device, thread_limit()
        self._takes_turns = is_large or device != "cpu"
        with self._explained():
            self._outputs = [output.name for output in self._for_this_thread().get_outputs()]
        # Our products are small, and between them BLAS's threads would spin beside the network.
        threadpool_limits(1, "blas")

    def run(self, **inputs: Array) -> Arrays:
        with _turn if self._takes_turns else nullcontext(), self._explained():
            outputs = self._for_this_thread().run(None, inputs)
        return dict(zip(self._outputs, outputs, strict=True))

    def _unload(self) -> None:
        self._session = loaded_once(self._load)  # A run that is under way keeps its own.
        _shrink_arena()

    def _for_this_thread(self) -> Any:
        if self._idle:
            self._idle.touch()
        return self._session(1 if has_one_core() and not self._takes_turns else self._threads)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # ONNX Runtime's errors have no common base.
            if self._device == "cpu" or isinstance(error, ModelError):
                raise
            raise ModelError(
                f'The device "{self._device}" failed. Check its driver, or use the CPU. {error}'
            ) from error
