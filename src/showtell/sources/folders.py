"""A folder to be searched, as the videos and runs of pictures that it holds."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator
from itertools import groupby
from pathlib import Path
from typing import TypeVar, cast

from showtell.core.errors import InputError
from showtell.sources.albums import links_into
from showtell.sources.files import (
    RAW_ADVICE,
    VIDEO_SUFFIXES,
    bag_files,
    entries_of,
    has_raw_files,
    is_picture_name,
)
from showtell.sources.kinds import Bag, Classified, SourceLike, classify

# os.path's tests answer False where Path's raise, as in a folder that may not be entered.
# ruff: noqa: PTH112

Given = TypeVar("Given", bound=SourceLike)


def source_parts(source: Given, *, recursive: bool = False) -> list[Given | str | Bag | list[str]]:
    """A folder's contents in natural order: each video's path, and a list for each run of pictures.

    Any other source is its own one part. So is an inner folder that cannot be read, which says
    why when it is opened.

    Raises:
        InputError: the folder cannot be read, or holds nothing to search.
    """
    whole = classify(source)
    parts = parts_of(whole, recursive)
    if parts[0] is whole:
        return [source]
    return [cast(str | Bag | list[str], part.source) for part in parts]


def parts_of(whole: Classified, recursive: bool | None = None) -> list[Classified]:
    """As `source_parts`. `recursive` is None for a caller that offers no such choice."""
    if whole.kind != "folder" or (folder := whole.path) is None:
        return [whole]
    topic = getattr(whole.source, "topic", None)
    parts: list[SourceLike] = []
    walked = [os.path.realpath(folder)] if recursive else []
    for are_pictures, run in groupby(walk(folder, bool(recursive), set(), walked), _is_picture):
        if are_pictures:
            parts.append([str(path) for path in run])
        else:
            parts += [Bag(path, topic) if topic and bag_files(path) else str(path) for path in run]
    if parts:
        return list(map(classify, parts))
    entries = entries_of(folder)
    inner = next(filter(os.path.isdir, entries), None)
    if inner and recursive is None:
        advice = f"Give the folders inside it by name, such as {inner}."
    elif inner and not recursive:
        advice = "To search the folders inside it, add --recursive."
    elif has_raw_files(entries):
        advice = RAW_ADVICE
    else:
        advice = "Their names end in .jpg, .png, .heic, .mp4, .mov, .mkv or the like."
    raise InputError(f"The folder {folder} holds no pictures or videos. {advice}")


def walk(
    folder: Path, recursive: bool, visited: set[str], walked: Collection[str] = ()
) -> Iterator[Path]:
    """Links are followed, but no folder is read twice, nor an album of what lies in `walked`."""
    visited.add(os.path.realpath(folder))
    repeats = links_into(folder, walked)
    for path in (one for one in entries_of(folder) if one.name not in repeats):
        try:
            if bag_files(path) or _is_picture(path):
                yield path
            elif not os.path.isdir(path):
                if path.suffix.lower() in VIDEO_SUFFIXES:
                    yield path
            elif recursive and os.path.realpath(path) not in visited:
                yield from walk(path, recursive, visited, walked)
        except InputError:
            yield path


def _is_picture(path: Path) -> bool:
    return is_picture_name(path.name) and not os.path.isdir(path)
