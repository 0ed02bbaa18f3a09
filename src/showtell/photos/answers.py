"""What people have said of indexed photos, which holds there whatever the engine last found."""

from __future__ import annotations

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from showtell.core.detection import Detection
from showtell.core.errors import InputError
from showtell.core.evidence import Role
from showtell.core.names import storable
from showtell.photos.reading import frame_of
from showtell.store.index import entries, marks
from showtell.store.index.entries import Placed
from showtell.store.index.file import IndexFile, record_setting, setting
from showtell.store.index.marks import Reach, Statement

if TYPE_CHECKING:
    from showtell.core.frame import Frame

_SAME_PLACE = 0.3
"""IoU. Low, so that a second try at an answered thing's outline counts as that thing."""
_COMPARED_SIDE, _GLANCE = 256, (16, 16)
_NOISE = 24
"""Levels by which resampling and JPEG can change a pixel of a glance."""


class Answered(NamedTuple):
    """The statements about each picture, and the files' contents that were denied as a whole."""

    said: dict[int, list[Statement]]
    denied: set[tuple[str | None, int]]

    def confirming(self, owner: int) -> list[int]:
        """The pictures of which it was said, if perhaps overruled since."""
        return [
            picture
            for picture, said in self.said.items()
            if any((one.role, one.owner) == (Role.IS, owner) for one in said)
        ]

    def noes(self, picture: int, owner: int) -> list[Statement]:
        """Those about the object that no later yes has overruled."""
        standing: list[Statement] = []
        for one in self.said.get(picture, ()):
            if (one.role, one.owner) == (Role.IS_NOT, owner):
                standing.append(one)
            elif one.owner == owner:
                standing = [no for no in standing if no.box.iou(one.box) <= _SAME_PLACE]
        return standing

    def denials(self, picture: int, owner: int) -> Iterator[Statement]:
        """Each of those noes, and any other name that the same answer gave its region."""
        for no in self.noes(picture, owner):
            yield no
            for one in self.said[picture]:
                is_instead = (one.lesson, one.role) == (no.lesson, Role.IS)
                if is_instead and one.box.iou(no.box) > _SAME_PLACE:
                    yield one

    def heeded(
        self, placed: Placed, owner: int, name: str, found: Sequence[Detection]
    ) -> tuple[list[Detection], bool]:
        """The object's finds as people have it, and whether one is confirmed."""
        if (placed.entry.digest, owner) in self.denied:
            return [], False
        kept, confirmed = list(found), list[Detection]()
        for one in self.said.get(placed.picture, ()):
            if one.owner == owner or one.role is Role.IS:
                kept, confirmed = (
                    [each for each in some if each.box.iou(one.box) <= _SAME_PLACE]
                    for some in (kept, confirmed)
                )
            if (one.role, one.owner) == (Role.IS, owner):
                there = (each for each in found if each.box.iou(one.box) > _SAME_PLACE)
                confirmed.append(next(there, Detection(name, 1.0, one.box)))
        return sorted(kept + confirmed, key=lambda one: -one.score), bool(confirmed)


def answered(index: IndexFile) -> Answered:
    statements = locate_statements(index)
    pictures: dict[str, list[tuple[int, Reach]]] = defaultdict(list)
    with index.reading() as connection:
        for (picture, view), reach in marks.marks(connection).items():
            if reach != "none":
                pictures[view].append((picture, reach))
        marked = {picture for some in pictures.values() for picture, _ in some}
        digests = {one.picture: one.entry.digest for one in entries.placed(connection, marked)}
    said, denied = defaultdict(list), set()
    for one in statements:
        for picture, reach in pictures[one.view]:
            said[picture].append(one)
            if one.role is Role.IS:
                denied.discard((digests.get(picture), one.owner))
            elif reach == "file":
                denied.add((digests.get(picture), one.owner))
    return Answered(dict(said), denied)


def locate_statements(index: IndexFile) -> list[Statement]:
    """Mark the pictures that they are about, once, so that the marks follow moves and copies."""
    with index.database.reading() as memory:
        statements = marks.statements(memory)
    views = hashlib.sha256(repr([one.view for one in statements]).encode()).hexdigest()
    with index.reading() as connection:
        state = f"{views} {(generation := entries.generation(connection))}"
        if not (statements and generation) or setting(connection, "located") == state:
            return statements
        known = marks.marks(connection)
        located = {view for (_, view), reach in known.items() if reach != "none"}
        waiting = [one for one in statements if one.view not in located]
        namesakes = entries.placed_by_name(connection, {Path(one.source).name for one in waiting})
    found: list[tuple[int, str, Reach]] = []
    for one in waiting:
        for placed in _candidates(one, namesakes.get(Path(one.source).name, ())):
            if (placed.picture, one.view) not in known:
                with suppress(InputError):  # It is tried again when its disk is back.
                    is_it = _shows(index, one, frame_of(placed, _COMPARED_SIDE))
                    found.append((placed.picture, one.view, "region" if is_it else "none"))
    with index.writing() as connection:
        marks.save_marks(connection, found)
        record_setting(connection, "located", state)
    return statements


def _candidates(statement: Statement, namesakes: Iterable[Placed]) -> Iterator[Placed]:
    """A source may be relative to a folder that is not known any more."""
    source = Path(os.path.normpath(statement.source))
    tail = tuple(part for part in source.parts if part != os.pardir)
    for one in namesakes:
        path = one.entry.path
        if (one.still.frame, one.still.size) == (statement.frame, statement.size) and (
            Path(storable(path)).parts[-len(tail) :] == tail
            or os.path.realpath(path) == os.path.realpath(source)
        ):
            yield one


def _shows(index: IndexFile, statement: Statement, frame: Frame) -> bool:
    """The file may have been replaced since, or only share a name."""
    import numpy as np

    from showtell.store.images import decode_pixels
    from showtell.vision.resize import resize

    with index.database.reading() as memory:
        jpeg = marks.stored_jpeg(memory, statement.image)
    with suppress(OSError, SyntaxError, ValueError):  # A search will report the damage.
        then, now = (resize(one, *_GLANCE) for one in (decode_pixels(jpeg or b""), frame.pixels))
        return bool(np.abs(then.astype(int) - now).max() <= _NOISE)
    return False
