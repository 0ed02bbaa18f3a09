"""Bringing a library's sidecars up to date: which file gets which, and what is taken back."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from showtell.core.errors import InputError
from showtell.core.frame import Unreadable
from showtell.core.job import Job
from showtell.photos.outcomes import Photo, Tagged
from showtell.photos.xmp.embedded import as_xml_text, embedded_in
from showtell.photos.xmp.packet import Packet, PacketError
from showtell.photos.xmp.sidecar import has_our_tags, retag
from showtell.photos.xmp.tags import Spot, Tag
from showtell.sources.files import (
    PICTURE_SUFFIXES,
    RAW_SUFFIXES,
    VIDEO_SUFFIXES,
    is_shown,
    require_file,
)
from showtell.sources.pictures import SIDEWAYS

_MEDIA = PICTURE_SUFFIXES | RAW_SUFFIXES | VIDEO_SUFFIXES


class Neighbours:
    """Which of a folder's sidecars go with which of its files.

    digiKam reads ``a.jpg.xmp``. Immich does too, or failing that ``a.xmp``. Lightroom reads only
    ``a.xmp``, for a RAW file. So that one is a RAW file's, or else that of the only file so named.
    """

    def __init__(self, folder: Path) -> None:
        self._media: dict[str, list[Path]] = defaultdict(list)
        self._sidecars: dict[str, list[Path]] = defaultdict(list)
        with suppress(OSError):
            for path in sorted(one for one in folder.iterdir() if is_shown(one.name)):
                if (suffix := path.suffix.lower()) == ".xmp":
                    self._sidecars[path.stem].append(path)
                elif suffix in _MEDIA:
                    self._media[path.stem].append(path)

    def sidecars(self) -> Iterator[Path]:
        return (path for same in self._sidecars.values() for path in same)

    def raw_twins(self, file: Path) -> list[Path]:
        return [one for one in self._media[file.stem] if _is_raw(one)]

    def sidecars_of(self, file: Path) -> list[Path]:
        """Those that it has, or else the one that it is to get."""
        named = [*self._sidecars.get(file.name, ()), *self._sidecars.get(file.stem, ())]
        own = [one for one in named if _is_raw(file) or self.owner_of(one) == file]
        return own or [file.with_suffix(".xmp") if _is_raw(file) else Path(f"{file}.xmp")]

    def owner_of(self, sidecar: Path) -> Path | None:
        if (file := sidecar.with_suffix("")) in self._media[file.stem]:
            return file
        same = self._media[sidecar.stem]
        return same[0] if len(same) == 1 else next(filter(_is_raw, same), None)

    def hidden_by(self, sidecar: Path) -> list[Packet]:
        """What programs would read of its file without it, the weightiest first."""
        if not (file := self.owner_of(sidecar)):
            return []
        packets = []
        for other in self._sidecars.get(file.stem, ()) if sidecar.stem == file.name else ():
            with suppress(InputError, OSError, PacketError):
                require_file(other)
                packets.append(Packet(other.read_bytes()))
        return [*packets, embedded_in(file).packet]


@dataclass(frozen=True)
class Tagger:
    """One memory's say. Any other's tags are left as they are.

    Attributes:
        names: of all its objects, by id. A tag of any other has been forgotten.
    """

    memory: str
    names: Mapping[int, str]

    def update(
        self, number: int | None, photos: Sequence[Photo], folders: Collection[str], job: Job
    ) -> Tagged:
        """Tag those photos with that object, and no others in the folders."""
        neighbours = cache(Neighbours)
        wanted: dict[Path, Tag | None] = {}
        for photo in job.steps("Reading tags", photos):
            if number is not None and os.path.isfile(file := Path(photo.source)):  # noqa: PTH113
                wanted |= self._tags_for(number, photo, neighbours(file.parent))
        for folder in job.steps("Reading sidecars", list(_inner_folders(folders))):
            for path in neighbours(folder).sidecars():
                if path not in wanted and has_our_tags(path):
                    wanted[path] = None
        changed, skipped = [], []
        for path in job.steps("Tagging", sorted(wanted)):
            near, change = neighbours(path.parent), partial(self._changed, number, wanted[path])
            try:
                if retag(path, change, partial(near.hidden_by, path), near.owner_of(path)):
                    changed.append(str(path))
            except (OSError, PacketError) as error:
                why = error.strerror if isinstance(error, OSError) else f"it is damaged ({error})"
                message = f"Could not write {path}: {why}. It was left as it is."
                skipped.append(Unreadable(str(path), message))
        return Tagged(changed, skipped)

    def _tags_for(self, number: int, photo: Photo, near: Neighbours) -> dict[Path, Tag]:
        """A box is of one frame of a video, and a RAW file may be cropped otherwise."""
        file = Path(photo.source)
        tag = Tag(self.memory, str(number), as_xml_text(self.names[number]))
        if photo.is_video:
            return dict.fromkeys(near.sidecars_of(file), tag)
        tags = {path: tag for raw in near.raw_twins(file) for path in near.sidecars_of(raw)}
        orientation, (width, height) = embedded_in(file).orientation, photo.size
        spots = sorted(Spot.of(one.box, photo.size, orientation) for one in photo.detections)
        size = (height, width) if orientation in SIDEWAYS else (width, height)
        boxed = tag._replace(spots=tuple(spots), size=size)
        return tags | dict.fromkeys(near.sidecars_of(file), boxed)

    def _changed(self, number: int | None, new: Tag | None, tags: list[Tag]) -> list[Tag]:
        others = {str(one): as_xml_text(name) for one, name in self.names.items() if one != number}
        kept = [
            tag._replace(name=others[tag.number]) if tag.memory == self.memory else tag
            for tag in tags
            if tag.memory != self.memory or tag.number in others
        ]
        return [*kept, new] if new else kept


def _is_raw(file: Path) -> bool:
    return file.suffix.lower() in RAW_SUFFIXES


def _inner_folders(folders: Collection[str]) -> Iterator[Path]:
    """Links are followed, as they are by the index."""
    visited = set()
    for folder in folders:
        for parent, inner, _ in os.walk(folder, followlinks=True):
            is_new = (real := os.path.realpath(parent)) not in visited
            visited.add(real)
            inner[:] = sorted(filter(is_shown, inner)) if is_new else []
            if is_new:
                yield Path(parent)
