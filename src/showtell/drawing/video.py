"""Writing H.264 that phones, browsers and QuickTime all play."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc
from PIL import Image, ImageOps

from showtell.core.arrays import Pixels
from showtell.core.threads import thread_limit
from showtell.sources.source import ASSUMED_RATE

_TICKS_PER_SECOND = 90_000
_BT709_MATRIX = 1

# Quick, to leave the cores to the network. It holds back no frame that a kill would lose, and
# without B-frames, uneven frame times survive exactly.
_ENCODER = {"preset": "veryfast", "crf": "20", "tune": "zerolatency"}

# Each frame goes to the disk, in a piece that plays with no index, as soon as the next comes.
# Closing then makes an ordinary file of it, without moving what has been written.
_MP4 = {"movflags": "+hybrid_fragmented+frag_every_frame", "flush_packets": "1"}
_MATROSKA = {"cluster_time_limit": "0", "flush_packets": "1"}


class VideoWriter:
    """Frames keep their own times. The file plays however the process ends, or is not there."""

    def __init__(self, path: Path, width: int, height: int) -> None:
        self.path, self._size = path, (width, height)
        self._waiting: list[av.Packet[av.VideoStream]] = []
        self._playable_bytes = 0
        self.has_failed = False
        # Absolute, or FFmpeg takes what comes before a colon for a protocol.
        options = _MATROSKA if path.suffix.lower() == ".mkv" else _MP4
        self._container = av.open(str(path.absolute()), "w", container_options=dict(options))
        self._stream = self._container.add_stream("libx264", ASSUMED_RATE, options=_ENCODER)
        codec = self._stream.codec_context
        # 4:2:0 needs even sides.
        codec.width, codec.height = width + width % 2, height + height % 2
        codec.pix_fmt, codec.thread_count = "yuv420p", thread_limit()
        self._stream.time_base = codec.time_base = Fraction(1, _TICKS_PER_SECOND)
        # Untagged, players guess the colours from the size.
        codec.colorspace, codec.color_range = _BT709_MATRIX, ColorRange.MPEG
        codec.color_primaries, codec.color_trc = ColorPrimaries.BT709, ColorTrc.BT709
        self._last_time: float | None = None
        self._tick, self._step = 0, _TICKS_PER_SECOND // ASSUMED_RATE

    def write(self, pixels: Pixels, time: float) -> None:
        if pixels.shape[1::-1] != self._size:  # The source changed size on the way.
            pixels = np.asarray(ImageOps.pad(Image.fromarray(pixels), self._size))
        width, height = self._size
        pixels = np.pad(pixels, ((0, height % 2), (0, width % 2), (0, 0)), mode="edge")
        frame = av.VideoFrame.from_ndarray(pixels, format="rgb24").reformat(
            format="yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
            threads=thread_limit(),
        )
        if self._last_time is not None:
            if time > self._last_time:
                ticks = round(time * _TICKS_PER_SECOND) - round(self._last_time * _TICKS_PER_SECOND)
                self._step = max(ticks, _TICKS_PER_SECOND // 1000)  # MKV counts milliseconds.
            self._tick += self._step
        self._last_time = time
        frame.pts, frame.time_base = self._tick, Fraction(1, _TICKS_PER_SECOND)
        self._encode(frame)

    def close(self) -> None:
        """After a failure, as of a full disk, it keeps the frames that were written whole."""
        try:
            if not self.has_failed:
                with self._noting_failure():
                    self._encode(None)
                    self._container.close()
        finally:
            with suppress(OSError, av.FFmpegError):
                self._container.close()
            if self.has_failed and self.path.is_file():
                os.truncate(self.path, self._playable_bytes)
                if not self._playable_bytes:
                    self.path.unlink()

    def _encode(self, frame: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(frame):
            # It counts only for the last frame, which would otherwise never be shown.
            packet.duration = self._step
            self._waiting.append(packet)
        # The first frame alone would make a file with nothing to play.
        if frame is None or self._playable_bytes or len(self._waiting) > 1:
            packets, self._waiting = self._waiting, []
            with self._noting_failure():
                self._container.mux(packets)
            if frame:
                self._playable_bytes = self.path.stat().st_size

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except (OSError, av.FFmpegError):
            self.has_failed = True
            raise
