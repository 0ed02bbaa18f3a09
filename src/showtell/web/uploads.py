"""Files that were sent, in a private folder that goes when the server does."""

from __future__ import annotations

import asyncio
import re
import shutil
from collections import deque
from collections.abc import AsyncIterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from fastapi import HTTPException

from showtell.web import pictures
from showtell.web.expiring_cache import ExpiringCache
from showtell.web.messages import Corners
from showtell.web.private_folder import PrivateFolder

MOST_BYTES = 8 * 10**9
"""Ten minutes of 4K at 100 Mbit/s."""
MOST_UPLOADS = 128
_SPARE_BYTES = 200 * 10**6
"""Left free on the disk, which the memory may share."""
_MOST_DECODED = 4
"""Pictures that are being clicked on, of up to 5 MB each."""

# The library reads a file with an unknown suffix as a picture or video, by its content. With its
# own suffix, an upload could be taken for something else, such as a ROS database.
_NEUTRAL = ".sent"
_ANIMATED = (".apng", ".gif", ".png", ".webp")


@dataclass
class Upload:
    path: Path
    readers: list[object] = field(default_factory=list)
    decoded: tuple[Corners | None, pictures.OutlinedPart] | None = None
    is_discarded: bool = False

    @property
    def is_busy(self) -> bool:
        return bool(self.readers)

    def discard(self) -> None:
        """The file goes once nothing reads it."""
        self.decoded, self.is_discarded = None, True
        if not self.readers:
            with suppress(OSError):  # Windows keeps an open file, and it goes with the folder.
                self.path.unlink()


class Uploads(ExpiringCache[Upload]):
    def __init__(self) -> None:
        super().__init__("upload", MOST_UPLOADS)
        self._folder = PrivateFolder()
        self._numbers = count(1)
        self._decoded: deque[Upload] = deque()

    async def receive(self, name: str, chunks: AsyncIterable[bytes]) -> str:
        """Stream a file to disk. Its name serves for messages, never as a path."""
        plain = re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", name)[-50:]
        suffix = "" if plain.lower().endswith(_ANIMATED) else _NEUTRAL
        upload = Upload(self._folder.path / f"{next(self._numbers)}-{plain}{suffix}")
        try:
            with upload.path.open("xb") as file:
                async for chunk in chunks:
                    if shutil.disk_usage(upload.path.parent).free < _SPARE_BYTES:
                        raise HTTPException(507, f"The server's disk has no room for {plain}.")
                    await asyncio.to_thread(file.write, chunk)
        except BaseException:
            upload.discard()
            raise
        return self.put(upload)

    @contextmanager
    def reading(self, keys: Sequence[str]) -> Iterator[list[Path]]:
        """Their paths, which stay meanwhile even if they are dropped."""
        with self._lock:
            uploads = [self.get(key) for key in keys]
            for upload in uploads:
                upload.readers.append(self)
        try:
            yield [upload.path for upload in uploads]
        finally:
            for upload in uploads:
                upload.readers.pop()
                if upload.is_discarded:
                    upload.discard()

    def part(self, key: str, within: Corners | None) -> pictures.OutlinedPart:
        """That much of the photo or first frame, decoded once for all the clicks on it."""
        upload = self.get(key)
        if (decoded := upload.decoded) and decoded[0] == within:
            return decoded[1]
        with self.reading([key]) as [path]:
            part = pictures.for_outlining(pictures.first_frame(path), within)
        with self._lock:
            if self.get(key).decoded is None:
                self._decoded.append(upload)
            upload.decoded = within, part
            if len(self._decoded) > _MOST_DECODED:
                self._decoded.popleft().decoded = None
        return part

    def unpathed(self, message: str) -> str:
        """The library's message, with each file called as its sender calls it."""
        return re.sub(re.escape(str(self._folder.path)) + r".\d+-", "", message).replace(
            _NEUTRAL, ""
        )

    def close(self) -> None:
        self.clear()
        self._folder.close()
