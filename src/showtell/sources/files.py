"""Which files count as pictures or videos, and in what order a folder is read."""

from __future__ import annotations

import os
import re
import stat
from pathlib import Path

from showtell.core.errors import InputError
from showtell.sources.addresses import path_label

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
RAW_SUFFIXES = frozenset({
    ".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".dng", ".erf", ".fff", ".gpr", ".iiq", ".k25",
    ".kdc", ".mef", ".mos", ".mrw", ".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2", ".rwl", ".sr2",
    ".srf", ".srw", ".x3f",
})  # fmt: skip
"""Cameras' RAW files. All that could be read of one is its preview."""
RAW_ADVICE = "RAW files are not read: export them as JPEG, HEIC or TIFF."

_LITTER = re.compile(
    r"""
    \..*  # Hidden. macOS leaves a ._a.jpg beside each a.jpg.
    | @eaDir | @sharebin | @tmp | \#recycle | \#snapshot  # Synology
    | @__thumb | @Recycle | @Recently-Snapshot | @Transcode  # QNAP
    | ~snapshot | ~snapsht  # NetApp
    | \$Recycle\.Bin | (?-i:RECYCLER) | System\ Volume\ Information  # Windows
    | (eh)?Thumbs\.db | desktop\.ini
    | __MACOSX | Network\ Trash\ Folder | Temporary\ Items  # macOS
    | lost\+found  # Linux
    | .*\.lrdata  # Lightroom's previews
    | (?-i:THMBNL)  # A Sony card's stills of its clips
    | .*\.sheets  # A memory's own contact sheets
    """,
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)


def is_shown(name: str) -> bool:
    """Whether a walk takes this file or folder: not a system's thumbnails, bins or snapshots."""
    return not _LITTER.fullmatch(name)


def is_shown_in(folder: Path, path: Path) -> bool:
    """For what a glob has found."""
    return all(map(is_shown, path.relative_to(folder).parts))


def require_file(path: str | os.PathLike[str]) -> None:
    """Refuse all but an ordinary file with something in it. A pipe could block for ever."""
    try:
        status = Path(path).stat()
    except (FileNotFoundError, NotADirectoryError, ValueError):
        problem = "there is no such file or folder"
    except OSError as error:
        problem = str(error.strerror)
    else:
        if not os.fspath(path):
            raise InputError("The source's name is empty. Give a path, a number or an address.")
        if stat.S_ISREG(status.st_mode) and status.st_size:
            return
        problem = "it is empty" if stat.S_ISREG(status.st_mode) else "it is not an ordinary file"
    # Raised out here, so that the error keeps no link to one that holds a mistyped address.
    raise InputError(f"Could not read {path_label(os.fspath(path))}: {problem}.")


def raw_refusal(label: str) -> InputError:
    return InputError(
        f"Could not read {label}: it is a camera's RAW file. Export it as JPEG, HEIC or TIFF."
    )


def has_raw_files(entries: list[Path]) -> bool:
    return any(path.suffix.lower() in RAW_SUFFIXES for path in entries)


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
    return is_shown(name) and Path(name).suffix.lower() in PICTURE_SUFFIXES


def entries_of(folder: Path) -> list[Path]:
    """What is shown directly inside a folder, ``f2`` before ``f10``."""
    from natsort import natsorted

    try:
        entries = sorted(path for path in folder.iterdir() if is_shown(path.name))
    except OSError as error:
        raise InputError(f"Could not read the folder {folder}: {error.strerror}.") from None
    if folder.suffix == ".photoslibrary":  # The rest of Apple's library is thumbnails and renders.
        entries = [path for path in entries if path.name in ("originals", "Masters")]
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
    elif has_raw_files(entries):
        advice = RAW_ADVICE
    else:
        advice = "Pictures have names that end in .jpg, .png, .heic, .webp, .tif or the like."
    raise InputError(f"The folder {folder} holds no pictures. {advice}")
