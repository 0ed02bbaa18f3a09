"""What every reader of a label file needs: its content, its numbers, and the pictures it means."""

from __future__ import annotations

import json
import math
import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Any
from urllib.parse import unquote

from showtell.core.errors import InputError
from showtell.sources.files import is_picture_name, is_shown

MOST_BYTES = 1_000_000_000
"""A label file is parsed whole, which takes several times its size in memory."""


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Put the file's name before whatever is found wrong with it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"Could not import {path}: {error}") from None


def label_bytes(path: Path, most_bytes: int = MOST_BYTES) -> bytes:
    """Its errors leave naming the file to the caller."""
    try:
        if (size := path.stat().st_size) > most_bytes:
            raise InputError(f"it is {in_units(size)}, and the limit is {in_units(most_bytes)}.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{error.strerror}.") from None


def label_text(path: Path, most_bytes: int = MOST_BYTES) -> str:
    """As `label_bytes`, decoded and without any byte order mark."""
    content = label_bytes(path, most_bytes)
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text. Save it again as UTF-8.") from None


def trimmed(names: Iterable[str]) -> dict[str, str]:
    """Each class's name without stray outer spaces, unless only they tell it from another.

    Example:
        >>> list(trimmed(["cap ", "mug", "mug "]).values())
        ['cap', 'mug', 'mug ']
    """
    bare = {name: name.strip() for name in names}
    uses = Counter(bare.values())
    return {name: short if uses[short] == 1 else name for name, short in bare.items()}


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
    """Labelling tools write paths from their own machine, so only a path's tail can be trusted.

    Args:
        data_set: the folder that was given. It is searched if the label file's has no picture.
        whole: search that folder in any case.
    """

    def __init__(
        self, label_file: Path, data_set: Path | None = None, *, whole: bool = False
    ) -> None:
        self._label_file = label_file
        beside = label_file.parent
        if data_set and (whole or not any(is_picture_name(f.name) for f in files_under(beside))):
            beside = data_set
        # COCO itself, Pascal VOC and CVAT keep annotations/ next to the folders of pictures.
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
        if not wanted:
            return None
        return self._best(wanted[0], file_name, lambda path: self._fit(path, wanted))

    def namesake(self, label_file: Path, file_name: str) -> Path | None:
        """The nearest picture that is named like a label file of its own, if there is any."""
        folders = set(label_file.resolve().parent.parts)
        suffix = PureWindowsPath(file_name).suffix.lower()

        def fit(path: Path) -> tuple[int, bool, bool]:
            own = path.resolve().parent.parts
            # Pascal VOC keeps masks of the same name in SegmentationClass/ and SegmentationObject/.
            is_photo = not path.parent.name.startswith("Segmentation")
            return len(folders.intersection(own)), is_photo, path.suffix.lower() == suffix

        return self._best(comparable(label_file.stem), file_name, fit)

    def _best(self, key: str, name: str, fit: Callable[[Path], tuple[int, ...]]) -> Path | None:
        inside = (path for path in self._by_name.get(key, []) if is_inside(path, self._real_folder))
        fits = {path: fit(path) for path in inside}
        best_fit = max(fits.values(), default=None)
        best = sorted(path for path in fits if fits[path] == best_fit)
        if len(best) > 1:
            raise InputError(
                f'"{name}" could be {best[0]} or {best[1]}. Put its folder before its name.'
            )
        return best[0] if best else None

    def _fit(self, path: Path, wanted: list[str]) -> tuple[int, bool]:
        """The length of the shared tail; then whether it is train/ for instances_train.json."""
        found = _tail_first(path.relative_to(self.folder).parts)
        shared = 1
        while shared < min(len(found), len(wanted)) and found[shared] == wanted[shared]:
            shared += 1
        return shared, self._label_file.stem.casefold().rpartition("_")[2] in found

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        """Also by its name without the suffix, which some tools leave off."""
        paths = defaultdict(list)
        for path in files_under(self.folder):
            if is_picture_name(path.name):
                paths[comparable(path.name)].append(path)
                paths[comparable(path.stem)].append(path)
        return paths


def files_under(folder: Path) -> Iterator[Path]:
    """At any depth and in order of name, without hidden ones or those in linked folders."""
    for parent, inner_folders, names in os.walk(folder):
        inner_folders[:] = sorted(filter(is_shown, inner_folders))
        yield from (Path(parent, name) for name in sorted(filter(is_shown, names)))


def is_inside(path: Path, real_folder: Path) -> bool:
    """Whether it is an ordinary file that no link takes out of the folder."""
    # Unlike Path.is_file, this answers False for a name that is too long.
    return os.path.isfile(path) and path.resolve().is_relative_to(real_folder)  # noqa: PTH113


def _tail_first(parts: tuple[str, ...]) -> list[str]:
    return [comparable(part) for part in reversed(parts)]


def comparable(name: str) -> str:
    """Windows ignores case, macOS stores accents apart, and web tools write a space as %20."""
    return unicodedata.normalize("NFC", unquote(name)).casefold()
