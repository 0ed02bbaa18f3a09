"""The photo library as it stands, read without any network."""

from __future__ import annotations

import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Literal, TypeAlias

from showtell.core.detection import DEFAULT_THRESHOLD, Detection
from showtell.core.errors import InputError, UnknownObjectError
from showtell.core.frame import Frame
from showtell.engines.detector_cache import DetectorCache
from showtell.finding.search import check_threshold
from showtell.photos import disk
from showtell.photos.answers import Answered, answered
from showtell.photos.outcomes import IndexedFolder, Photo
from showtell.photos.reading import frame_of, program_version
from showtell.sources.addresses import path_label
from showtell.store import catalogue, edits
from showtell.store.index import entries, marks, verdicts
from showtell.store.index.entries import Placed
from showtell.store.index.file import IndexFile, setting

if TYPE_CHECKING:
    from showtell.teaching.outcomes import Corrected
    from showtell.teaching.questions import Question

Order: TypeAlias = Literal["date", "doubt", "score"]

_ORDERS: dict[Order, Callable[[Photo], tuple[float, ...]]] = {
    "date": lambda photo: (-photo.taken.timestamp(), photo.id),
    "doubt": lambda photo: (
        photo.is_confirmed,
        abs(photo.score - DEFAULT_THRESHOLD),
        photo.id,
    ),
    "score": lambda photo: (-photo.score, photo.id),
}
_NEAR_MISS = 0.1
"""The score from which a miss is worth a person's look."""
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)  # Windows has no `fromtimestamp` for an older scan.


def searched_at(threshold: float) -> float:
    """A lower threshold makes the engine look further, but a higher one only reports less."""
    return min(threshold, DEFAULT_THRESHOLD)


