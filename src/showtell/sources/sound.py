"""The sound of a video or a sound file."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

import av
import numpy as np

from showtell.core.arrays import Array
from showtell.core.errors import InputError
from showtell.sources.files import require_file
from showtell.sources.video import ONLY_THIS_FILE, open_input

_OR_SOUND_ALONE = ONLY_THIS_FILE | {
    "format_whitelist": ONLY_THIS_FILE["format_whitelist"] + ",aac,aiff,flac,mp3,wav"
}


def read_sound(path: str | os.PathLike[str], rate: int, seconds: float) -> Array:
    """Up to that many seconds from the start, as mono float32. Empty if there is no sound track."""
    require_file(path)
    wanted = round(rate * seconds)
    pieces: list[Array] = [np.zeros(0, np.float32)]
    count = 0
    try:
        container = open_input(str(Path(path).resolve()), container_options=_OR_SOUND_ALONE)
    except av.FFmpegError:
        raise InputError(
            f"Could not listen to {os.fspath(path)}: it is damaged, or not a video or sound file."
        ) from None
    # As with a cut-off video, what decodes is kept.
    with container, suppress(av.FFmpegError):
        if (track := container.streams.best("audio")) and track.codec_context:
            resampler = av.AudioResampler("flt", "mono", rate)
            for frame in container.decode(audio=container.streams.audio.index(track)):
                for piece in resampler.resample(frame):
                    pieces.append(piece.to_ndarray().ravel())
                    count += piece.samples
                if count >= wanted:
                    break
    return np.concatenate(pieces)[:wanted]
