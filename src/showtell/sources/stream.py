"""RTSP and HTTP sources.

PyAV's errors quote the address, password and all. None leaves this module, not even as the
context of one of ours: only their `strerror` does.
"""

from __future__ import annotations

import logging
import re
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from tempfile import TemporaryFile
from time import monotonic
from typing import Any

import av
from av.container import InputContainer
from av.video.frame import VideoFrame
from av.video.stream import VideoStream

from showtell.core.errors import InputError, LoginError
from showtell.core.frame import DeferredFrame, Frame
from showtell.core.job import Job
from showtell.core.threads import thread_limit
from showtell.sources.addresses import SCHEMES, masked, split_address
from showtell.sources.certificates import Trust, trust_for
from showtell.sources.http import FAILURES, PlaylistPart, after_redirects, fetch
from showtell.sources.interlacing import deinterlaced
from showtell.sources.live import Capture, LiveSource
from showtell.sources.source import Source
from showtell.sources.stillness import Stillness
from showtell.sources.tunnel import route
from showtell.sources.video import Uprighter, Video, open_input, video_stream

log = logging.getLogger(__name__)

CONNECT_SECONDS = 10.0
STALL_SECONDS = 5.0
FIRST_PAUSE_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 15.0
"""Pauses double up to this, so that a camera that is starting up is not hammered."""

LONGEST_SEGMENT_SECONDS = 120.0
_CATCHING_UP = 1.1
"""Segments are played this much faster than they were filmed, so that no delay lasts."""
_SHORTEST_PACED_SECONDS = 0.5
"""Of MP4 fragments. Shorter ones come about as often as the engine can take a frame."""
_REMEMBERED_PACKETS = 4096
"""More than the longest segment holds at 30 frames a second."""

_PLAYLIST_OPTIONS = {
    "live_start_index": "-1",  # The newest segment, where FFmpeg would go back three.
    # It has stalled when this many reloads, half a segment apart, bring nothing new.
    "m3u8_hold_counters": "8",
}
_OPTIONS = {
    # UDP loses packets, which smears the picture, and firewalls drop it.
    "rtsp_transport": "tcp",
    # FFmpeg would first time 20 frames, which takes a slow camera four seconds.
    "fpsprobesize": "0",
    # No "file": a server's playlist may not read this machine's disk.
    "protocol_whitelist": "http,https,httpproxy,rtsp,rtsps,rtp,tcp,tls,crypto",
}
_ALL_BUT_PLAYLISTS = ",".join(sorted(av.formats_available - {"hls", "dash"}))


class _UnreachableError(InputError):
    """A failure that may pass, unlike a refused password."""


def open_address(address: str, job: Job) -> Source:
    """A live stream, or a video if the server holds a file that ends."""
    label = masked(address)
    scheme, rest = split_address(address) or ("", "")
    if scheme not in SCHEMES:
        raise InputError(
            f"Could not open {label}: an address must start with "
            "rtsp://, rtsps://, http:// or https://."
        )
    address = f"{scheme}://{rest}"
    job.report("Connecting", 0, None)
    container = _connect(address, label)
    if _has_an_end(container):
        return RemoteVideo(container, address, job)
    return Stream(container, address, job)


