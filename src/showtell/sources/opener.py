"""Opening any source. Each reader is imported when it is needed, with its heavy libraries."""

from __future__ import annotations

import os
from collections.abc import Generator, Iterable
from pathlib import Path
from typing import cast

from showtell.core.errors import InputError
from showtell.core.frame import Frame, Unreadable
from showtell.core.job import SILENT, Cancel, Job
from showtell.sources.files import PICTURE_SUFFIXES, bag_files, pictures_in, require_file
from showtell.sources.kinds import (
    Bag,
    Classified,
    PictureLike,
    SourceLike,
    classify,
)
from showtell.sources.source import Source


def open_source(source: SourceLike | Classified, job: Job = SILENT) -> Source:
    """Open a picture, folder, video, bag, camera, stream or iterable of pictures.

    Args:
        job: hears of slow openings, and can cancel a live source that is waiting for a frame.

    Raises:
        InputError: it cannot be opened. Iterating raises this too, as when a camera is unplugged.
    """
    one = classify(source)
    if isinstance(one.source, Bag) and not bag_files(one.source):
        raise InputError(
            f"{one.label} is not a ROS bag, so it has no topics. "
            "A bag is a .bag, .mcap or .db3 file, or a folder with a metadata.yaml."
        )
    if one.kind == "camera":
        from showtell.sources.camera import Camera

        return Camera(cast(int, one.source), job)
    if one.kind == "stream":
        from showtell.sources.stream import open_address

        return open_address(str(one.source), job)
    if one.kind == "video":
        file = one.source
        return _open_video(file if isinstance(file, Bag) else Bag(cast(Path, file)))

    from showtell.sources.stills import OnePicture, Pictures

    if one.kind == "picture":
        return OnePicture(cast(PictureLike, one.source), one.label)
    if folder := one.path:
        return Pictures(pictures_in(folder), one.kind, one.label)
    return Pictures(one.paths or cast(Iterable[PictureLike], one.source), one.kind, one.label)


def read_frames(
    source: SourceLike, *, cancel: Cancel | None = None
) -> Generator[Frame, None, None]:
    """Any source's frames, unsearched. A camera or stream gives its newest each time.

    Raises:
        InputError: the source, or one of its files, cannot be read.
    """
    with open_source(source, Job(cancel=cancel)) as frames:
        for frame in frames:
            if isinstance(frame, Unreadable):
                raise InputError(frame.error)
            yield frame


def _open_video(file: Bag) -> Source:
    path = os.fspath(file)
    if parts := bag_files(path):
        require_file(parts[-1])
        from showtell.sources.bag import BagFile

        return BagFile(file)
    require_file(path)
    if Path(path).suffix.lower() in PICTURE_SUFFIXES:
        from showtell.sources.animation import Animation

        return Animation(path)
    from showtell.sources.video import VideoFile

    return VideoFile(path)
