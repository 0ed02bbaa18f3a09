"""A question about one find, and how its answer is saved."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path

from PIL import Image

from showtell.core.box import Box
from showtell.core.detection import Detection
from showtell.core.errors import InputError, UnknownObjectError
from showtell.core.evidence import Role, Shot, View
from showtell.core.frame import Frame
from showtell.drawing.boxes import colour_of
from showtell.drawing.contact_sheet import tile
from showtell.engines.detector_cache import DetectorCache
from showtell.store import catalogue
from showtell.store.images import PackedFrame
from showtell.store.lessons import save_lesson
from showtell.teaching.corrections import Remark, view_of
from showtell.teaching.outcomes import Corrected
from showtell.teaching.teach import ready_engine


@dataclass(frozen=True, eq=False)
class Question:
    """Is the thing in this box that object? It holds its picture, so its source may be gone.

    Attributes:
        source, frame, time: where it was seen, as in a `Result`.
        detection: the find, with its mask.
        object: the `id` of the object, which goes on meaning it through a rename.
    """

    name: str
    score: float
    box: Box
    source: str
    frame: int
    time: float
    detection: Detection = field(repr=False)
    object: int = field(repr=False)
    held: PackedFrame = field(repr=False)
    memory: Path = field(repr=False)

    @classmethod
    def about(cls, found: Detection, owner: int, held: PackedFrame, memory: Path) -> Question:
        place = held.source, held.index, held.time
        return cls(found.name, found.score, found.box, *place, found, owner, held, memory)

    @property
    def picture(self) -> Frame:
        """The whole picture, decoded anew each time."""
        return self.held.unpacked()

    def crop(self, side: int = 400) -> Image.Image:
        """A square round the thing, dimmed outside what an answer would be about."""
        frame = self.picture
        return tile(frame, view_of(frame, self.detection), colour_of(self.name), side)


def answer(detectors: DetectorCache, question: Question, yes: bool, is_: str | None) -> Corrected:
    """Runs no network, so that the next question need not wait. The next search studies it."""
    database = detectors.database
    if yes not in (True, False):
        raise InputError(f"An answer is True or False, not {yes!r}. To skip a question, give none.")
    if question.memory != database.path:
        raise InputError(f"That question is about another memory, {question.memory}.")
    names = {one.id: one.name for one in catalogue.list_objects(database)}
    if (name := names.get(question.object)) is None:
        raise UnknownObjectError(
            f'"{question.name}" has been forgotten or merged since the question. Nothing was saved.'
        )
    if yes and is_ is not None:
        raise InputError("Another name goes with the answer no.")
    remark = Remark.checked(name, None, None) if yes else Remark.checked(is_, name, None)

    frame = question.picture
    region = view_of(frame, question.detection)
    said = (Role.IS_NOT, remark.wrong), (Role.IS, remark.right)
    views = [replace(region, role=role, name=whom) for role, whom in said if whom]
    # The person looked at one region. Anywhere else there may be a copy that nothing detected.
    # That holds under each name, since either object may be forgotten before the other.
    views += [View(Box(0, 0, *frame.size), role=Role.IGNORE, name=view.name) for view in views]
    new = [remark.right] if remark.right and remark.right not in names.values() else []
    saved = save_lesson(
        database,
        [Shot(frame, tuple(views))],
        kind="correction",
        source=frame.source or "the picture",
        engine=ready_engine(detectors),
        named=new,
        jpegs={frame: question.held.jpeg},
    )
    detectors.invalidate()
    return Corrected(saved.lesson, question.box, remark.right, remark.wrong, bool(new))
