"""A few frames that stand for a whole video file, and any of them again."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress

import av

from showtell.core.errors import InputError
from showtell.core.frame import Frame
from showtell.core.job import SILENT
from showtell.sources.interlacing import deinterlaced
from showtell.sources.opener import open_source
from showtell.sources.pictures import LONGEST_SIDE
from showtell.sources.source import ASSUMED_RATE
from showtell.sources.video import VideoFile

MOST_GLIMPSES = 8
_GAP = 2.0
"""The least seconds between them."""
_SOUGHT_FROM = 10.0
"""Seconds. An earlier frame is reached by decoding, which counts the frames exactly."""
_SLACK = 1e-4


def glimpses(path: str, longest_side: int) -> Iterator[Frame]:
    """Evenly spread, in order. There is at least one."""
    with open_source(path) as video:
        duration = video.measure_duration(SILENT)
        if duration is None:
            duration = max(time for time, _ in video.unconverted(longest_side))
    count = min(MOST_GLIMPSES, max(1, math.ceil(duration / _GAP)))
    seen = set()
    for step in range(count):
        frame = frame_at(path, (step + 0.5) * duration / count, longest_side)
        if frame.index not in seen:
            seen.add(frame.index)
            yield frame


def frame_at(path: str, time: float, longest_side: int = LONGEST_SIDE) -> Frame:
    """The first frame from that time on, or else the last."""
    with open_source(path) as video:
        if time >= _SOUGHT_FROM and isinstance(video, VideoFile):
            with _SeekingFile(path) as seeking:
                if frame := seeking.sought(time, longest_side):
                    return frame
        convert = None
        for reached, convert in video.unconverted(longest_side):  # noqa: B007
            if reached >= time - _SLACK:
                break
        if convert is None:
            raise InputError(f"Could not read {path}: it holds no frames.")
        return convert()


class _SeekingFile(VideoFile):
    def sought(self, time: float, longest_side: int) -> Frame | None:
        """None if the file cannot seek there. The frame's index is reckoned from its time."""
        first, unit = next(self._decode(), None), self._stream.time_base
        if first is None or first.time is None or not unit:
            return None
        with suppress(av.FFmpegError):
            self._container.seek(int((first.time + time) / unit), stream=self._stream)
            for decoded in deinterlaced(self._decode()):
                if decoded.time is None:
                    break
                if (reached := decoded.time - first.time) >= time - _SLACK:
                    index = round(reached * float(self._stream.average_rate or ASSUMED_RATE))
                    return self._uprighter.frame(decoded, index, reached, longest_side)
        return None
