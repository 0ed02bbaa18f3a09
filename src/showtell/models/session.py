"""An ONNX graph, running on the chosen device."""

from __future__ import annotations

import ctypes
import os
from typing import Any
from weakref import WeakSet

from threadpoolctl import threadpool_limits

from showtell.core.arrays import Array, Arrays
from showtell.core.errors import ModelError
from showtell.core.threads import has_one_core, loaded_once, thread_limit
from showtell.models.devices import DEVICES

_loaded: WeakSet[Any] = WeakSet()


def _never_free_inherited() -> None:
    """Freeing a session waits for its threads, and a forked child has none of them. It does run."""
    for session in _loaded:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(session))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_never_free_inherited)


class Session:
    """Threads may share it. One of `overlapped`'s runs it on its own core, any other on all."""

    def __init__(self, graph: Array, device: str) -> None:
        # Official builds report usage over the network unless told not to before they load.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        provider, build = DEVICES[device]
        if provider not in onnxruntime.get_available_providers():
            raise ModelError(
                f'The device "{device}" cannot be used: this ONNX Runtime has no {provider}. '
                f"Install {build} in its place, or use the CPU."
            )

        @loaded_once
        def session(threads: int) -> Any:
            options = onnxruntime.SessionOptions()
            options.log_severity_level = 3
            options.intra_op_num_threads = threads
            # Idle workers would otherwise spin on the cores that NumPy and OpenCV need next.
            options.add_session_config_entry("session.force_spinning_stop", "1")
            _loaded.add(
                loaded := onnxruntime.InferenceSession(graph.tobytes(), options, [provider])
            )
            return loaded

        self._session, self._threads = session, thread_limit()
        first = self._for_this_thread()
        if provider not in first.get_providers():  # It falls back unasked.
            raise ModelError(
                f'The device "{device}" did not start. Check its driver, or use the CPU.'
            )
        self._outputs = [output.name for output in first.get_outputs()]
        # Our products are small, and between them BLAS's threads would spin beside the network.
        threadpool_limits(1, "blas")

    def run(self, **inputs: Array) -> Arrays:
        outputs = self._for_this_thread().run(None, inputs)
        return dict(zip(self._outputs, outputs, strict=True))

    def _for_this_thread(self) -> Any:
        return self._session(1 if has_one_core() else self._threads)
