"""A video file on a web server."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack
from tempfile import TemporaryFile

import av
from av.container import InputContainer
from av.video.frame import VideoFrame

from showtell.core.errors import InputError
from showtell.core.job import Job
from showtell.sources.addresses import masked
from showtell.sources.certificates import trust_for
from showtell.sources.http import FAILURES, fetch
from showtell.sources.video import Video

_CHUNK_BYTES = 1 << 20


class RemoteVideo(Video):
    """Decoded as it arrives, where that can be done.

    Most MP4s keep their index at the end, and a simple server cannot go back from there to the
    frames. Such a file is downloaded first.
    """

    def __init__(self, container: InputContainer, address: str, timeout: float, job: Job) -> None:
        super().__init__(container, masked(address))
        self._address, self._timeout, self._job = address, timeout, job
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
        trust = trust_for(self._address, self._timeout)
        try:
            file = self._downloads.enter_context(TemporaryFile())  # noqa: SIM115
            with fetch(self._address, trust, self._timeout) as response:
                while chunk := response.read(_CHUNK_BYTES):
                    file.write(chunk)
                    self._job.report("Downloading", file.tell() // _CHUNK_BYTES, None)
            file.seek(0)
            return av.open(file, "r", "mp4", metadata_errors="replace")
        except (*FAILURES, av.FFmpegError) as error:
            # Not the error's own text, which may quote the address.
            reason = getattr(error, "strerror", None) or type(error).__name__
        raise InputError(
            f"Could not download {self.label} ({reason}). Save it to disk and give that file."
        )
