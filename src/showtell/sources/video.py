"""Video that ends, read frame by frame, each as a player would show it."""

from __future__ import annotations

import logging
import math
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, Any

import av
import numpy as np
from av import FFmpegError
from av.container import InputContainer
from av.video.frame import VideoFrame
from av.video.reformatter import VideoReformatter
from av.video.stream import VideoStream

from showtell.core.arrays import Pixels
from showtell.core.errors import InputError
from showtell.core.frame import Frame
from showtell.core.job import Job
from showtell.core.threads import thread_limit
from showtell.sources.files import require_file
from showtell.sources.hdr import BT709, HDR_CURVES
from showtell.sources.interlacing import deinterlaced
from showtell.sources.limits import check_frame_size
from showtell.sources.source import ASSUMED_RATE, Source


class Uprighter:
    """Squares the pixels, turns, mirrors and tone-maps the frames of one video stream."""

    def __init__(self, stream: VideoStream, label: str) -> None:
        self._label = label
        self._pixel_width = float(stream.sample_aspect_ratio or 1)
        # One for the whole clip: building its HDR tables takes seconds.
        self._reformatter = VideoReformatter()
        self._converting = threading.Lock()
        self._rotation: int | None = None
        self._mirrored = False
        self._square_size(stream.codec_context.width, stream.codec_context.height)

    def frame(
        self, decoded: VideoFrame, index: int, time: float, longest_side: int | None = None
    ) -> Frame:
        pixels = self.pixels(decoded, longest_side)
        return Frame(pixels, self.size(decoded), self._label, index, time)

    def size(self, decoded: VideoFrame) -> tuple[int, int]:
        width, height = self._square_size(decoded.width, decoded.height)
        return (height, width) if round(decoded.rotation / 90) % 2 else (width, height)

    def pixels(self, decoded: VideoFrame, longest_side: int | None = None) -> Pixels:
        """Any thread may ask."""
        width, height = self._square_size(decoded.width, decoded.height)
        scale = min(1, longest_side / max(width, height)) if longest_side else 1
        with self._converting:
            pixels = self._rgb(decoded, max(1, round(width * scale)), max(1, round(height * scale)))
            if decoded.rotation != self._rotation:
                self._rotation, self._mirrored = decoded.rotation, _is_mirrored(decoded)
            # FFmpeg reads the angle from where the x axis goes, so what is left is a flip of y.
            pixels = pixels[::-1] if self._mirrored else pixels
        return np.ascontiguousarray(np.rot90(pixels, round(decoded.rotation / 90)))

    def _rgb(self, decoded: VideoFrame, width: int, height: int) -> Pixels:
        is_hdr = decoded.color_trc in HDR_CURVES
        try:
            return self._reformatter.reformat(
                decoded,
                width,
                height,
                "rgb24",
                interpolation="AREA" if height < decoded.height else "BILINEAR",
                # PyAV documents these two as mere tags, yet they convert. A test pins that.
                dst_color_trc=BT709 if is_hdr else None,
                dst_color_primaries=BT709 if is_hdr else None,
                # Sharing out a small frame costs more than it saves.
                threads=thread_limit() if width * height > 10**6 else 1,
            ).to_ndarray()
        except FFmpegError:
            raise InputError(
                f"Could not read {self._label}: its colours cannot be converted to RGB. "
                "Export it as ordinary H.264."
            ) from None

    def _square_size(self, stored_width: int, height: int) -> tuple[int, int]:
        width = max(1, round(stored_width * self._pixel_width))
        check_frame_size(max(width, stored_width), height, self._label)
        return width, height


def _is_mirrored(decoded: VideoFrame) -> bool:
    """Asked rarely: side data ties its frame into a cycle that only the collector frees."""
    side_data = decoded.side_data.get("DISPLAYMATRIX")
    if side_data is None:
        return False
    a, b, _, c, d = np.frombuffer(bytes(side_data), np.int32)[:5].tolist()
    return bool(a * d - b * c < 0)


log = logging.getLogger(__name__)

# FFmpeg goes by content, not by name. Unchecked, it follows a playlist called clip.mp4 to other
# files or onto the network, and plays a text file as a film of its letters.
ONLY_THIS_FILE = {
    "protocol_whitelist": "file",
    "format_whitelist": "asf,av1,avi,dhav,dv,flv,gif,h264,hevc,ivf,jpeg_pipe,m4v,matroska,mjpeg,"
    "mov,mpeg,mpegts,mpegvideo,mpjpeg,mxf,nut,obu,ogg,yuv4mpegpipe",
}

