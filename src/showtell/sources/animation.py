"""Animated GIF, WebP and PNG, read as video."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from dataclasses import replace

from PIL import ImageSequence

from showtell.core.errors import InputError
from showtell.core.frame import Frame
from showtell.sources.limits import check_frame_size
from showtell.sources.picture_files import open_picture
from showtell.sources.pictures import frame_of_image
from showtell.sources.source import Source

log = logging.getLogger(__name__)

_UNSTATED_DELAY_MS = 100
"""What browsers show a frame for when its delay is zero."""


class Animation(Source):
    """Through Pillow, which flattens transparency as for a still. It plays once."""

    def __init__(self, path: str) -> None:
        self.kind, self.label = "video", path
        with open_picture(path) as animation:
            check_frame_size(*animation.size, path)

    def __iter__(self) -> Iterator[Frame]:
        index, milliseconds = 0, 0.0
        try:
            with open_picture(self.label) as animation:
                for image in ImageSequence.Iterator(animation):
                    check_frame_size(*image.size, self.label)  # A GIF's frames may grow.
                    frame = frame_of_image(image, image.size, self.label)
                    yield replace(frame, index=index, time=milliseconds / 1000)
                    index += 1
                    milliseconds += image.info.get("duration") or _UNSTATED_DELAY_MS
        except InputError:
            if not index:
                raise
            log.warning("%s is cut off or damaged. Using its first %d frames.", self.label, index)
