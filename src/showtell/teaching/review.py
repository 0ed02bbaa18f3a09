"""A review: one search of some footage, and then questions, each chosen after the last answer."""

from __future__ import annotations

import logging
import math
import tempfile
import threading
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path

from showtell.core.closable import Closable
from showtell.core.detection import DEFAULT_THRESHOLD, Detection
from showtell.core.errors import InputError, UnknownObjectError
from showtell.core.evidence import Role
from showtell.core.files import write_privately
from showtell.core.frame import Frame, Unreadable
from showtell.core.job import Cancel, Job, Progress
from showtell.core.names import listed_names
from showtell.core.scratch import scratch_folder
from showtell.core.threads import overlapped
from showtell.drawing.boxes import jpeg_of
from showtell.engines.detector_cache import DetectorCache
from showtell.engines.protocol import Detector, Embedder
from showtell.sources.kinds import SourceLike
from showtell.sources.pictures import read_picture
from showtell.sources.survey import Survey
from showtell.store import catalogue
from showtell.store.images import PackedFrame
from showtell.teaching.doubts import (
    FAINTEST,
    LONG_SHOT,
    Doubts,
    OpenQuestion,
    Sighting,
    is_same_place,
    is_worth_asking,
)
from showtell.teaching.outcomes import DEFAULT_PICTURES, DEFAULT_SECONDS, Recount
from showtell.teaching.question_sheets import draw_questions
from showtell.teaching.questions import Question
from showtell.vision.thumbnail import Thumbnail

log = logging.getLogger(__name__)

_SECOND_LOOKS = 3
"""Pictures searched again before a question, unless none of them is still in doubt."""
_MOST_RECOUNTED = 64
"""Frames of footage, which must be held in RAM. Photos are read again, so all of them count."""


