"""What is on the disk now, against what the index remembers."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from showtell.core.errors import InputError
from showtell.sources.files import BAG_SUFFIXES, is_picture_name, is_shown, require_file
from showtell.sources.folders import walk
from showtell.store.index.entries import FileEntry, lies_in

# os.path's tests answer False where Path's raise, and are quicker on 30,000 files.
# ruff: noqa: PTH112, PTH114, PTH116, PTH119, PTH120

_SAMPLES, _SAMPLE_BYTES = 16, 1 << 18
"""Of a video, whose gigabytes would take longer to read than its frames to summarise."""


def entry_of(path: str) -> FileEntry | None:
    """None unless it is there. The status change time shows an edit that kept the date."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    return FileEntry(path, stamp, str(status.st_dev))


def digest_of(path: str) -> str:
    """Raises `InputError`."""
    require_file(path)
    try:
        with Path(path).open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            if is_picture_name(os.path.basename(path)) or size <= _SAMPLES * _SAMPLE_BYTES:
                return hashlib.file_digest(file, "sha256").hexdigest()[:32]
            digest = hashlib.sha256(str(size).encode())
            for step in range(_SAMPLES):
                file.seek(step * (size - _SAMPLE_BYTES) // (_SAMPLES - 1))
                digest.update(file.read(_SAMPLE_BYTES))
            return digest.hexdigest()[:32]
    except OSError as error:
        raise InputError(f"Could not read {path}: {error.strerror}.") from None


def is_as_indexed(entry: FileEntry) -> bool:
    if not (now := entry_of(entry.path)):
        return False
    with suppress(InputError):
        return now.stamp == entry.stamp or digest_of(entry.path) == entry.digest
    return False


def files_in(folder: str, library: Collection[str]) -> Iterator[FileEntry]:
    """Those that ``find -r`` would search, but no ROS bag, and no link to one of the others."""
    with suppress(InputError):  # What it held counts as away.
        for found in walk(Path(folder), True, set(), library):
            path = str(found)
            if os.path.islink(path) and _is_walked(os.path.realpath(path), library):
                continue
            is_bag = not BAG_SUFFIXES.isdisjoint(map(str.lower, found.suffixes[-2:]))
            if (is_picture_name(found.name) or not is_bag) and not os.path.isdir(path):
                yield from filter(None, [entry_of(path)])


def _is_walked(path: str, library: Collection[str]) -> bool:
    inside = (Path(path).relative_to(folder) for folder in library if lies_in(path, [folder]))
    return any(all(map(is_shown, one.parts)) for one in inside)


def is_away(folder: str) -> bool:
    """Whether it is missing, or looks as a mount point does without its disk."""
    try:
        with os.scandir(folder) as names:
            return not any(is_shown(one.name) for one in names)
    except OSError:
        return True


def may_return(
    missing: Collection[FileEntry], library: Collection[str], devices: set[str]
) -> list[FileEntry]:
    """Those whose disk or folder cannot be reached, rather than having lost them.

    Args:
        devices: what the index has on record for the files that are still there. A restart may
            number the disks anew.
    """
    away = list(filter(is_away, library))

    @cache
    def is_cut_off(folder: str, device: str) -> bool:
        if not os.path.isdir(folder):
            return os.path.islink(folder) or is_cut_off(os.path.dirname(folder), device)
        if not os.access(folder, os.R_OK | os.X_OK):
            return True
        return device not in devices and str(os.stat(folder).st_dev) != device

    return [
        one
        for one in missing
        if lies_in(one.path, away)
        or (os.path.islink(one.path) and not entry_of(one.path) and one.device not in devices)
        or is_cut_off(os.path.dirname(one.path), one.device)
    ]
