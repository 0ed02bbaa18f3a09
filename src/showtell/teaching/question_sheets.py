"""Questions drawn for a person who has only a terminal and a picture viewer."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from PIL import Image

from showtell.core.errors import InputError
from showtell.drawing.boxes import colour_of, draw
from showtell.drawing.contact_sheet import TILE, Captioned, captioned_rows, tile
from showtell.store import catalogue
from showtell.store.database import Database
from showtell.store.records import decode_shot, read_shots
from showtell.teaching.questions import Question
from showtell.vision.resize import shrink

_SIDE = 400
"""Of the tiles of a single question."""


def draw_questions(database: Database, questions: Sequence[Question]) -> Image.Image:
    """A row for each object. The numbers are the questions' places, from 1."""
    if not questions:
        raise InputError("There is no question to draw.")
    if len(questions) == 1:
        [one] = questions
        frame = one.picture
        longest = round(_SIDE * max(1, min(2, frame.size[0] / frame.size[1])))
        where = Image.fromarray(draw(shrink(frame, longest), [one.detection]))
        pictures = [*_taught(database, one, _SIDE), ("this", one.crop(_SIDE)), ("where", where)]
        return captioned_rows({f'Is this your "{one.name}"?': pictures})
    rows: dict[str, list[Captioned]] = defaultdict(list)
    for number, one in enumerate(questions, start=1):
        row = rows[f'Which of these are your "{one.name}"?']
        row += [*([] if row else _taught(database, one, TILE)), (str(number), one.crop(TILE))]
    return captioned_rows(rows)


def _taught(database: Database, question: Question, side: int) -> list[Captioned]:
    """The middle view of the object's first lesson; none if it has been forgotten."""
    with database.reading() as connection:
        shots = read_shots(connection, catalogue.first_views(connection, question.sight.owner))
    if not shots:
        return []
    shot = decode_shot(database, shots[len(shots) // 2].record._replace(following=()))
    return [("taught", tile(shot.frame, shot.views[0], colour_of(question.name), side))]
