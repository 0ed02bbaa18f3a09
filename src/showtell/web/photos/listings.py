"""Which photos a grid has. Open pages ask every second, so each listing is kept until stale."""

from __future__ import annotations

import hashlib
import threading
import zlib
from datetime import datetime
from itertools import groupby
from time import monotonic
from typing import Literal, NamedTuple, TypeAlias

from pydantic import BaseModel, Field

import showtell
from showtell.web.photos.reader import box_of

_MOST_KEPT = 4
"""All of 30,000 photos take about 20 MB."""
_FRESH_SECONDS = 3.0

PhotoOrder: TypeAlias = Literal["date", "doubt", "denied"]
Standing: TypeAlias = Literal["found", "maybe", "confirmed", "denied"]


class PhotoGroup(BaseModel):
    key: str = Field(description="A month, such as 2024-05; by doubt, `unsure` or `confirmed`.")
    photos: list[tuple[int, int]] = Field(
        description="Each one's id, and a number that changes when its thumbnail does."
    )


class KeptListing(NamedTuple):
    stamp: str
    photos: dict[int, showtell.Photo]
    groups: list[PhotoGroup]
    near_misses: int
    made: float


class Listings:
    def __init__(self, memory: showtell.Memory) -> None:
        self._memory = memory
        self._kept: dict[tuple[str | None, PhotoOrder], KeptListing] = {}
        self._making = threading.Lock()

    def current(self, name: str | None, order: PhotoOrder) -> KeptListing:
        library = self._memory.library
        away = [one.is_away for one in library.folders()]
        objects = [one.revision for one in self._memory.objects()] if name else []
        facts = name, order, library.revision, away, objects
        stamp = hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
        with self._making:
            kept = self._kept.get((name, order))
            if kept is None or kept.stamp != stamp:
                kept = _listing(stamp, self._photos(name, order), order, away)
            # A new dictionary, so that `last` needs no lock.
            others = [item for item in self._kept.items() if item[0] != (name, order)]
            self._kept = dict([*others, ((name, order), kept)][-_MOST_KEPT:])
            return kept

    def last(self, name: str | None, order: PhotoOrder) -> KeptListing:
        """One just made will do. During a search, the current one is new at each request."""
        kept = self._kept.get((name, order))
        is_fresh = kept and monotonic() - kept.made < _FRESH_SECONDS
        return kept if kept and is_fresh else self.current(name, order)

    def _photos(self, name: str | None, order: PhotoOrder) -> list[showtell.Photo]:
        if order != "denied":
            return self._memory.library.listing(name, order)
        if name is None:
            raise showtell.InputError("Name the object whose denied photos are wanted.")
        return self._memory.library.denied(name)


def standing_of(photo: showtell.Photo) -> Standing | None:
    if not photo.detections:
        return "denied" if photo.denied else None
    if photo.is_confirmed:
        return "confirmed"
    return "found" if photo.score >= showtell.DEFAULT_THRESHOLD else "maybe"


def wall_time(photo: showtell.Photo) -> datetime:
    """As the camera's clock had it, and so the same in any browser's zone."""
    try:
        return photo.taken.astimezone().replace(tzinfo=None)
    except OSError:  # Windows knows no zone before 1970.
        return photo.taken.replace(tzinfo=None)


def _listing(
    stamp: str, photos: list[showtell.Photo], order: PhotoOrder, away: list[bool]
) -> KeptListing:
    def key(photo: showtell.Photo) -> str:
        if order == "doubt":
            return "confirmed" if photo.is_confirmed else "unsure"
        return wall_time(photo).isoformat()[:7]

    groups = [
        PhotoGroup(key=name, photos=[(one.id, _looks(one, away)) for one in some])
        for name, some in groupby(photos, key)
    ]
    near_misses = sum(standing_of(one) == "maybe" for one in photos)
    return KeptListing(stamp, {one.id: one for one in photos}, groups, near_misses, monotonic())


def _looks(photo: showtell.Photo, away: list[bool]) -> int:
    box = tuple(map(round, box_of(photo) or ()))
    facts = photo.source, photo.version, photo.frame, photo.is_away, away, box, standing_of(photo)
    return zlib.crc32(repr(facts).encode())
