"""The stated limits. They are chosen, not measured."""

from showtell.core.errors import InputError

MOST_PICTURE_PIXELS = 250_000_000
"""Phones reach 200 million."""

LONGEST_VIDEO_SIDE = 8192
"""Admits 8K."""

LONGEST_LESSON_SECONDS = 30 * 60
"""A lesson decodes its whole clip. Finding has no such limit."""

LONGEST_DISCOVERY_SECONDS = 4 * 60 * 60
"""Of a file, which is decoded whole. A camera or stream may run for ever."""


def check_frame_size(width: int, height: int, label: str) -> None:
    if max(width, height) > LONGEST_VIDEO_SIDE:
        raise InputError(
            f"Could not read {label}: its frames are {width}x{height}, "
            f"and the limit is {LONGEST_VIDEO_SIDE} pixels a side. Scale it down."
        )
