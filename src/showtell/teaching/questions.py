"""A question about one find, and how answers are saved."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeAlias

from PIL import Image

from showtell.core.arrays import Array
from showtell.core.box import Box
from showtell.core.detection import Detection
from showtell.core.errors import InputError, UnknownObjectError
from showtell.core.evidence import Role, Shot
from showtell.core.frame import Frame
from showtell.core.names import checked_name
from showtell.drawing.boxes import colour_of
from showtell.drawing.contact_sheet import tile
from showtell.engines.detector_cache import DetectorCache
from showtell.engines.registry import EngineParts
from showtell.store import catalogue
from showtell.store.answers import save_answers
from showtell.store.images import PackedFrame
from showtell.teaching.contradictions import Precedents
from showtell.teaching.corrections import Remark
from showtell.teaching.outcomes import Corrected
from showtell.teaching.regions import confirmed, only_about, view_of
from showtell.teaching.teach import ready_engine

Verdict: TypeAlias = bool | str | None
"""Yes, no, the name of the other thing that it is, or None to skip the question."""


@dataclass(frozen=True, eq=False)
class Sighting:
    """What is remembered of a find once its picture is let go of.

    Attributes:
        owner, revision: its object's `id`, which outlasts a rename, and `revision` when found.
        picture: the hash of that.
        template: its colours, which tell near-duplicates whatever the engine.
        embedding: the engine's, or else the template.
    """

    owner: int
    revision: str
    score: float
    box: Box
    picture: str
    source: str
    time: float
    template: Array
    embedding: Array


@dataclass(frozen=True, eq=False)
class Question:
    """Is the thing in this box that object? It holds its picture, so its source may be gone.

    Attributes:
        source, frame, time: where it was seen, as in a `Result`.
        detection: the find, with its mask.
        number: its place among those that its review has asked, from 1.
    """

    name: str
    score: float
    box: Box
    source: str
    frame: int
    time: float
    detection: Detection = field(repr=False)
    sight: Sighting = field(repr=False)
    held: PackedFrame = field(repr=False)
    memory: Path = field(repr=False)
    number: int = 0

    @classmethod
    def about(cls, found: Detection, sight: Sighting, held: PackedFrame, memory: Path) -> Question:
        place = held.source, held.index, held.time
        return cls(found.name, found.score, found.box, *place, found, sight, held, memory)

    @property
    def picture(self) -> Frame:
        """The whole picture, decoded anew each time."""
        return self.held.unpacked()

    def crop(self, side: int = 400) -> Image.Image:
        """A square round the thing, dimmed outside what an answer would be about."""
        frame = self.picture
        return tile(frame, view_of(frame, self.detection), colour_of(self.name), side)


def answer(detectors: DetectorCache, question: Question, yes: bool, is_: str | None) -> Corrected:
    return save(detectors, {question: verdict_of(yes, is_)})[0]


def verdict_of(yes: bool, is_: str | None) -> bool | str:
    if yes not in (True, False):
        raise InputError(f"An answer is True or False, not {yes!r}. To skip a question, give none.")
    if yes and is_ is not None:
        raise InputError("Another name goes with the answer no.")
    return yes if is_ is None else checked_name(is_)


def save(detectors: DetectorCache, answers: Mapping[Question, bool | str]) -> list[Corrected]:
    """A correction for each, all or none. The next search studies them, so that nobody waits."""
    database = detectors.database
    names = {one.id: one.name for one in catalogue.list_objects(database)}
    remarks = []
    for question, verdict in answers.items():
        if question.memory != database.path:
            raise InputError(f"That question is about another memory, {question.memory}.")
        if (name := names.get(question.sight.owner)) is None:
            raise UnknownObjectError(
                f'"{question.name}" has been forgotten or merged since the question. '
                "Nothing was saved."
            )
        if isinstance(verdict, str):
            remarks.append(Remark.checked(verdict, name, None))
        elif verdict_of(verdict, None):
            remarks.append(Remark.checked(name, None, None))
        else:
            remarks.append(Remark.checked(None, name, None))

    parts, precedents = detectors.parts(detectors.engine), Precedents(detectors)
    contradicted = []

    def shots() -> Iterator[tuple[Shot, bytes]]:
        for question, remark in zip(answers, remarks, strict=True):
            shot, embedding = _shot(parts, question, remark), question.detection.embedding
            said = remark.right, remark.wrong
            contradicted.append(precedents.against(shot.frame, shot.views[0], embedding, *said))
            yield shot, question.held.jpeg

    known = {name: number for number, name in names.items()}
    lessons = save_answers(database, shots(), known, ready_engine(detectors))
    detectors.invalidate()
    return [
        Corrected(lesson, q.box, one.right, one.wrong, one.right not in (None, *known), None, clash)
        for lesson, q, one, clash in zip(lessons, answers, remarks, contradicted, strict=True)
    ]


def _shot(parts: EngineParts, question: Question, remark: Remark) -> Shot:
    frame, found, views = question.picture, question.detection, []
    if remark.wrong:
        views.append(replace(view_of(frame, found), role=Role.IS_NOT, name=remark.wrong))
    if remark.right:
        views.append(replace(confirmed(parts, frame, found), name=remark.right))
    return only_about(frame, views)
