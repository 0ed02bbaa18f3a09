"""Pretrained weights, from a named folder or once from the hub, and their cached ONNX graphs."""

from __future__ import annotations

import contextlib
import hashlib
import logging
import os
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path

import numpy as np
import platformdirs
from numpy.lib.npyio import NpzFile

from showtell.core.arrays import Array, Arrays
from showtell.core.errors import ModelError

log = logging.getLogger(__name__)

FILE_NAME = "model.safetensors"


@dataclass(frozen=True)
class Checkpoint:
    """One pinned file of the hub.

    Attributes:
        local_name: what it is called in a user's folder.
        converter: the module whose ``convert(weights, int8)`` builds its graphs.
        adapter: a file of further arrays for the converter, which ships with showtell.
    """

    title: str
    repository: str
    revision: str
    sha256: str
    megabytes: int
    local_name: str
    converter: str
    adapter: Path | None = None

    def version(self, int8: bool) -> str:
        """Changes with the weights and with the graph."""
        sources = (Path(__file__).with_name(f"{name}.py") for name in ("graph", self.converter))
        code = hashlib.sha256("".join(file.read_text("utf-8") for file in sources).encode())
        precision = "int8" if int8 else "float32"
        if self.adapter:
            code.update(self.adapter.read_bytes())
            precision += "+adapter"
        return f"{self.converter}-{precision}-{self.revision[:8]}{code.hexdigest()[:8]}"

    @property
    def how_to_get(self) -> str:
        address = f"https://huggingface.co/{self.repository}/resolve/{self.revision}/{FILE_NAME}"
        return (
            f"Download {address} "
            f"({self.megabytes} MB) on any machine, put it in a folder as {self.local_name}, "
            "and name that folder with --model or SHOWTELL_MODEL."
        )


DINOV2 = Checkpoint(
    "DINOv2-small",
    "facebook/dinov2-small",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    88,
    FILE_NAME,
    "dinov2_graph",
)
ADAPTED = replace(DINOV2, adapter=Path(__file__).with_name("adapter.npz"))
SAM = Checkpoint(
    "SAM 2.1-tiny",
    "facebook/sam2.1-hiera-tiny",
    "de431c4043854a71d8101e17995dfe596bf101a5",
    "48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7",
    156,
    "sam.safetensors",
    "sam_graph",
)


def model_folder(folder: Path | None) -> Path | None:
    """That one, else SHOWTELL_MODEL's; None for the hub."""
    named = folder or os.environ.get("SHOWTELL_MODEL")
    return Path(named).expanduser() if named else None


def converted(checkpoint: Checkpoint, folder: Path | None, int8: bool) -> Mapping[str, Array]:
    """What its converter makes, kept in the user's cache folder so that it is built once.

    Each array is read from there when it is asked for, so that no graph need stay in RAM.
    """
    named = _weights_in(checkpoint, folder) if folder else None
    cache = platformdirs.user_cache_path("showtell") / f"{checkpoint.version(int8)}.npz"
    if saved := _opened(cache):
        return saved
    arrays = _convert(checkpoint, named or weights_from_hub(checkpoint), int8)
    with contextlib.suppress(OSError):  # a read-only home only costs converting at each start
        _keep(cache, arrays)
    return _opened(cache) or arrays


def _opened(cache: Path) -> Mapping[str, Array] | None:
    """None if it is missing or damaged. It stays open, so a newer version may replace it."""
    # zipfile and NumPy have many ways to refuse a file.
    with contextlib.suppress(Exception), contextlib.ExitStack() as unless_sound:
        saved = NpzFile(unless_sound.enter_context(cache.open("rb")), own_fid=True)
        # NumPy may stop reading before a checksum is compared, and the listing has none.
        if saved.zip and not saved.zip.testzip() and {*saved["names"], "names"} == set(saved):
            unless_sound.pop_all()
            return saved
    return None


def weights_from_hub(checkpoint: Checkpoint) -> Path:
    """The hub cache's copy, downloaded (with a progress bar) only if absent or damaged."""
    from showtell.models import hub

    place, title = (checkpoint.repository, checkpoint.revision, FILE_NAME), checkpoint.title
    if (cached := hub.cached(*place)) and _is_intact(checkpoint, cached):
        return cached
    log.info("Fetching the %s model (%d MB). This happens once.", title, checkpoint.megabytes)
    return hub.fetch(*place, title=title, by_hand=checkpoint.how_to_get, again=bool(cached))


def _weights_in(checkpoint: Checkpoint, folder: Path) -> Path | None:
    """The backbone's file may be named in place of its folder, and is all that a search needs."""
    if folder.is_file() and checkpoint.local_name == FILE_NAME:
        return folder
    path = (folder.parent if folder.is_file() else folder) / checkpoint.local_name
    if not path.is_file() and checkpoint.local_name == FILE_NAME:
        raise ModelError(f"There is no {path.name} in {path.parent}. {checkpoint.how_to_get}")
    return path if path.is_file() else None


def _is_intact(checkpoint: Checkpoint, path: Path) -> bool:
    """Whether these are the very weights that all that ships was fitted on and tested with."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == checkpoint.sha256


def _convert(checkpoint: Checkpoint, path: Path, int8: bool) -> Arrays:
    from safetensors.numpy import load_file

    if not _is_intact(checkpoint, path):
        raise ModelError(f"{path} is damaged, or is another model. {checkpoint.how_to_get}")
    converter = import_module(f"{__package__}.{checkpoint.converter}")
    weights = load_file(path)
    if checkpoint.adapter:
        with np.load(checkpoint.adapter) as adapter:
            weights |= adapter
    return dict(converter.convert(weights, int8))


def _keep(cache: Path, arrays: Arrays) -> None:
    """In place of any earlier version's."""
    cache.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache.parent) as scratch:
        draft = Path(scratch) / cache.name
        np.savez(draft, allow_pickle=False, names=list(arrays), **arrays)
        for old in cache.parent.glob(f"{cache.name.rpartition('-')[0]}-*.npz"):
            old.unlink(missing_ok=True)
        draft.replace(cache)
