"""Saving results as drawn pictures and videos."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from av import FFmpegError
from PIL import Image

from showtell.core.closable import Closable
from showtell.core.errors import InputError
from showtell.drawing.boxes import draw
from showtell.drawing.saliency import draw_stages
from showtell.drawing.video import VideoWriter
from showtell.finding.destinations import Destination, plan_destinations
from showtell.finding.result import Result
from showtell.sources.kinds import SourceLike, source_label

_QUALITY = 92
"""Of JPEG and WebP. Pillow's own 75 smears small coloured text."""


class DrawingSaver(Closable):
    """Draws results and writes them out, never over an input.

    Call `begin` with each source, then `add` with each of its results. Leaving the ``with``
    block finishes a video properly, also after Ctrl-C or an error.

    Args:
        target: a picture file for one picture, a video file for one video or live source, or a
            folder for anything.
        sources: all that will be read.
        replace: whether files that are not inputs may be written over.
        stages: draw each picture as four: itself, its saliency, its blobs, and their boxes.

    Attributes:
        existing: the files that will be replaced.
        written: the files written so far.

    Raises:
        InputError: at once, if the target does not suit the sources or would replace one,
            or any other file without `replace`.
    """

    def __init__(
        self,
        target: str | os.PathLike[str],
        sources: Sequence[SourceLike],
        *,
        replace: bool = False,
        stages: bool = False,
    ) -> None:
        self.written: list[Path] = []
        self._draw = draw_stages if stages else draw
        self._waiting = plan_destinations(Path(target), sources)
        self.existing = [p for one in self._waiting for p in one.paths if os.path.isfile(p)]  # noqa: PTH113
        if self.existing and not replace:
            raise InputError(
                f"{self.existing[0]} exists. Nothing was written. "
                "Save somewhere else, or ask to replace it."
            )
        self._current: Destination | None = None
        self._video: VideoWriter | None = None

    def begin(self, source: SourceLike) -> None:
        """The results that follow are this source's."""
        self.close()
        for destination in self._waiting:
            if _is_same(destination.source, source):
                self._waiting.remove(destination)
                self._current = destination
                return
        raise ValueError(f"{source_label(source)} is not among the sources still to be saved.")

    def add(self, result: Result) -> None:
        """Draw and write one result. One that has no picture, being an error, is passed over."""
        if self._current is None:
            raise ValueError("Call begin(source) before adding its results.")
        if result.picture is None:
            return
        pixels = self._draw(result.picture, result.detections)
        if path := self._current.video:
            with _explained(path):
                if self._video is None:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.touch()  # FFmpeg would find out only after many frames that it cannot.
                    self._video = VideoWriter(path, pixels.shape[1], pixels.shape[0])
                    self.written.append(path)
                self._video.write(pixels, result.time)
        # A file that joined its folder after the check for inputs has no safe name.
        elif path := self._current.picture or self._current.by_input.get(Path(result.source)):
            with _explained(path):
                path.parent.mkdir(parents=True, exist_ok=True)
                is_lossy = path.suffix.lower() in (".jpg", ".jpeg", ".webp")
                Image.fromarray(pixels).save(
                    path, None, **{"quality": _QUALITY} if is_lossy else {}
                )
            self.written.append(path)

    def close(self) -> None:
        """Finish the video that is being written, if any."""
        video, self._video, self._current = self._video, None, None
        if video:
            with _explained(self.written[-1]):
                video.close()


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