class PhotoLibrary:
    """The indexed folders, their photos by id, and the verdicts so far. Get it from a `Memory`."""

    def __init__(self, detectors: DetectorCache) -> None:
        self._detectors, self._database = detectors, detectors.database
        self._index = IndexFile(detectors.database)

    @property
    def revision(self) -> str:
        """Changes with the photos, the verdicts and the answers, whichever process makes them."""
        with self._database.reading() as memory:
            taught = catalogue.revision(memory)
        index = disk.entry_of(str(self._index.path))
        return f"{taught} {index and index.stamp}"

    def folders(self) -> list[IndexedFolder]:
        with self._index.reading() as connection:
            counts = {one: entries.count(connection, one) for one in entries.folders(connection)}
            unfinished = entries.unfinished(connection)
        # Only now, so that no writer waits for a disk to spin up.
        return [
            IndexedFolder(one, counts[one], disk.is_away(one), one in unfinished) for one in counts
        ]

    def remove(self, folder: str | os.PathLike[str]) -> int:
        """Take a folder out of the index. Returns how many photos went. No file is touched."""
        given, known = os.fspath(folder), [one.path for one in self.folders()]
        if "\0" in given or (path := os.path.realpath(given)) not in known:
            raise InputError(
                f"{path_label(given)} is not one of the indexed folders, so nothing was removed. "
                + (f"They are: {', '.join(known)}." if known else "There are none.")
            )
        with self._index.writing() as connection:
            return entries.remove_folder(connection, path)

    def listing(
        self, name: str | None = None, order: Order = "date", threshold: float = DEFAULT_THRESHOLD
    ) -> list[Photo]:
        """An object's photos as last searched, with all answers heeded; or else every photo.

        Args:
            order: ``date``, newest first; ``score``, surest first; or ``doubt``, least sure first,
                which takes in the near misses too and leaves the confirmed for last.
        """
        check_threshold(threshold)
        if order not in _ORDERS:
            raise InputError(f"There is no order {order!r}. Choose from: {', '.join(_ORDERS)}.")
        if name is None:
            with self._index.reading() as connection:
                firsts = {one.entry.id: one for one in reversed(entries.placed(connection))}
            away = self._away()
            photos = [_photo(one, away) for one in firsts.values()]
        else:
            owner, said = self.owner_of(name), answered(self._index)
            photos = [
                photo for photo, _ in self.hits(owner, name, threshold, said, near=order == "doubt")
            ]
        return sorted(photos, key=_ORDERS[order])

    def denied(self, name: str) -> list[Photo]:
        """The photos in which a person has said that something is not the object, newest first."""
        said = answered(self._index)
        return sorted(self._denied(self.owner_of(name), said, said.said), key=_ORDERS["date"])

    def is_settled(self, name: str, threshold: float = DEFAULT_THRESHOLD) -> bool:
        """Whether `Memory.photos` has nothing to search, so that the `listing` is its answer."""
        key, state = self.settlement(self.owner_of(name), threshold)
        with self._index.reading() as connection:
            return setting(connection, key) == state

    def photo(self, id: int, name: str | None = None) -> Photo:
        """With that object's finds, or else what was denied. Raises `UnknownObjectError`."""
        stills = self._stills(id)
        if name is not None:
            pictures, said = [one.picture for one in stills], answered(self._index)
            owner = self.owner_of(name)
            hits = self.hits(owner, name, DEFAULT_THRESHOLD, said, pictures, near=True)
            for photo in *(hit for hit, _ in hits), *self._denied(owner, said, pictures):
                if photo.id == id:
                    return photo
        return _photo(stills[0], self._away())

    def picture(self, id: int, frame: int | None = None, longest_side: int | None = None) -> Frame:
        """A photo, or one of a video's indexed frames. Raises `InputError` if it is unreadable."""
        for one in self._stills(id):
            if frame in (None, one.still.frame):
                return frame_of(one, longest_side)
        raise UnknownObjectError(f"Frame {frame} of photo {id} is not in the index.")

    def answer(self, name: str, answers: Mapping[int, bool | str]) -> list[Corrected]:
        """Save a correction for each of these listed photos, all or none.

        Args:
            answers: by id, True, False, or the name of the other thing that the best find is.
                Unless it is True, the whole photo leaves the object's listing.
        """
        from showtell.teaching.questions import save

        owner, said = self.owner_of(name), answered(self._index)
        pictures = [one.picture for id in answers for one in self._stills(id)]
        hits = self.hits(owner, name, DEFAULT_THRESHOLD, said, pictures, near=True, whole=True)
        by_id = {photo.id: (photo.detections[0], placed) for photo, placed in hits}
        if not by_id.keys() >= answers.keys():
            raise InputError(f'A photo is no longer listed for "{name}". Nothing was saved.')
        questions = {
            self._question(owner, *by_id[id]): verdict == name or verdict
            for id, verdict in answers.items()
        }
        saved = save(self._detectors, questions) if questions else []
        shown = {one.lesson: by_id[id][1].picture for one, id in zip(saved, answers, strict=True)}
        with self._database.reading() as memory:
            own = [one for one in marks.statements(memory) if one.lesson in shown]
        with self._index.writing() as connection:
            marks.save_marks(connection, [(shown[one.lesson], one.view, "file") for one in own])
        return saved

    def undo(self, lessons: Collection[int]) -> None:
        """Take back these corrections, all or none. One that is gone already is passed over."""
        edits.undo_corrections(self._database, lessons)
        self._detectors.invalidate()

    def take_back(self, name: str, ids: Iterable[int]) -> None:
        """Erase the noes to that object in these photos, and the names given instead; all or none.

        A photo that has none is passed over.
        """
        owner, said, views = self.owner_of(name), answered(self._index), defaultdict(list)
        for still in (still for id in ids for still in self._stills(id)):
            for one in said.denials(still.picture, owner):
                views[one.lesson].append(one.id)
        if views:
            edits.undo_views(self._database, views)
            self._detectors.invalidate()

    def owner_of(self, name: str) -> int:
        verdicts.erase_forgotten(self._index)  # A kill may have cut a `forget` short.
        with self._database.reading() as memory:
            return catalogue.object_id(memory, name)

    def name_of(self, owner: int) -> str:
        verdicts.erase_forgotten(self._index)
        for one in catalogue.list_objects(self._database):
            if one.id == owner:
                return one.name
        raise UnknownObjectError("The object has been forgotten or merged meanwhile.")

    def settlement(self, owner: int, threshold: float) -> tuple[str, str]:
        """The setting in which a finished question is noted, and all that its answer rests on."""
        with self._database.reading() as memory:
            evidence = marks.evidence(memory)
        with self._index.reading() as connection:
            generation = entries.generation(connection)
        program = program_version(self._detectors.engine)
        state = json.dumps([program, evidence, generation, self._away()])
        return f"settled {owner} {threshold}", hashlib.sha256(state.encode()).hexdigest()

    def hits(
        self,
        owner: int,
        name: str,
        threshold: float,
        said: Answered,
        pictures: Collection[int] | None = None,
        *,
        near: bool = False,
        whole: bool = False,
    ) -> list[tuple[Photo, Placed]]:
        """The files that show the object, in those pictures or any. Each has its best picture.

        Args:
            near: where there is no find, the best near miss stands in for one.
            whole: with masks and embeddings.
        """
        with self._index.reading() as connection:
            guesses = verdicts.detections(
                connection, owner, name, searched_at(threshold), pictures, whole=whole
            )
            found = {
                picture: [one for one in some if one.score >= threshold]
                or [one for one in some[:1] if near and one.score >= _NEAR_MISS]
                for picture, some in guesses.items()
            }
            wanted = {picture for picture in found if found[picture]}
            wanted |= {one for one in said.confirming(owner) if pictures is None or one in pictures}
            places = entries.placed(connection, wanted)
        away = self._away() if places else []
        best: dict[int, tuple[Photo, Placed]] = {}
        for one in places:
            detections, is_confirmed = said.heeded(one, owner, name, found.get(one.picture, ()))
            photo = _photo(one, away, detections, is_confirmed)
            if detections and (photo.id not in best or _merit(photo) > _merit(best[photo.id][0])):
                best[photo.id] = photo, one
        return list(best.values())

    def _denied(self, owner: int, said: Answered, pictures: Iterable[int]) -> list[Photo]:
        boxes = {picture: [no.box for no in said.noes(picture, owner)] for picture in pictures}
        with self._index.reading() as connection:
            places = entries.placed(connection, [picture for picture in boxes if boxes[picture]])
        firsts = {one.entry.id: one for one in reversed(places)}
        away = self._away() if places else []
        return [replace(_photo(one, away), denied=boxes[one.picture]) for one in firsts.values()]

    def _away(self) -> list[str]:
        with self._index.reading() as connection:
            folders = entries.folders(connection)
        return list(filter(disk.is_away, folders))

    def _stills(self, id: int) -> list[Placed]:
        with self._index.reading() as connection:
            if 0 < id < 2**63 and (stills := entries.placed(connection, file=id)):
                return stills
        raise UnknownObjectError(f"There is no photo {id} in the index.")

    def _question(self, owner: int, found: Detection, placed: Placed) -> Question:
        import numpy as np

        from showtell.store.images import PackedFrame
        from showtell.teaching.questions import Question, Sighting

        held = PackedFrame.of(frame_of(placed))
        if not disk.is_as_indexed(placed.entry):
            raise InputError(
                f"{held.source} has changed since it was indexed. Nothing was saved. "
                "Run: showtell index"
            )
        place, unused = (found.box, held.hash, held.source, held.time), np.zeros(0)
        sight = Sighting(owner, "", found.score, *place, unused, unused)
        return Question.about(found, sight, held, self._database.path)


def _merit(photo: Photo) -> tuple[bool, float]:
    return photo.is_confirmed, photo.score


def _photo(
    placed: Placed, away: list[str], found: Iterable[Detection] = (), is_confirmed: bool = False
) -> Photo:
    entry, (frame, time, size) = placed.entry, placed.still
    return Photo(
        entry.id or 0,
        entry.path,
        _EPOCH + timedelta(seconds=entry.taken),
        size,
        frame,
        time,
        list(found),
        bool(entry.is_video),
        is_confirmed,
        bool(entry.is_away or (away and entries.lies_in(entry.path, away))),
        entry.digest or "",
    )
