"""Any Unicode text as a small picture, in whichever of this machine's fonts have its letters.

Pillow falls back on no other font, and Matplotlib's font manager would add 19 MB of wheels.
"""

from __future__ import annotations

import math
import os
import threading
import unicodedata
from functools import cache, lru_cache
from itertools import groupby
from pathlib import Path
from typing import cast

from PIL import Image, ImageDraw, ImageFont

MOST_LETTERS = 60
LINE_HEIGHT = 1.35
"""In ems: room for accents above and tails below."""
_BASELINE = 1.02

_FONT_FOLDERS = (
    "/usr/share/fonts",
    "/usr/local/share/fonts",
    "~/.local/share/fonts",
    "~/.fonts",
    "/System/Library/Fonts",
    "/Library/Fonts",
    "~/Library/Fonts",
    "${WINDIR}/Fonts",
    "${LOCALAPPDATA}/Microsoft/Windows/Fonts",
)
# Plain, wide-ranging faces of Linux, Windows and macOS. The others are tried after them.
_FAVOURITES = (
    "dejavusans", "notosans-regular", "segoeui", "helvetica", "arial unicode", "arial",
    "notosanscjk-regular", "msyh", "malgun", "nirmala", "seguiemj", "seguisym",
)  # fmt: skip
_BUILT_IN = ""
"""Pillow's own font, which has little beyond ASCII."""
_NO_FONT_HAS = "\U0010fffe"
_PROBE_SIZE = 16

# FreeType faces are shared through the caches below, and are not safe across threads.
_faces = threading.Lock()


@lru_cache(maxsize=512)
def lettering(text: str, size: int, widest: int) -> Image.Image:
    """One line as a grey mask, cut short with dots to fit `widest`. Cached, so do not alter it.

    A letter that no font has is spelled as its code, ``[U+676F]``, so that names stay distinct.
    """
    with _faces:
        letters = [_legible(letter) for letter in unicodedata.normalize("NFC", text)]
        kept = min(len(letters), MOST_LETTERS)
        while True:
            runs = _runs("".join(letters[:kept]) + ("..." if letters[kept:] else ""), size)
            width = math.ceil(sum(font.getlength(run) for font, run in runs))
            if width <= widest or kept <= 1:
                break
            kept -= 1

        mask = Image.new("L", (max(1, width), round(size * LINE_HEIGHT)))
        x = 0.0
        for font, run in runs:
            ImageDraw.Draw(mask).text((x, round(size * _BASELINE)), run, 255, font, anchor="ls")
            x += font.getlength(run)
        return mask


def _legible(letter: str) -> str:
    if letter.isspace():
        return " "
    # Joiners, direction marks and variation selectors have no shape of their own.
    if unicodedata.category(letter) == "Cf" or "\ufe00" <= letter <= "\ufe0f":
        return ""
    if unicodedata.category(letter) in ("Cc", "Cs") or _file_for(letter) is None:
        return f"[U+{ord(letter):04X}]"
    return letter


def _runs(text: str, size: int) -> list[tuple[ImageFont.FreeTypeFont, str]]:
    return [
        (_font(file or _BUILT_IN, size), "".join(letters))
        for file, letters in groupby(text, _file_for)
    ]


@lru_cache(maxsize=4096)
def _file_for(letter: str) -> str | None:
    """The first font that draws something other than its box for a missing letter."""
    for file in _font_files():
        try:
            font = _font(file, _PROBE_SIZE)
            if letter == " " or _shape(font, letter) != _shape(font, _NO_FONT_HAS):
                return file
        except OSError:  # Damaged, or made of bitmaps at one size, as colour emoji are.
            continue
    return None


def _shape(font: ImageFont.FreeTypeFont, letter: str) -> bytes:
    image = Image.new("L", (2 * _PROBE_SIZE, 2 * _PROBE_SIZE))
    ImageDraw.Draw(image).text((_PROBE_SIZE // 2, 0), letter, 255, font)
    return image.tobytes()


@lru_cache(maxsize=32)
def _font(file: str, size: int) -> ImageFont.FreeTypeFont:
    if file == _BUILT_IN:
        return cast(ImageFont.FreeTypeFont, ImageFont.load_default(size))
    return ImageFont.FreeTypeFont(file, size)


@cache
def _font_files() -> list[str]:
    files = {
        Path(folder, name)
        for root in _FONT_FOLDERS
        # Unlike Path.expanduser, this does not fail for a user who has no home.
        for folder, _, names in os.walk(os.path.expanduser(os.path.expandvars(root)))  # noqa: PTH111
        for name in names
        # macOS's LastResort answers every letter with a placeholder.
        if name.lower().endswith((".ttf", ".otf", ".ttc")) and "LastResort" not in name
    }

    def rank(file: Path) -> tuple[int, int, Path]:
        stem = file.stem.lower()
        # A family's plain face has its shortest name.
        return _FAVOURITES.index(stem) if stem in _FAVOURITES else len(_FAVOURITES), len(stem), file

    ranked = sorted(files, key=rank)
    favourites = sum(file.stem.lower() in _FAVOURITES for file in ranked)
    return [*map(str, ranked[:favourites]), _BUILT_IN, *map(str, ranked[favourites:])]
