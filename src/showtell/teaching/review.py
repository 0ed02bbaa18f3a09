"""A review: one search of some footage, and then questions, each chosen after the last answer."""

from __future__ import annotations

import itertools
import logging
import math
import tempfile
import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from showtell.core.closable import Closable
from showtell.core.detection import DEFAULT_THRESHOLD, Detection
from showtell.core.errors import ChangedError, InputError, UnknownObjectError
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
from showtell.store import catalogue, edits
from showtell.store.catalogue import ObjectInfo
from showtell.store.images import PackedFrame
from showtell.teaching.census import Census
from showtell.teaching.doubts import FAINTEST, Doubts, is_same_place, is_worth_asking
from showtell.teaching.outcomes import DEFAULT_PICTURES, DEFAULT_SECONDS, Corrected, Recount
from showtell.teaching.question_sheets import draw_questions
from showtell.teaching.questions import Question, Sighting, Verdict, save
from showtell.vision.thumbnail import Thumbnail

log = logging.getLogger(__name__)

_SECOND_LOOKS = 3
"""Pictures searched again before a question, unless none of them is still in doubt."""
_MOST_UNDOABLE = 50
"""Answers, each of which holds its picture. Those that were given together go together."""


class Review(Closable):
    """Yields questions, the most useful first. One that gets no answer is skipped.

    Get one from `Memory.questions`. Threads may share it. Only an answer saves anything.

    Attributes:
        pictures: how many photos and frames it has searched.
        unreadable: each file that it could not read, with its `source` and `error`.
        skipped: how many questions `answer` has skipped, less those undone.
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
        self.pictures = self.skipped = 0
        self.unreadable: list[Unreadable] = []
        # Each live frame takes the first, so nothing that holds it may wait for the file.
        self._lock, self._answering = threading.RLock(), threading.Lock()
        self._is_closed = False
        self._doubts, self._numbers = Doubts(limit), itertools.count(1)
        self._asked: list[Question] = []  # By `ask`, and not dealt with.
        self._steps: list[dict[Question, Verdict]] = []  # The calls of `answer` that can be undone.
        self._saved: dict[Sighting, Corrected] = {}
        self._census = Census()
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
        """Let go of the pictures, and erase any that `draw` wrote. It takes in no more."""
        with self._lock:
            self._is_closed, self._doubts, self._folder = True, Doubts(self._limit), None
            self._asked, self._steps, self._census = [], [], Census()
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
        job = self._job(progress, cancel)
        detector, objects = self._detector(job)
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
                    self._take_in(detector, objects, *outcome)
                job.report("Finding", done, survey.total and max(done, survey.total))
        job.report("Finding", done, done)
        if failures and len(failures) == done:
            raise InputError(failures[0].error)
        self.unreadable += failures

    def consider(self, detector: Detector, frame: Frame, guesses: list[Detection]) -> None:
        """Take in what a live search has found, weak guesses included."""
        if not self._is_closed:
            if self._detectors.has_changed_since(self._revision):  # False while the file is locked.
                self._catch_up()
            self._take_in(detector, _by_name(self._objects), frame, guesses, is_file=False)

    @property
    def saved(self) -> list[Corrected]:
        """What each yes and no given to `answer` became, less those undone."""
        with self._lock:
            return list(self._saved.values())

    @property
    def answered(self) -> int:
        return len(self._saved)

    @property
    def waiting(self) -> int:
        """How many questions are left, as things stand. Answers often settle some."""
        with self._lock:
            return self._doubts.waiting() + len(self._unanswered())

    @property
    def further(self) -> int:
        """How many more `renew` would allow."""
        with self._lock:
            return self._doubts.waiting(if_renewed=True) - self._doubts.waiting()

    def take(self, count: int = 1) -> list[Question]:
        """Up to so many new questions, unlike each other, at once: no network is run."""
        self._catch_up()
        with self._lock:
            return self._taken(count)

    def ask(self, count: int = 1) -> list[Question]:
        """As `take`, but each comes again, before any new one, until `answer` has dealt with it."""
        with self._answering:
            self._catch_up()
            with self._lock:
                again = self._unanswered()[:count]
                new = self._taken(count - len(again))
                self._asked += new
                return [*map(self._renamed, again), *new]

    def question(self, number: int) -> Question:
        """One that `ask` gave, if it is still to be answered or can still be undone."""
        with self._lock:
            for one in itertools.chain(self._asked, *self._steps):
                if one.number == number:
                    return one
        raise UnknownObjectError(f"Question {number} is no longer kept. Nothing was changed.")

    def answer(self, answers: Mapping[Question, Verdict]) -> dict[Question, Corrected]:
        """Save these, all or none, as one step for `undo`. The same answer again saves nothing.

        Args:
            answers: for each question True, False, the name of another thing, or None to skip it.
        """
        with self._answering:
            given = {one.sight: verdict for step in self._steps for one, verdict in step.items()}
            if any(given.get(one.sight, verdict) != verdict for one, verdict in answers.items()):
                raise ChangedError("That question has another answer already. Undo that first.")
            new = {one: verdict for one, verdict in answers.items() if one.sight not in given}
            said = {one: verdict for one, verdict in new.items() if verdict is not None}
            saved = save(self._detectors, said) if said else []
            with self._lock:
                self._saved |= zip((one.sight for one in said), saved, strict=True)
                self.skipped += len(new) - len(said)
                self._asked = [q for q in self._asked if all(q.sight != one.sight for one in new)]
                self._steps = _latest([*self._steps, new])
            return {one: self._saved[one.sight] for one in answers if answers[one] is not None}

    def undo(self, *questions: Question) -> dict[Question, Verdict]:
        """Take back the last step of `answer`, or these questions' answers. `ask` gives them again.

        Returns what had been said of each.
        """
        with self._answering:
            steps = self._steps  # `close` may replace them meanwhile.
            if not (questions or steps):
                raise InputError("There is no answer to undo.")
            meant = {one.sight for one in questions or steps[-1]}
            undone = {q: step[q] for step in steps for q in step if q.sight in meant}
            if said := [one.sight for one, verdict in undone.items() if verdict is not None]:
                edits.undo_corrections(self._database, [self._saved[one].lesson for one in said])
                self._detectors.invalidate()
            with self._lock:
                self._saved = {s: one for s, one in self._saved.items() if s not in said}
                self.skipped -= len(undone) - len(said)
                self._asked = sorted([*self._asked, *undone], key=lambda one: one.number)
                self._steps = _latest({q: s[q] for q in s if q not in undone} for s in self._steps)
        return undone

    def rethink(self, *, progress: Progress | None = None, cancel: Cancel | None = None) -> None:
        """Learn the answers so far, and look again at the likeliest next questions.

        That drops those which are settled, and betters the outlines of the rest. Iterating does
        it before each question. It may run on another thread while a person thinks.
        """
        if not self._detectors.parts(self._detectors.engine).engine.learns_quickly:
            return
        job, looks = self._job(progress, cancel), 0
        while True:
            self._catch_up()
            with self._lock:
                ranked = self._doubts.next_up()
                current = [self._is_current(one) for one in ranked]
                revision = self._revision
            if not ranked or current[0] or (looks >= _SECOND_LOOKS and any(current)):
                return
            detector, objects = self._detector(job)
            if detector is None:
                return
            Job(cancel=cancel).report("Finding", 0, None)
            held = ranked[0].held
            guesses = detector.find(frame := held.unpacked())
            self._catch_up()
            if self._revision == revision:  # Else an answer has come meanwhile.
                self._pool(detector, objects, frame, held, guesses)
                looks += 1

    def renew(self) -> None:
        """Allow as many questions again, about regions not yet asked about."""
        with self._lock:
            self._doubts.renew()

    def changes(
        self, *, progress: Progress | None = None, cancel: Cancel | None = None
    ) -> list[Recount]:
        """Search the pictures again, and count each object that has learned or fared otherwise."""
        job = Job(progress, cancel)
        self._catch_up()
        objects, first = self._objects, {one.revision for one in self._at_first.values()}
        taught = {number for number, one in objects.items() if one.revision not in first}
        detector, named = self._detector(job) if taught else (None, {})
        if detector is None:
            return []
        pictures, before, after = self._census.again(lambda f: _ids(detector.find(f), named), job)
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

    def _job(self, progress: Progress | None, cancel: Cancel | None) -> Job:
        return Job(progress, lambda: self._is_closed or bool(cancel and cancel()))

    def _catch_up(self) -> None:
        """With whatever has been answered, renamed or forgotten, by anyone. Not under the lock."""
        while True:
            before = self._revision
            with self._database.reading() as connection:
                if (revision := catalogue.revision(connection)) == before:
                    return
                marked = catalogue.marked_regions(connection)
            objects = {one.id: one for one in catalogue.list_objects(self._database)}
            engine = self._detectors.engine
            with self._lock:
                if self._revision == before:  # Else another thread has read it, perhaps later.
                    self._revision, self._marked, self._objects = revision, marked, objects
                    if engine != self._engine:  # Its embeddings and scores are not the other's.
                        self._engine, self._doubts = engine, Doubts(self._limit)
                    self._doubts.heed(objects, self._verdict)
                    return

    def _detector(self, job: Job) -> tuple[Detector | None, dict[str, ObjectInfo]]:
        """With the objects that its names mean, whatever they are called later."""
        self._catch_up()
        while True:
            objects, detector = self._objects, self._detectors.current(job).detector
            self._catch_up()
            if all(one.name == self._objects.get(one.id, one).name for one in objects.values()):
                return detector, _by_name(objects)

    def _verdict(self, sight: Sighting) -> bool | None:
        """Whether the last word of lessons and answers on that region makes it its object."""
        for box, role, owner in self._marked.get(sight.picture, ()):
            if is_same_place(box, sight.box):
                return (role, owner) == (Role.IS, sight.owner)
        return None

    def _take_in(
        self,
        detector: Detector,
        objects: Mapping[str, ObjectInfo],
        frame: Frame,
        guesses: list[Detection],
        is_file: bool,
    ) -> None:
        with self._lock:
            if self._is_closed:
                return
            self.pictures += 1
            census = self._census
        held = census.add(frame, _ids(guesses, objects), is_file)
        if any(one.score >= FAINTEST for one in guesses):
            self._pool(detector, objects, frame, held or PackedFrame.of(frame), guesses)

    def _pool(
        self,
        detector: Detector,
        objects: Mapping[str, ObjectInfo],
        frame: Frame,
        held: PackedFrame,
        guesses: Sequence[Detection],
    ) -> None:
        small, doubts, answered = Thumbnail(frame), [], []
        embedder = detector if isinstance(detector, Embedder) else None
        marked = [box for box, _, _ in self._marked.get(held.hash, ())]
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
            sight = Sighting(about.id, about.revision, guess.score, *place, template, embedding)
            if is_answered:
                answered.append(sight)
            else:
                doubts.append(Question.about(guess, sight, held, self._database.path))
        with self._lock:
            if not self._is_closed:
                self._doubts.pool(held.hash, filter(self._is_open, doubts), answered)

    def _taken(self, count: int) -> list[Question]:
        taken: list[Question] = []
        while len(taken) < count and (ranked := self._doubts.next_up()):
            # One that `rethink` has confirmed beats a likelier one that may be settled by now.
            best = next(filter(self._is_current, ranked), ranked[0])
            self._doubts.ask(best.sight)
            taken.append(replace(self._renamed(best), number=next(self._numbers)))
        return taken

    def _renamed(self, question: Question) -> Question:
        name = self._objects[question.sight.owner].name
        return replace(question, name=name, detection=replace(question.detection, name=name))

    def _unanswered(self) -> list[Question]:
        return list(filter(self._is_open, self._asked))

    def _is_open(self, question: Question) -> bool:
        return question.sight.owner in self._objects and self._verdict(question.sight) is None

    def _is_current(self, question: Question) -> bool:
        return question.sight.revision == self._objects[question.sight.owner].revision


def _latest(steps: Iterable[dict[Question, Verdict]]) -> list[dict[Question, Verdict]]:
    kept = list(filter(None, steps))
    while sum(map(len, kept[1:])) >= _MOST_UNDOABLE:
        del kept[0]
    return kept


def _by_name(objects: Mapping[int, ObjectInfo]) -> dict[str, ObjectInfo]:
    return {one.name: one for one in objects.values()}


def _ids(guesses: Iterable[Detection], objects: Mapping[str, ObjectInfo]) -> set[int]:
    found = {one.name for one in guesses if one.score >= DEFAULT_THRESHOLD}
    return {objects[name].id for name in found & objects.keys()}