class Review(Closable):
    """Yields questions, the most useful first. One that gets no answer is skipped.

    Get one from `Memory.questions`. Threads may share it. Nothing is saved but by `Memory.answer`.

    Attributes:
        pictures: how many photos and frames it has searched.
        unreadable: each file that it could not read, with its `source` and `error`.
    """

    def __init__(
        self, detectors: DetectorCache, limit: int, only: str | Iterable[str] | None
    ) -> None:
        if limit < 1:
            raise InputError(f"The limit must be 1 or more questions an object, not {limit}.")
        self._detectors, self._database, self._limit = detectors, detectors.database, limit
        self._only = None
        if (names := listed_names(only)) is not None:
            with self._database.reading() as connection:
                self._only = {catalogue.object_id(connection, name) for name in names}
        self.pictures = 0
        self.unreadable: list[Unreadable] = []
        self._lock = threading.RLock()
        self._doubts = Doubts()
        self._asked: list[Sighting] = []
        self._found: list[tuple[str | PackedFrame, set[int]]] = []
        self._frames, self._stride = 0, 1
        self._scratch = ExitStack()
        self._folder: Path | None = None
        self._revision: int | None = None
        self._engine = detectors.engine
        self._catch_up()
        self._at_first = self._objects

    def __iter__(self) -> Review:
        return self

    def __next__(self) -> Question:
        self.rethink()
        for question in self.take():
            return question
        raise StopIteration

    def close(self) -> None:
        """Let go of the pictures, and erase any that `draw` wrote."""
        with self._lock:
            self._doubts, self._found, self._folder = Doubts(), [], None
            self._scratch.close()

    def add(
        self,
        *sources: SourceLike,
        recursive: bool = False,
        pictures: int = DEFAULT_PICTURES,
        seconds: float = DEFAULT_SECONDS,
        progress: Progress | None = None,
        cancel: Cancel | None = None,
    ) -> None:
        """Search these too, as `Memory.questions` does."""
        if pictures < 1 or not 0 < seconds < math.inf:
            raise InputError("The numbers of pictures and seconds must be over 0.")
        job = Job(progress, cancel)
        detector = self._detectors.current(job).detector
        if detector is None:
            raise UnknownObjectError(
                f"The memory {self._database.path} knows no objects yet, so there is nothing to "
                "ask about. Teach one first."
            )
        survey = Survey(sources, pictures, seconds, recursive, job)
        if survey.share < 1:
            log.info("Searching an even sample: one picture in %g.", round(1 / survey.share, 1))

        def searched(
            one: str | Frame | Unreadable,
        ) -> Unreadable | tuple[Frame, list[Detection], bool]:
            if isinstance(one, Unreadable):
                return one
            try:
                frame = read_picture(one)
            except InputError as error:
                return Unreadable(str(one), str(error))
            return frame, detector.find(frame), isinstance(one, str)

        done, failures = 0, []
        job.report("Finding", 0, survey.total)
        with closing(iter(survey)) as sample, closing(overlapped(searched, sample)) as outcomes:
            for done, outcome in enumerate(outcomes, start=1):
                if isinstance(outcome, Unreadable):
                    failures.append(outcome)
                else:
                    self.consider(detector, *outcome)
                job.report("Finding", done, survey.total and max(done, survey.total))
        job.report("Finding", done, done)
        if failures and len(failures) == done:
            raise InputError(failures[0].error)
        self.unreadable += failures

    def consider(
        self, detector: Detector, frame: Frame, guesses: list[Detection], is_file: bool = False
    ) -> None:
        """Take in what a search has found, weak guesses included."""
        with self._lock:
            self._catch_up()
            held = None
            if not is_file:
                if self._frames % self._stride == 0:
                    held = PackedFrame.of(frame)
                self._frames += 1
            if is_file or held:
                self._found.append((held or frame.source, self._ids(guesses)))
                self._thin()
            self.pictures += 1
        if any(one.score >= FAINTEST for one in guesses):
            self._pool(detector, frame, held or PackedFrame.of(frame), guesses)

    @property
    def waiting(self) -> int:
        """How many questions are left, as things stand. Answers often settle some."""
        with self._lock:
            asked = Counter(sight.owner for sight in self._asked)
            ready = Counter(doubt.sight.owner for doubt in self._ready())
            return sum(min(count, self._limit - asked[owner]) for owner, count in ready.items())

    def take(self, count: int = 1) -> list[Question]:
        """Up to so many questions, unlike each other, at once: no network is run."""
        taken: list[Question] = []
        with self._lock:
            self._catch_up()
            while len(taken) < count and (ranked := self._doubts.next_up(self._ready())):
                # One that `rethink` has confirmed beats a likelier one that may be settled by now.
                best = next(filter(self._is_current, ranked), ranked[0])
                self._asked.append(best.sight)
                self._doubts.settle(best.sight)
                name = self._objects[best.sight.owner].name
                renamed = replace(best.question.detection, name=name)
                taken.append(replace(best.question, name=name, detection=renamed))
        return taken

    def rethink(self, *, progress: Progress | None = None, cancel: Cancel | None = None) -> None:
        """Learn the answers so far, and look again at the likeliest next questions.

        That drops those which are settled, and betters the outlines of the rest. Iterating does
        it before each question. It may run on another thread while a person thinks.
        """
        if not self._detectors.parts(self._detectors.engine).engine.learns_quickly:
            return
        job, looks = Job(progress, cancel), 0
        while True:
            with self._lock:
                self._catch_up()
                ranked = self._doubts.next_up(self._ready())
                current = [self._is_current(one) for one in ranked]
                revision = self._revision
            if not ranked or current[0] or (looks >= _SECOND_LOOKS and any(current)):
                return
            detector = self._detectors.current(job).detector
            if detector is None:
                return
            Job(cancel=cancel).report("Finding", 0, None)
            held = ranked[0].question.held
            guesses = detector.find(frame := held.unpacked())
            with self._lock:
                self._catch_up()
                if self._revision == revision:  # Else an answer has come meanwhile.
                    self._pool(detector, frame, held, guesses)
                    looks += 1

    def renew(self) -> None:
        """Allow as many questions again, about regions not yet asked about."""
        with self._lock:
            self._asked = []

    def changes(
        self, *, progress: Progress | None = None, cancel: Cancel | None = None
    ) -> list[Recount]:
        """Search the pictures again, and count each object that has learned or fared otherwise."""
        job = Job(progress, cancel)
        with self._lock:
            self._catch_up()
            objects, found = self._objects, list(self._found)
        first = {one.revision for one in self._at_first.values()}
        taught = {number for number, one in objects.items() if one.revision not in first}
        if not taught or not (detector := self._detectors.current(job).detector):
            return []

        def again(earlier: tuple[str | PackedFrame, set[int]]) -> set[int] | None:
            kept = earlier[0]
            with suppress(InputError):  # A photo that has gone since is in neither count.
                frame = read_picture(kept) if isinstance(kept, str) else kept.unpacked()
                return self._ids(detector.find(frame))
            return None

        pictures, before, after = 0, Counter[int](), Counter[int]()
        for (_, then), now in job.mapped("Counting again", again, found):
            if now is not None:
                pictures += 1
                before.update(then)
                after.update(now)
        return [
            Recount(one.name, before[number], after[number], pictures)
            for number, one in objects.items()
            if number in taught or before[number] != after[number]
        ]

    def draw(self, *questions: Question) -> Path:
        """A picture of one question, or a numbered sheet of several, beside taught views.

        The file is private and temporary: the next call replaces it, and `close` erases it.
        """
        jpeg = jpeg_of(draw_questions(self._database, questions))
        with self._lock:
            if self._folder is None:
                folder = scratch_folder(Path(tempfile.gettempdir()), "showtell-review-")
                self._folder = self._scratch.enter_context(folder)
            write_privately(path := self._folder / "question.jpg", jpeg, "draft")
        return path

    def _catch_up(self) -> None:
        """With whatever has been answered, renamed or forgotten, by anyone."""
        with self._database.reading() as connection:
            revision = catalogue.revision(connection)
            if revision == self._revision:
                return
            self._marked = catalogue.marked_regions(connection)
        self._objects = {one.id: one for one in catalogue.list_objects(self._database)}
        self._revision, engine = revision, self._detectors.engine
        if engine != self._engine:  # Its embeddings and scores are not the other's.
            self._engine, self._doubts = engine, Doubts()
        self._doubts.keep(lambda doubt: doubt.sight.owner in self._objects)
        for doubt in self._doubts.open:
            if self._roles(doubt.sight):
                self._doubts.settle(doubt.sight)

    def _roles(self, sight: Sighting) -> set[Role]:
        """What lessons and answers have said of that region."""
        marked = self._marked.get(sight.picture, ())
        return {role for box, role in marked if is_same_place(box, sight.box)}

    def _ids(self, guesses: Iterable[Detection]) -> set[int]:
        found = {one.name for one in guesses if one.score >= DEFAULT_THRESHOLD}
        return {number for number, one in self._objects.items() if one.name in found}

    def _thin(self) -> None:
        frames = [one for one in self._found if isinstance(one[0], PackedFrame)]
        if len(frames) > _MOST_RECOUNTED:
            self._found = [one for one in self._found if isinstance(one[0], str)] + frames[::2]
            self._stride *= 2

    def _pool(
        self, detector: Detector, frame: Frame, held: PackedFrame, guesses: Sequence[Detection]
    ) -> None:
        small, doubts, answered = Thumbnail(frame), [], []
        embedder = detector if isinstance(detector, Embedder) else None
        objects = {one.name: one for one in self._objects.values()}
        marked = [box for box, _ in self._marked.get(held.hash, ())]
        for guess in guesses:
            if not (about := objects.get(guess.name)):
                continue
            is_answered = any(is_same_place(box, guess.box) for box in marked)
            is_wanted = about.named if self._only is None else about.id in self._only
            if not (is_answered or (is_wanted and is_worth_asking(guess, guesses))):
                continue
            template, embedding = small.template(guess.box), guess.embedding
            if embedding is None:
                embedding = embedder.embed(frame, guess.box) if embedder else template
            place = guess.box, held.hash, held.source, held.time
            sight = Sighting(about.id, guess.score, *place, template, embedding)
            if is_answered:
                answered.append(sight)
            else:
                question = Question.about(guess, about.id, held, self._database.path)
                doubts.append(OpenQuestion(question, sight, about.revision))
        with self._lock:
            for sight in answered:
                self._doubts.settle(sight)
            self._doubts.renew(held, (one for one in doubts if one.sight.owner in self._objects))

    def _ready(self) -> list[OpenQuestion]:
        """An object's long shots are asked about only for as long as they turn out right."""
        asked = Counter(sight.owner for sight in self._asked)
        wrong = {
            s.owner for s in self._asked if s.score < LONG_SHOT and self._roles(s) != {Role.IS}
        }
        return [
            doubt
            for doubt in self._doubts.open
            if asked[doubt.sight.owner] < self._limit
            and not (doubt.sight.score < LONG_SHOT and doubt.sight.owner in wrong)
        ]

    def _is_current(self, doubt: OpenQuestion) -> bool:
        return doubt.revision == self._objects[doubt.sight.owner].revision