class Stream(LiveSource):
    """Once it has worked, it is reconnected for as long as it takes."""

    def __init__(self, container: InputContainer, address: str, job: Job) -> None:
        self.kind, self.label = "stream", masked(address)
        self._first_connection, self._address = container, address
        self._played: deque[tuple[int | None, int]] = deque(maxlen=_REMEMBERED_PACKETS)
        super().__init__(job)

    def _captures(self) -> Generator[Capture, None, None]:
        container: InputContainer | None = self._first_connection
        pause, has_worked = FIRST_PAUSE_SECONDS, False
        while True:
            if container is not None and container.format.name == "hls" and _has_an_end(container):
                container.close()  # The broadcast is over, and this is its recording.
            elif container is not None:
                with container:
                    for count, capture in enumerate(self._decode(container)):
                        if has_worked and not count:
                            log.warning("%s is back.", self.label)
                        pause, has_worked = FIRST_PAUSE_SECONDS, True
                        yield capture
            if self._closed.is_set():
                return
            if not has_worked:
                raise InputError(f"Connected to {self.label}, but it sends no pictures.")
            if pause == FIRST_PAUSE_SECONDS:
                self._report_outage()
            log.warning("No picture from %s. Reconnecting in %g s.", self.label, pause)
            if self._closed.wait(pause):
                return
            pause = min(2 * pause, LONGEST_PAUSE_SECONDS)
            try:
                container = _connect(self._address, self.label)
            except _UnreachableError:
                container = None

    def _decode(self, container: InputContainer) -> Iterator[Capture]:
        """Ends when the connection stalls or drops."""
        stream = video_stream(container, self.label)
        stream.codec_context.thread_count = thread_limit()
        uprighter, stillness = Uprighter(stream, self.label), Stillness()

        def capture(decoded: VideoFrame, index: int, time: float) -> Frame:
            convert, size = partial(uprighter.pixels, decoded), uprighter.size(decoded)
            frame = DeferredFrame.of_scene(stillness.scene(decoded), convert, size, self.label)
            return frame.at(index, time)

        frames = deinterlaced(self._frames(container, stream))
        if container.format.name == "hls" or _fragment_seconds(container) > _SHORTEST_PACED_SECONDS:
            frames = self._paced(frames)
        for decoded in frames:
            yield partial(capture, decoded)

    def _frames(self, container: InputContainer, stream: VideoStream) -> Iterator[VideoFrame]:
        # A playlist that has stopped growing still offers its last segment.
        stale = set(self._played) if container.format.name == "hls" else set()
        with suppress(av.FFmpegError):
            for packet in container.demux(stream):
                if self._closed.is_set():
                    return
                if (mark := (packet.pts, packet.size)) in stale and packet.size:
                    continue
                self._played.append(mark)
                with suppress(av.InvalidDataError):  # As when joining between key frames.
                    yield from packet.decode()

    def _paced(self, frames: Iterator[VideoFrame]) -> Iterator[VideoFrame]:
        """A segment's frames arrive all at once, and all but the last would be dropped as late."""
        due, before = monotonic(), None
        for frame in frames:
            step = 0 if frame.time is None or before is None else frame.time - before
            before = frame.time
            if 0 < step <= STALL_SECONDS:  # Anything else is a jump of the camera's clock.
                due = max(monotonic(), due + step / _CATCHING_UP)
                self._closed.wait(due - monotonic())
            yield frame


_CHUNK_BYTES = 1 << 20


