"""From a file to its pictures: for the index, here or on another machine, and for a search."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import showtell.core
from showtell.core.errors import InputError
from showtell.core.frame import Frame
from showtell.engines import registry
from showtell.engines.indexer import Indexer
from showtell.models.devices import chosen_device
from showtell.sources.kinds import classify
from showtell.store.index.entries import Contents, IndexedFrame, Placed

_ANY_SIDE = 256
"""With nothing to summarise, a picture is decoded only to learn that it can be."""


def contents_of(indexer: Indexer | None, path: str) -> Contents | str:
    """Or why it cannot be read."""
    from showtell.sources.pictures import read_picture

    side = indexer.longest_side if indexer else _ANY_SIDE
    try:
        if is_video := classify(Path(path)).kind == "video":
            from showtell.sources.glimpses import glimpses

            frames = list(glimpses(path, side))
        else:
            frames = [read_picture(path, longest_side=side)]
    except InputError as error:
        return str(error)
    summaries = {
        IndexedFrame(one.index, one.time, one.size): indexer.summarise(one) if indexer else b""
        for one in frames
    }
    return Contents(is_video, indexer.version if indexer else "", summaries)


@dataclass(frozen=True)
class RemoteReader:
    """`contents_of` as a call that can be sent to another process."""

    engine: str
    model: Path | None

    def __call__(self, path: str) -> Contents | str:
        return contents_of(_indexer(self), path)


@cache
def _indexer(reader: RemoteReader) -> Indexer | None:
    return registry.load_engine(reader.engine, reader.model).indexer


def frame_of(placed: Placed, longest_side: int | None = None) -> Frame:
    """Without a side, just as `find` reads it. Raises `InputError`."""
    from showtell.sources.pictures import LONGEST_SIDE, read_picture

    if not placed.entry.is_video:
        return read_picture(placed.entry.path, longest_side=longest_side or LONGEST_SIDE)
    from showtell.sources.glimpses import frame_at

    return frame_at(placed.entry.path, placed.still.time, longest_side or LONGEST_SIDE)


def program_version(engine: str) -> str:
    """Changes with whatever could change a summary or a verdict, and loads none of it."""
    return f"{engine} {chosen_device()} {_code_digest()}"


@cache
def _code_digest() -> str:
    package, digest = Path(showtell.core.__file__).parents[1], hashlib.sha256()
    for folder in "engines", "models", "sources", "vision", "photos":
        for file in sorted((package / folder).rglob("*")):
            if file.suffix in (".py", ".json", ".npz", ".onnx"):
                digest.update(file.read_bytes())
    return digest.hexdigest()[:16]