# Unless told, PyAV 18 refuses a file whose title is not UTF-8. Later ones do not, and cannot be.
_ANY_METADATA: dict[str, Any] = (
    {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
)

_TRANSPORT_PACKET_BYTES = (188, 192, 204)

_DURATION_SLACK = 0.5
"""Seconds by which a whole file may fall short of its header: last frames often state no length."""


class Video(Source):
    """A file, on disk or on a web server. What decodes is kept, and damage is reported."""

    def __init__(self, container: InputContainer, label: str) -> None:
        self.kind, self.label = "video", label
        self._read_from(container)

    def _read_from(self, container: InputContainer) -> None:
        self._container = container
        try:
            self._stream = video_stream(container, self.label)
            self._uprighter = Uprighter(self._stream, self.label)
        except InputError:
            container.close()
            raise
        codec = self._stream.codec_context
        codec.thread_type, codec.thread_count = "AUTO", thread_limit()
        self.count = self._stream.frames or None
        self.duration = container.duration / av.time_base if container.duration else None
        self._is_damaged = _ends_inside_a_packet(container)
        self._reached: float | None = None

    def __iter__(self) -> Iterator[Frame]:
        return (convert() for _, convert in self.unconverted())

    def unconverted(
        self, longest_side: int | None = None
    ) -> Iterator[tuple[float, Callable[[], Frame]]]:
        step = 1 / float(self._stream.guessed_rate or ASSUMED_RATE)
        index, time, origin = -1, -step, None
        for index, decoded in enumerate(deinterlaced(self._decode())):
            stamp: float | None = decoded.time
            if origin is None:
                origin = stamp
            # Raw H.264 has no timestamps, and those of joined recordings jump back.
            if stamp is None or origin is None or stamp - origin <= time:
                time += step
            else:
                time = stamp - origin
            yield time, partial(self._uprighter.frame, decoded, index, time, longest_side)
        self._report_damage(index + 1)

    def close(self) -> None:
        self._container.close()

    def _decode(self) -> Iterator[VideoFrame]:
        try:
            # Sound is followed too, since it may be what lasts until the stated end.
            for packet in self._container.demux():
                if packet.pts is not None and packet.time_base:
                    end = float((packet.pts + (packet.duration or 0)) * packet.time_base)
                    self._reached = max(self._reached or 0, end)
                if packet.stream.index == self._stream.index:
                    self._is_damaged |= packet.is_corrupt
                    if not _is_partial(packet):
                        yield from self._decode_packet(packet)
        except av.FFmpegError:
            self._is_damaged = True
            yield from self._decode_packet(None)

    def _decode_packet(self, packet: av.Packet[Any] | None) -> list[VideoFrame]:
        try:
            frames = self._stream.decode(packet)
        except av.FFmpegError:  # The decoder picks up again at the next key frame.
            self._is_damaged = True
            return []
        self._is_damaged |= any(frame.is_corrupt for frame in frames)
        return frames

    def _report_damage(self, frames: int) -> None:
        if not frames:
            raise InputError(
                f"Could not read {self.label}: none of its frames can be decoded. "
                "Copy, download or export it again."
            )
        if self.duration and self._reached and self._reached < self.duration - _DURATION_SLACK:
            log.warning(
                "%s is cut off at %.1f of its %.1f seconds. Using the %d frames that are there.",
                *(self.label, self._reached, self.duration, frames),
            )
        elif self._is_damaged:
            log.warning(
                "%s is cut off or damaged. Using the %d frames that decode.", self.label, frames
            )


class VideoFile(Video):
    def __init__(self, path: str) -> None:
        super().__init__(open_container(path), path)

    def count_frames(self, job: Job) -> int:
        """By reading through the file: headers give no count in WebM, and a wrong one if cut."""
        return sum(1 for _ in self._packet_times(job))

    def measure_duration(self, job: Job) -> float:
        if self.duration:
            return self.duration
        first, last = math.inf, -math.inf
        for time in self._packet_times(job):
            first, last = min(first, time), max(last, time)
        return max(0.0, last - first)

    def _packet_times(self, job: Job) -> Iterator[float]:
        rate = float(self._stream.guessed_rate or ASSUMED_RATE)
        with open_container(self.label) as container, suppress(av.FFmpegError):
            for count, packet in enumerate(container.demux(container.streams[self._stream.index])):
                if count % 1000 == 999:
                    job.report("Counting frames", count, self.count)
                if packet.size and not packet.is_discard and not _is_partial(packet):
                    pts, unit = packet.pts, packet.time_base
                    yield float(pts * unit) if pts is not None and unit else count / rate


def video_stream(container: InputContainer, label: str) -> VideoStream:
    """The main picture track."""
    stream = container.streams.best("video")
    if not isinstance(stream, VideoStream):
        raise InputError(f"Could not read {label}: it holds no video.")
    if stream.codec_context is None:
        raise InputError(f"Could not read {label}: its codec is unknown. Export it as H.264.")
    return stream


def _ends_inside_a_packet(container: InputContainer) -> bool:
    """A transport stream states no length, and threaded decoding does not always flag its cut."""
    size = container.size or 0
    is_uneven = size > 0 and all(size % packet for packet in _TRANSPORT_PACKET_BYTES)
    return container.format.name == "mpegts" and is_uneven


def _is_partial(packet: av.Packet[Any]) -> bool:
    """The last packet of a cut-off file. Its failure would lose the frames on other threads too."""
    # In a transport stream, the same flag marks a gap that the decoder can paint over.
    return packet.is_corrupt and packet.stream.container.format.name != "mpegts"


def open_input(file: str | IO[bytes], **options: Any) -> InputContainer:
    """`av.open` for reading, alike in every PyAV."""
    # Some options are spare by design: an http address may redirect to https.
    warnings.filterwarnings("ignore", "The demuxer did not use", module=__name__)
    container: InputContainer = av.open(file, "r", **options, **_ANY_METADATA)
    return container


def open_container(path: str) -> InputContainer:
    require_file(path)
    try:
        # Absolute, or FFmpeg takes the 12 of 12:30:01.mp4 for a protocol.
        return open_input(str(Path(path).resolve()), container_options=ONLY_THIS_FILE)
    except PermissionError as error:
        raise InputError(f"Could not read {path}: {error.strerror}.") from None
    except av.FFmpegError:
        with Path(path).open("rb") as file:
            is_mp4 = file.read(8)[4:] == b"ftyp"
        if is_mp4:
            raise InputError(
                f"Could not read {path}: its index is missing, as when a recording or a copy is "
                "cut short. Copy or record it again."
            ) from None
        raise InputError(
            f"Could not read {path}: it is damaged, or not a picture or video. "
            "MP4, MOV, WebM, MKV and AVI all work; playlists are not followed."
        ) from None
