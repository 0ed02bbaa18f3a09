"""The JSON file that Google Takeout puts beside each photo and video."""

from __future__ import annotations

import json
import os
import re
import unicodedata
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import chain
from pathlib import Path

_LONGEST_STEM = 46
"""The JSON file's name is cut to this, before a copy's number and ``.json`` are added."""
_NEW_NAMING = ".supplemental-metadata"
"""Follows the photo's name since 2024, as far as there is room."""
_EDITED = re.compile(
    "-(edited|bearbeitet|bewerkt|editado|edytowane|ha editado|modificato|modifié|編集済み)$"
)
"""An edited copy, named in the account's language, shares its original's file."""
_COPY = re.compile(r"(.+)(\([0-9]+\))")
_CLIPS, _STILLS = (".mp4", ".mov"), (".HEIC", ".JPG", ".JPEG", ".HEIF")
"""A Live Photo is two files of one name, and only the still gets a JSON file."""


def takeout_date(path: Path) -> datetime | None:
    """When Google Photos says that it was taken."""
    for name in chain.from_iterable(map(_json_names, _with_stills(path))):
        if os.path.isfile(file := path.parent / name):  # noqa: PTH113 (the name may be too long)
            seconds = int(json.loads(file.read_bytes())["photoTakenTime"]["timestamp"])
            return datetime.fromtimestamp(0, UTC) + timedelta(seconds=seconds)
    return None


def _with_stills(path: Path) -> Iterator[Path]:
    """The still itself may be in another of the export's archives."""
    yield path
    if path.suffix.lower() in _CLIPS:
        yield from (path.with_suffix(one) for still in _STILLS for one in (still, still.lower()))


def _json_names(path: Path) -> Iterator[str]:
    """The likeliest first. That of ``a(1).jpg`` is ``a.jpg(1).json``, unless it had that name."""
    readings = [(path.stem, "")]
    if copy := _COPY.fullmatch(path.stem) or _COPY.fullmatch(_unedited(path.stem)):
        readings.insert(0, (copy[1], copy[2]))
    for stem, number in readings:
        for title in dict.fromkeys([stem + path.suffix, _unedited(stem) + path.suffix]):
            starts = [title + _NEW_NAMING[:length] for length in range(len(_NEW_NAMING), -1, -1)]
            for start in dict.fromkeys([*starts, title[:_LONGEST_STEM]]):
                yield f"{start}{number}.json"
    yield f"{path.stem}.json"  # It was uploaded with no suffix.


def _unedited(stem: str) -> str:
    return _EDITED.sub("", unicodedata.normalize("NFC", stem))
