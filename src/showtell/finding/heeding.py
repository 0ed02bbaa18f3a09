"""How a running presence hears of answers, renames and forgetting, from whichever process."""

from __future__ import annotations

import threading
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

from showtell.core.closable import Closable
from showtell.core.detection import Detection
from showtell.core.errors import StoreError
from showtell.finding.result import Result
from showtell.finding.visits import Visit
from showtell.store import catalogue
from showtell.store.database import Database
from showtell.store.history.answers import Look, StoredAnswer, is_denied, read_answers, shares

if TYPE_CHECKING:
    from showtell.finding.presence import Presence

PAUSE = 0.5
"""Seconds between looks at the memory."""
_FOLLOWED = 0.3
"""The IoU between two frames of a denied thing that is still being tracked."""
_LISTED = "SELECT id, name FROM objects WHERE id IN (SELECT object FROM views WHERE role = 'is')"


class Knowledge(NamedTuple):
    """One revision of the memory: its objects' names by id, and its answers, newest first."""

    revision: int
    names: Mapping[int, str]
    answers: Sequence[StoredAnswer]

    @property
    def newest(self) -> int:
        return self.answers[0].view if self.answers else 0


class Listener(Closable):
    """Reads the memory on a thread of its own, so that no frame waits for it."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._presences: list[Presence] = []
        self._known: Knowledge | None = None
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._run, name="showtell answers", daemon=True)

    def add(self, presence: Presence) -> None:
        self._presences = [*self._presences, presence]
        if self._thread.ident is None:
            self._thread.start()

    def close(self) -> None:
        self._closed.set()
        if self._thread.ident is not None:
            self._thread.join()

    def _run(self) -> None:
        while not self._closed.is_set():
            with suppress(StoreError):  # It is busy, or the search will meet that too.
                known = self._read()
                for presence in self._presences:
                    self._link(presence, known)
                    presence.heed(known)
                self._known = known
            self._closed.wait(PAUSE)

    def _read(self) -> Knowledge:
        with self._database.reading(patience=0) as connection:
            revision, old = catalogue.revision(connection), self._known
            if old and old.revision == revision:
                return old
            names, answers = dict(connection.execute(_LISTED)), read_answers(connection)
        seen = {one.view: one.seen for one in old.answers} if old else {}
        for answer in answers:
            answer.seen = seen.get(answer.view)
        return Knowledge(revision, names, answers)

    def _link(self, presence: Presence, known: Knowledge) -> None:
        heard = (self._known or known).newest
        for visit, trace in presence.traces() if known.answers else ():
            compared = visit.compared
            unheard = takewhile(lambda answer: answer.view > compared, known.answers)  # noqa: B023
            for answer in filter(trace.is_near, unheard):
                with self._database.reading(patience=0) as connection:
                    answer.load(connection)
                if trace.is_meant_by(answer, is_news=answer.view > heard):
                    visit.answers |= {answer.view}
            visit.compared = known.newest


class Objections:
    """Mends a search's results, which lag behind the memory until the engine has learned anew."""

    def __init__(self, linger: float) -> None:
        self.answers: Sequence[StoredAnswer] = ()
        self._linger = linger
        self._former_names: dict[str, str | None] = {}
        self._muted: dict[Visit, tuple[Detection, float]] = {}

    def rename(self, renamed: Mapping[str, str | None], names: Collection[str]) -> None:
        """`renamed` has None for what is forgotten, and `names` are all that are in use."""
        former = {old: new and renamed.get(new, new) for old, new in self._former_names.items()}
        self._former_names = {o: new for o, new in {**former, **renamed}.items() if o not in names}

    def mute(self, visit: Visit) -> None:
        """Pass over a denied thing for as long as it is tracked, however its look changes."""
        self._muted[visit] = visit.last.found, visit.last.time

    def heeded(self, result: Result) -> list[Detection]:
        """Its detections under today's names, less those that a person has denied."""
        detections = [
            found if name == found.name else replace(found, name=name)
            for found in result.detections
            if (name := self._former_names.get(found.name, found.name))
        ]
        self._muted = {
            visit: (found, time)
            for visit, (found, time) in self._muted.items()
            if visit.is_denied and 0 <= result.time - time <= max(self._linger, 1)
        }
        return [one for one in detections if not self._is_denied(one, result)]

    def _is_denied(self, found: Detection, result: Result) -> bool:
        for visit, (last, _) in self._muted.items():
            is_its_track = (visit.name, last.track) == (found.name, found.track)
            if is_its_track and last.box.iou(found.box) > _FOLLOWED:
                self._muted[visit] = found, result.time
                return True
        if (picture := result.picture) is None:
            return False
        place = shares(found.box, picture.size)
        near = [one for one in self.answers if one.seen and one.is_at(place)]
        if not any(is_denied(found.name, [one]) for one in near):
            return False
        look = Look(picture.pixels)
        return is_denied(found.name, (one for one in near if one.shows_the_same(place, look)))
