"""What every reader of a label file needs: its content, its numbers, and the pictures it means."""

from __future__ import annotations

import json
import math
import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Any
from urllib.parse import unquote

from showtell.core.errors import InputError
from showtell.sources.files import is_picture_name

MOST_BYTES = 1_000_000_000
"""A label file is parsed whole, which takes several times its size in memory."""


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Put the file's name before whatever is found wrong with it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"Could not import {path}: {error}") from None


def label_text(path: Path, most_bytes: int = MOST_BYTES) -> str:
    """The file's text, without any byte order mark. Its errors leave naming it to the caller."""
    try:
        if (size := path.stat().st_size) > most_bytes:
            raise InputError(f"it is {in_units(size)}, and the limit is {in_units(most_bytes)}.")
        content = path.read_bytes()
        return content.decode(json.detect_encoding(content))
    except OSError as error:
        raise InputError(f"{error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text. Save it again as UTF-8.") from None


def numbers(values: Iterable[Any], what: str) -> list[float]:
    """Some exporters put their numbers in quotes."""
    found = []
    for value in values:
        try:
            found.append(float(value))
        except (TypeError, ValueError, OverflowError):
            found.append(math.nan)
        if not math.isfinite(found[-1]):
            raise InputError(f"{what} holds {quoted(value)}, which is not a number.")
    return found


def quoted(value: object) -> str:
    """As it stands in the file, kept to one line."""
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 120 else f"{text[:40]}...{text[-70:]}"


def in_units(size: int) -> str:
    """Rounded up, so that a size just past a limit does not read as the limit itself.

    Example:
        >>> in_units(1_000_000_000), in_units(1_000_001)
        ('1 GB', '1.01 MB')
    """
    unit, name = (10**9, "GB") if size >= 10**9 else (10**6, "MB")
    return f"{-(-size * 100 // unit) / 100:g} {name}"


class PictureLocator:
    """Labelling tools write paths from their own machine, so only a path's tail can be trusted."""

    def __init__(self, label_file: Path) -> None:
        self._label_file = label_file
        beside = label_file.parent
        # COCO itself and CVAT keep annotations/ next to the folders of pictures.
        is_set_apart = beside.resolve().name.lower() == "annotations"
        self.folder = beside.resolve().parent if is_set_apart else beside
        self._real_folder = self.folder.resolve()

    def locate(self, file_name: str) -> Path | None:
        """The picture whose path shares the longest tail with this name; None if there is none."""
        written = PureWindowsPath(file_name)  # which splits at either slash
        if not written.anchor and ".." not in written.parts:
            direct = self.folder.joinpath(*written.parts)
            if is_inside(direct, self._real_folder):
                return direct

        wanted = _tail_first(written.parts)
        namesakes = self._by_name.get(wanted[0], []) if wanted else []
        inside = (path for path in namesakes if is_inside(path, self._real_folder))
        fits = {path: self._fit(path, wanted) for path in inside}
        best_fit = max(fits.values(), default=None)
        best = sorted(path for path, fit in fits.items() if fit == best_fit)
        if len(best) > 1:
            raise InputError(
                f'"{file_name}" could be {best[0]} or {best[1]}. Put its folder in its file_name.'
            )
        return best[0] if best else None

    def _fit(self, path: Path, wanted: list[str]) -> tuple[int, bool]:
        """The length of the shared tail; then whether it is train/ for instances_train.json."""
        found = _tail_first(path.relative_to(self.folder).parts)
        shared = 0
        while shared < min(len(found), len(wanted)) and found[shared] == wanted[shared]:
            shared += 1
        return shared, self._label_file.stem.casefold().rpartition("_")[2] in found

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        paths = defaultdict(list)
        for path in files_under(self.folder):
            if is_picture_name(path.name):
                paths[comparable(path.name)].append(path)
        return paths


def files_under(folder: Path) -> Iterator[Path]:
    """At any depth and in order of name, without hidden ones or those in linked folders."""
    for parent, inner_folders, names in os.walk(folder):
        inner_folders[:] = sorted(filter(is_shown, inner_folders))
        yield from (Path(parent, name) for name in sorted(filter(is_shown, names)))


def is_shown(name: str) -> bool:
    """Not hidden, nor macOS's litter in a zip, nor the contact sheets of a memory kept here."""
    return not (name.startswith(".") or name == "__MACOSX" or name.endswith(".sheets"))


def is_inside(path: Path, real_folder: Path) -> bool:
    """Whether it is an ordinary file that no link takes out of the folder."""
    # Unlike Path.is_file, this answers False for a name that is too long.
    return os.path.isfile(path) and path.resolve().is_relative_to(real_folder)  # noqa: PTH113


def _tail_first(parts: tuple[str, ...]) -> list[str]:
    return [comparable(part) for part in reversed(parts)]


def comparable(name: str) -> str:
    """Windows ignores case, macOS stores accents apart, and web tools write a space as %20."""
    return unicodedata.normalize("NFC", unquote(name)).casefold()
