"""Sources made of separate pictures: one, a folder of them, or any iterable."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from showtell.core.errors import InputError
from showtell.core.frame import Frame, Unreadable
from showtell.sources.kinds import Kind, PictureLike, is_repeatable, source_label
from showtell.sources.pictures import read_picture
from showtell.sources.source import ASSUMED_RATE, Source
from showtell.vision.thumbnail import Thumbnail

_PAIRS_COMPARED = 5
"""Neighbours in a list: enough for a majority to overrule one cut or one flash."""


def is_clip(pictures: Sequence[PictureLike]) -> bool:
    """Whether pictures in memory were filmed one after another.

    They were if they carry times, or if all have one size and most follow on from the one before.
    """
    if any(isinstance(one, str | os.PathLike) for one in pictures):
        return False
    if _are_timed(pictures):
        return True
    if len({_size_of(one) for one in pictures}) > 1:
        return False
    count = min(_PAIRS_COMPARED, len(pictures) - 1)
    cuts = 0
    for place in (step * (len(pictures) - 1) // count for step in range(count)):
        before, after = (Thumbnail(read_picture(pictures[place + step])) for step in (0, 1))
        cuts += after.is_cut_from(before)
    return 2 * cuts <= count


def _are_timed(pictures: Sequence[PictureLike]) -> bool:
    return all(isinstance(one, Frame) and one.time for one in pictures[1:])


def _size_of(picture: object) -> object:
    return getattr(picture, "shape", ())[1::-1] or getattr(picture, "size", None)


class OnePicture(Source):
    is_clip = False

    def __init__(self, picture: PictureLike, label: str) -> None:
        self.kind, self.label, self.count = "picture", label, 1
        frame = read_picture(picture)  # Replacing any of it would decode a large photo in full.
        self._frame = frame if frame.source == label else replace(frame, source=label)

    def __iter__(self) -> Iterator[Frame]:
        yield self._frame


class Pictures(Source):
    """Files, each standing alone under its own path, or pictures in memory, numbered as a clip."""

    def __init__(self, pictures: Iterable[PictureLike], kind: Kind, label: str) -> None:
        self.kind, self.label = kind, label
        self.count = len(pictures) if is_repeatable(pictures) else None
        self._pictures = pictures
        self.is_clip = kind != "folder"
        if self.is_clip and isinstance(pictures, list | tuple):
            self.is_clip, self.is_timed = is_clip(pictures), _are_timed(pictures)

    def __iter__(self) -> Iterator[Frame | Unreadable]:
        index, time = -1, -1 / ASSUMED_RATE
        for picture in self._pictures:
            if isinstance(picture, str | os.PathLike):
                try:
                    yield read_picture(picture)
                except InputError as error:
                    yield Unreadable(source_label(picture), str(error))
                continue
            frame = read_picture(picture)
            # A frame keeps its own number and time as long as they move forward.
            index = max(frame.index, index + 1)
            time = frame.time if frame.time > time else time + 1 / ASSUMED_RATE
            yield replace(frame, source=frame.source or self.label, index=index, time=time)
