"""The DINOv2-small weights, from a named folder or once from the hub, and their cached graph."""

from __future__ import annotations

import contextlib
import hashlib
import logging
import tempfile
from pathlib import Path

import numpy as np
import platformdirs

from showtell.core.arrays import Array
from showtell.core.errors import ModelError

REPOSITORY = "facebook/dinov2-small"
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
FILE_NAME = "model.safetensors"
SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"

HOW_TO_GET = (
    f"Download https://huggingface.co/{REPOSITORY}/resolve/{REVISION}/{FILE_NAME} (88 MB) "
    "on any machine, put it in a folder, and name that folder with --model or SHOWTELL_MODEL."
)

log = logging.getLogger(__name__)


def weights_in(folder: Path) -> Path:
    """The weights file in a user's folder. The file itself may be named instead."""
    path = folder if folder.is_file() else folder / FILE_NAME
    if not path.is_file():
        raise ModelError(f"There is no {FILE_NAME} in {folder}. {HOW_TO_GET}")
    return path


def is_intact(path: Path) -> bool:
    """Whether these are the very weights that the shipped probe and statistics were fitted on."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == SHA256


def weights_from_hub() -> Path:
    """The hub cache's copy, downloaded (with a progress bar) only if absent or damaged."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(REPOSITORY, FILE_NAME, revision=REVISION)
    if isinstance(cached, str) and is_intact(Path(cached)):
        return Path(cached)
    log.info("Fetching the DINOv2-small model (88 MB). This happens once.")
    try:
        return Path(
            hf_hub_download(
                REPOSITORY,
                FILE_NAME,
                revision=REVISION,
                force_download=isinstance(cached, str),
                token=False,
            )
        )
    except Exception as error:  # the hub's client raises its HTTP library's errors as well
        raise ModelError(
            f"Could not fetch the DINOv2-small model ({type(error).__name__}). "
            f"Connect to the internet and try again, or do it by hand: {HOW_TO_GET}"
        ) from error


def network_version(int8: bool) -> str:
    """Changes with the weights and with the graph."""
    return f"dinov2-small-{REVISION[:8]}-{'int8' if int8 else 'float32'}-1"


def converted_network(folder: Path | None, int8: bool = True) -> tuple[bytes, Array]:
    """The ONNX graph, and the (37, 37, 384) table of position embeddings."""
    named = weights_in(folder) if folder else None
    cache = platformdirs.user_cache_path("showtell") / f"{network_version(int8)}.npz"
    # The archive's checksums catch a damaged cache, which is then built again. zipfile and NumPy
    # have many ways to refuse it.
    with contextlib.suppress(Exception), cache.open("rb") as file, np.load(file) as saved:
        if not saved.zip.testzip():  # NumPy may stop reading before a checksum is compared.
            return saved["graph"].tobytes(), saved["positions"]
    graph, positions = _convert(named or weights_from_hub(), int8)
    with contextlib.suppress(OSError):  # a read-only home only costs converting at each start
        _keep(cache, graph, positions)
    return graph, positions


def _convert(path: Path, int8: bool) -> tuple[bytes, Array]:
    from safetensors.numpy import load_file

    from showtell.models.graph import build_graph

    if not is_intact(path):
        raise ModelError(f"{path} is damaged, or is another model. {HOW_TO_GET}")
    tensors = load_file(path)
    positions = tensors["embeddings.position_embeddings"][0, 1:]
    side = round(len(positions) ** 0.5)
    return build_graph(tensors, int8).SerializeToString(), positions.reshape(side, side, -1)


def _keep(cache: Path, graph: bytes, positions: Array) -> None:
    cache.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache.parent) as scratch:
        draft = Path(scratch) / cache.name
        np.savez(draft, graph=np.frombuffer(graph, np.uint8), positions=positions)
        draft.replace(cache)