class RemoteVideo(Video):
    """A video file on a web server. It is decoded as it arrives, where that can be done.

    Most MP4s keep their index at the end, and a simple server cannot go back from there to the
    frames. Such a file is downloaded first.
    """

    def __init__(self, container: InputContainer, address: str, job: Job) -> None:
        super().__init__(container, masked(address))
        self._address, self._job = address, job
        self._downloads = ExitStack()

    def count_frames(self, job: Job) -> None:
        """Unknown: counting would download it twice."""

    def close(self) -> None:
        with self._downloads:
            super().close()

    def _decode(self) -> Iterator[VideoFrame]:
        any_decoded = False
        for decoded in super()._decode():
            any_decoded = True
            yield decoded
        if not any_decoded and "mp4" in self._container.format.name:
            self._container.close()
            self._read_from(self._download())
            yield from super()._decode()

    def _download(self) -> InputContainer:
        trust = trust_for(self._address, STALL_SECONDS)
        try:
            file = self._downloads.enter_context(TemporaryFile())  # noqa: SIM115
            with fetch(self._address, trust, STALL_SECONDS) as response:
                while chunk := response.read(_CHUNK_BYTES):
                    file.write(chunk)
                    self._job.report("Downloading", file.tell() // _CHUNK_BYTES, None)
            file.seek(0)
            return open_input(file, format="mp4")
        except (*FAILURES, av.FFmpegError) as error:
            # Not the error's own text, which may quote the address.
            reason = getattr(error, "strerror", None) or type(error).__name__
        raise InputError(
            f"Could not download {self.label} ({reason}). Save it to disk and give that file."
        )


def _has_an_end(container: InputContainer) -> bool:
    # Some MJPEG cameras state a huge length to keep browsers reading.
    if container.format.name == "mpjpeg" or _fragment_seconds(container):
        return False
    # A playlist's size is that of its text.
    has_size = container.format.name not in ("rtsp", "hls", "dash") and (container.size or 0) > 0
    return has_size or (container.duration or 0) > 0


def _fragment_seconds(container: InputContainer) -> float:
    """Of a live MP4, whose duration is only that of what has come so far. 0 for anything else."""
    if "mp4" not in container.format.name or (container.size or 0) > 0:
        return 0
    # The index lists no frames, or else only the first fragment's, and then a brand tells.
    is_listed = any(stream.frames for stream in container.streams)
    if is_listed and not re.search("iso[56]", container.metadata.get("compatible_brands", "")):
        return 0
    return (container.duration or 0) / av.time_base


def _open(address: str, trust: Trust) -> InputContainer:
    def open_it(address: str, stall: float, options: dict[str, str], **more: Any) -> InputContainer:
        return open_input(
            address,
            container_options=_OPTIONS | trust.ffmpeg_options() | options,
            timeout=(CONNECT_SECONDS, stall),
            **more,
        )

    routed, routing = route(address, trust, STALL_SECONDS)
    if address.startswith("rtsp"):
        return open_it(routed, STALL_SECONDS, routing)
    with suppress(av.ArgumentError):  # How FFmpeg refuses a format that is not listed.
        no_playlists = routing | {"format_whitelist": _ALL_BUT_PLAYLISTS}
        container = open_it(routed, STALL_SECONDS, no_playlists)
        if (silence := 2 * _fragment_seconds(container)) <= STALL_SECONDS:
            return container
        container.close()  # Its timeout cannot be changed.
        return open_it(routed, min(silence, LONGEST_SEGMENT_SECONDS), no_playlists)
    if address.startswith("http:"):
        each_request = {"rw_timeout": str(round(CONNECT_SECONDS * av.time_base))}
        return open_it(address, LONGEST_SEGMENT_SECONDS, _PLAYLIST_OPTIONS | each_request)
    return open_it(
        after_redirects(address, trust, STALL_SECONDS),
        LONGEST_SEGMENT_SECONDS,
        _PLAYLIST_OPTIONS | {"http_persistent": "0", "http_multiple": "0"},
        format="hls",
        io_open=lambda part, _, options: PlaylistPart(part, options, trust, CONNECT_SECONDS),
    )


def _connect(address: str, label: str) -> InputContainer:
    failure: type[InputError] = _UnreachableError
    try:
        return _open(address, trust_for(address, CONNECT_SECONDS))
    except (av.HTTPUnauthorizedError, av.HTTPForbiddenError) as error:
        failure = LoginError
        problem = (
            f"the login was refused ({error.strerror}). Check the user name and password, "
            "and write any @ / ? # or % in them as %40 %2F %3F %23 or %25"
        )
    except av.HTTPNotFoundError:
        problem = "the server has nothing at that path (404). Check the end of the address"
    except (av.InvalidDataError, av.ExitError, av.EOFError):
        problem = (
            f"no video came within {CONNECT_SECONDS:g} seconds. "
            "Check that this is the address of the stream itself, not of a web page"
        )
    except av.FFmpegError as error:
        problem = f"{error.strerror}. Check the address, and that the camera or server is on"
    raise failure(f"Could not open {label}: {problem}.")
