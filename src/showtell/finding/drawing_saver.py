"""Saving results as drawn pictures and videos."""

from __future__ import annotations

import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from copy import copy
from pathlib import Path

from av import FFmpegError
from PIL import Image

from showtell.core.arrays import Pixels
from showtell.core.closable import Closable
from showtell.core.errors import InputError
from showtell.core.files import draft_for, put_in_place, write_whole
from showtell.drawing.boxes import draw
from showtell.drawing.saliency import draw_stages
from showtell.drawing.video import VideoWriter
from showtell.finding.destinations import Destination, plan_destinations
from showtell.finding.result import Result
from showtell.sources.kinds import SourceLike, classify

_QUALITY = 92
"""Of JPEG and WebP. Pillow's own 75 smears small coloured text."""


class DrawingSaver(Closable):
    """Draws results and writes them out, never over an input.

    Call `begin` with each source, then `add` with each of its results. A picture appears whole or
    not at all. A video plays however the process ends, and takes an earlier file's place only once
    it is finished, as it is on leaving the ``with`` block, also after Ctrl-C.

    Args:
        target: a picture file for one picture, a video file for one video or live source, or a
            folder for anything.
        sources: all that will be read.
        replace: whether files that are not inputs may be written over.
        stages: draw each picture as four: itself, its saliency, its blobs, and their boxes.

    Attributes:
        existing: the files that will be replaced.
        written: the files finished so far.

    Raises:
        InputError: at once, if the target does not suit the sources or would replace one,
            or any other file without `replace`.
    """

    def __init__(
        self,
        target: str | os.PathLike[str],
        sources: Iterable[SourceLike],
        *,
        replace: bool = False,
        stages: bool = False,
    ) -> None:
        self.written: list[Path] = []
        self._draw = draw_stages if stages else draw
        self._waiting = plan_destinations(Path(target), list(sources))
        self.existing = [p for one in self._waiting for p in one.paths if os.path.isfile(p)]  # noqa: PTH113
        if self.existing and not replace:
            raise InputError(
                f"{self.existing[0]} exists. Nothing was written. "
                "Save somewhere else, or ask to replace it."
            )
        self._current: Destination | None = None
        self._video: _Recording | None = None

    def begin(self, source: SourceLike) -> None:
        """The results that follow are this source's."""
        self.close()
        given = classify(source)
        for destination in self._waiting:
            if _is_same(destination.given.source, given.source):
                self._waiting.remove(destination)
                self._current = destination
                return
        raise ValueError(f"{given.label} is not among the sources still to be saved.")

    def beside(self, source: SourceLike) -> DrawingSaver:
        """One that has begun on that source, to be used at the same time as others and closed."""
        other = copy(self)  # It shares what is waiting and what is written.
        other._video = None
        other.begin(source)
        return other

    def add(self, result: Result) -> None:
        """Draw and write one result. One that has no picture, being an error, is passed over."""
        if self._current is None:
            raise ValueError("Call begin(source) before adding its results.")
        if result.picture is None:
            return
        pixels = self._draw(result.picture, result.detections)
        if path := self._current.video:
            with _explained(path):
                self._video = self._video or _Recording(path, pixels)
                self._video.write(pixels, result.time)
        # A file that joined its folder after the check for inputs has no safe name.
        elif path := self._current.picture or self._current.by_input.get(Path(result.source)):
            with _explained(path):
                _save_picture(pixels, path)
            self.written.append(path)

    def close(self) -> None:
        """Finish the video that is being written, if any."""
        video, self._video, self._current = self._video, None, None
        if video:
            with _explained(video.target):
                try:
                    video.close()
                finally:
                    self.written += video.files


class _Recording:
    """A video that is written at its target, or beside it while an earlier file is there."""

    def __init__(self, target: Path, first: Pixels) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        self.target = target
        self._real = Path(os.path.realpath(target))
        self._draft = draft_for(self._real) if self._real.is_file() else None
        self._writer = VideoWriter(self._draft or target, first.shape[1], first.shape[0])

    @property
    def files(self) -> list[Path]:
        """Where it is, unless nothing could be written."""
        return [self._writer.path] if self._writer.path.is_file() else []

    def write(self, pixels: Pixels, time: float) -> None:
        self._writer.write(pixels, time)

    def close(self) -> None:
        self._writer.close()
        if self._draft and self.files and not self._writer.has_failed:
            put_in_place(self._draft, self._real)
            self._writer.path = self.target


def _save_picture(pixels: Pixels, path: Path) -> None:
    """In the format that its name ends in."""
    kind, content = Image.registered_extensions()[path.suffix.lower()], io.BytesIO()
    Image.fromarray(pixels).save(
        content, kind, **{"quality": _QUALITY} if kind in ("JPEG", "WEBP") else {}
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, content.getvalue())


def _is_same(one: SourceLike, other: SourceLike) -> bool:
    if isinstance(one, str | int | os.PathLike) and isinstance(other, str | int | os.PathLike):
        return Path(str(one)) == Path(str(other))
    return one is other


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, FFmpegError) as error:
        raise InputError(
            f"Could not write {path}: {error.strerror or error}. Free some space or save elsewhere."
        ) from None
