"""Which files count as pictures or videos, and in what order a folder is read."""

from __future__ import annotations

import os
from pathlib import Path

from showtell.core.errors import InputError

# Our own lists: Pillow's includes .pdf and .mpg.
PICTURE_SUFFIXES = frozenset({
    ".apng", ".avif", ".bmp", ".dib", ".gif", ".heic", ".heif", ".hif", ".j2k", ".jfif", ".jif",
    ".jp2", ".jpe", ".jpeg", ".jpf", ".jpg", ".jps", ".jpx", ".mpo", ".pbm", ".pgm", ".pjpeg",
    ".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp",
})  # fmt: skip
VIDEO_SUFFIXES = frozenset({
    ".264", ".265", ".3g2", ".3gp", ".asf", ".avi", ".dav", ".divx", ".dv", ".f4v", ".flv", ".h264",
    ".h265", ".hevc", ".ivf", ".m2t", ".m2ts", ".m2v", ".m4v", ".mjpeg", ".mjpg", ".mkv", ".mov",
    ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".qt", ".ts", ".vob", ".webm", ".wmv", ".y4m",
})  # fmt: skip
BAG_SUFFIXES = frozenset({".bag", ".db3", ".mcap"})


def bag_files(path: str | os.PathLike[str]) -> list[Path]:
    """The bag itself and, if it is a ROS 2 folder, its recordings. Empty for anything else."""
    if not os.path.isdir(path):  # noqa: PTH112 (Path's test raises for a name that is too long)
        unpacked = Path(os.fspath(path).lower().removesuffix(".zstd"))
        return [Path(path)] if unpacked.suffix in BAG_SUFFIXES else []
    if not os.path.isfile(Path(path, "metadata.yaml")):  # noqa: PTH113
        return []
    parts = [file for file in Path(path).iterdir() if BAG_SUFFIXES.intersection(file.suffixes)]
    return [Path(path), *parts] if parts else []


def is_picture_name(name: str) -> bool:
    """Dot-files are not: macOS leaves a ``._a.jpg`` of its own beside each ``a.jpg``."""
    return not name.startswith(".") and Path(name).suffix.lower() in PICTURE_SUFFIXES


def entries_of(folder: Path) -> list[Path]:
    """All that is directly inside a folder but dot-files, ``f2`` before ``f10``."""
    from natsort import natsorted

    try:
        entries = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError as error:
        raise InputError(f"Could not read the folder {folder}: {error.strerror}.") from None
    return natsorted(entries, key=lambda path: path.name.casefold())


def pictures_in(folder: Path) -> list[Path]:
    """The pictures directly inside a folder, in order. There is at least one."""
    entries = entries_of(folder)
    folders = set(filter(os.path.isdir, entries))
    if pictures := [path for path in entries if is_picture_name(path.name) and path not in folders]:
        return pictures

    if videos := [path for path in entries if path.suffix.lower() in VIDEO_SUFFIXES | BAG_SUFFIXES]:
        advice = f"Give its videos by name, such as {min(videos)}."
    elif folders:
        advice = f"Folders inside it are not searched: give one of them, such as {min(folders)}."
    else:
        advice = "Pictures have names that end in .jpg, .png, .heic, .webp, .tif or the like."
    raise InputError(f"The folder {folder} holds no pictures. {advice}")
