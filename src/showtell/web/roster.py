"""Which object is which, while any process renames and merges them."""

from __future__ import annotations

import hashlib
import threading
from contextlib import suppress

from pydantic import BaseModel, Field

import showtell
from showtell.web.messages import colour

_COVER_VIEWS = 3


class KnownObject(BaseModel):
    id: int = Field(description="Stays through renaming, and is never given to another.")
    merged: list[int] = Field(description="The ids of those that this server saw merged into it.")
    revision: str = Field(description="Stands for this object, with this name and these views.")
    name: str
    named: bool = Field(description="False for a discovered thing that nobody has renamed.")
    views: int
    lessons: int
    colour: str
    cover: list[int] = Field(description="The ids of a few of its views, far apart.")


class Roster:
    """A view keeps its id through a merge, which tells what became of the object that had it."""

    def __init__(self, memory: showtell.Memory) -> None:
        self._memory = memory
        self.identity = hashlib.sha256(bytes(memory.path.resolve())).hexdigest()[:16]
        self._listed: list[KnownObject] = []
        self._views: dict[str, list[int]] = {}  # By revision: open pages ask every second.
        self._lock = threading.Lock()

    def objects(self) -> list[KnownObject]:
        with self._lock:
            objects, views = self._read()
            self._listed = [self._described(one, views[one.revision]) for one in objects]
            self._views = views
            return self._listed

    def _read(self) -> tuple[list[showtell.ObjectInfo], dict[str, list[int]]]:
        while True:
            with suppress(showtell.UnknownObjectError, showtell.ChangedError):  # Meanwhile.
                objects = self._memory.objects()
                views = {o.revision: self._views.get(o.revision) or self._shown(o) for o in objects}
                return objects, views

    def _shown(self, one: showtell.ObjectInfo) -> list[int]:
        views = self._memory.views(one.name)
        self._memory.check_revisions([one.revision])
        return [view.id for view in views if view.role == "is"]

    def _described(self, one: showtell.ObjectInfo, views: list[int]) -> KnownObject:
        own = set(views)
        forebears = [old for old in self._listed if not own.isdisjoint(self._views[old.revision])]
        return KnownObject(
            **vars(one),
            merged=sorted({each for old in forebears for each in (old.id, *old.merged)} - {one.id}),
            colour=colour(one.name),
            cover=views[:: max(1, len(views) // _COVER_VIEWS)][:_COVER_VIEWS],
        )


class Identifier:
    """Tells which object each find of one search is, through renames and merges meanwhile.

    Frames are searched ahead, so a find may bear an old name. If that could mean either of two
    objects, this raises `ChangedError`.
    """

    def __init__(self, roster: Roster) -> None:
        self._roster = roster
        self._holders = {one.name: one.id for one in roster.objects()}
        self._tracks: set[tuple[int | None, str]] = set()

    def __call__(self, found: showtell.Detection) -> int:
        if found.track is None or (found.track, found.name) not in self._tracks:
            now = {one.name: one.id for one in self._roster.objects()}
            self._holders = now | self._holders
            if found.name not in self._holders or not now.items() <= self._holders.items():
                raise showtell.ChangedError("A name passed to another object. Search again.")
            self._tracks.add((found.track, found.name))
        return self._holders[found.name]
