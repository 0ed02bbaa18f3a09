"""Running DINOv2-small: a picture in, one feature per 14x14 patch out."""

from __future__ import annotations

import functools
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from showtell.core.arrays import Array, Pixels
from showtell.core.errors import ModelError
from showtell.core.threads import has_one_core, thread_limit
from showtell.models.devices import DEVICES, chosen_device
from showtell.models.weights import converted_network, network_version

PATCH = 14
FEATURES = 384
FRAME_PATCHES = 768  # fewer lose small things in a crowded scene
FINEST_PATCH = 10  # pixels: enlarging a small picture further shows nothing new
FEWEST_PATCHES = 64


@dataclass(frozen=True, eq=False)
class Tokens:
    """What the network sees in one picture. Every feature has length 1.

    Attributes:
        summary: (384,) float32, the class token.
        patches: (rows, columns, 384) float32.
    """

    summary: Array
    patches: Array


def grid_for(width: float, height: float, patches: int) -> tuple[int, int]:
    """Rows and columns of nearly square patches that cover a picture with about that many.

    Example:
        >>> grid_for(640, 480, 768)
        (24, 32)
    """
    rows = min(max(round((patches * height / width) ** 0.5), 1), patches)
    return rows, max(round(patches / rows), 1)


class Backbone:
    """The network, ready to run. Threads may share it."""

    def __init__(self, folder: Path | None, device: str, int8: bool) -> None:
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
        graph, positions = converted_network(folder, int8)
        self.version = network_version(int8)

        @functools.cache
        def session(threads: int) -> Any:
            options = onnxruntime.SessionOptions()
            options.log_severity_level = 3
            options.intra_op_num_threads = threads
            # Idle workers would otherwise spin on the cores that NumPy and OpenCV need next.
            options.add_session_config_entry("session.force_spinning_stop", "1")
            return onnxruntime.InferenceSession(graph, options, [provider])

        self._session, self._threads = session, thread_limit()
        if provider not in session(self._threads).get_providers():  # It falls back unasked.
            raise ModelError(
                f'The device "{device}" did not start. Check its driver, or use the CPU.'
            )
        # Our products are small, and between them BLAS's threads would spin beside the network.
        threadpool_limits(1, "blas")
        # OpenCV resizes a limited number of channels at once.
        self._position_table = [part.copy() for part in np.split(positions, 3, axis=2)]
        self._positions = functools.lru_cache(maxsize=32)(self._resized_positions)

    def features(self, pixels: Pixels, rows: int, columns: int) -> Tokens:
        """Stretch the picture over a grid of patches and describe each.

        Pictures are never batched: int8 scales are taken over a whole run, so a picture's features
        would depend on its companions.
        """
        size = columns * PATCH, rows * PATCH
        method = cv2.INTER_AREA if size[0] < pixels.shape[1] else cv2.INTER_CUBIC
        squares = cv2.resize(pixels, size, interpolation=method)
        squares = squares.reshape(rows, PATCH, columns, PATCH * 3).transpose(0, 2, 1, 3)
        inputs = {
            "patches": squares.reshape(1, rows * columns, -1),
            "positions": self._positions(rows, columns),
        }
        tokens = self._session(1 if has_one_core() else self._threads).run(None, inputs)[0][0]
        tokens /= np.linalg.norm(tokens, axis=1, keepdims=True)
        return Tokens(tokens[0], tokens[1:].reshape(rows, columns, FEATURES))

    def frame_features(self, pixels: Pixels, most: int = FRAME_PATCHES) -> Array:
        """(rows, columns, 384) features of a whole picture."""
        height, width = pixels.shape[:2]
        count = min(most, max(FEWEST_PATCHES, width * height // FINEST_PATCH**2))
        return self.features(pixels, *grid_for(width, height, count)).patches

    def _resized_positions(self, rows: int, columns: int) -> Array:
        resized = [
            cv2.resize(part, (columns, rows), interpolation=cv2.INTER_CUBIC)
            for part in self._position_table
        ]
        return np.concatenate(resized, axis=2).reshape(1, rows * columns, FEATURES)


def load_backbone(folder: Path | None = None) -> Backbone:
    """The network from that folder, else from SHOWTELL_MODEL, else from the hub (once)."""
    named = folder or os.environ.get("SHOWTELL_MODEL")
    return _load(Path(named).expanduser() if named else None, chosen_device())


@functools.lru_cache(maxsize=1)
def _load(folder: Path | None, device: str) -> Backbone:
    # Other providers have no kernel for our int8 products, and would hand them to the CPU.
    return Backbone(folder, device, int8=device == "cpu")
