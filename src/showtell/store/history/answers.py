"""Which sightings an answer is about.

An answer holds only a picture, which may be a smaller copy, or a frame from a moment later. So
it is about a stay that looks the same in the same place of the same view, or about one that was
in that place when the picture was taken: at that time of a video, or just now on a camera.
"""

from __future__ import annotations

import io
import math
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property, partial
from sqlite3 import Connection

import numpy as np
from PIL import Image

from showtell.core.arrays import Array, Pixels
from showtell.core.box import Box
from showtell.core.events import Stay
from showtell.core.names import storable
from showtell.store import images
from showtell.store.failures import reading_rows
from showtell.store.history.pictures import UNREADABLE
from showtell.store.history.rows import (
    STAY_COLUMNS,
    Route,
    StayPicture,
    layout_of,
    read_picture,
    route_of,
    stay_of,
)
from showtell.store.history.upkeep import ANSWERS
from showtell.store.overruling import SAME_REGION
from showtell.vision.resize import resize
from showtell.vision.thumbnail import correlation, template_of

_WHOLE = Box(0, 0, 1, 1)
_KEPT_SIDE, _MOST_CELLS, _FEWEST_CELLS, _CELL_PIXELS = 48, 16, 3, 3
"""A region is kept at the first size, and compared in cells that resampling does not change."""
_SAME_LEVEL, _MOST_OF_IT = 20, 0.95
"""Levels within which that share of the cells must agree. Strict, for look-alikes differ little."""
_SAME_VIEW, _NOISE = 0.5, 2
"""In one view, half the cells differ by less than this share of its contrast, and these levels."""
_ALIKE = 0.6
"""The correlation of one thing's looks, moments apart."""
_ON_ROUTE = 0.3
"""The IoU with where a route says that a moving thing was."""
_NEAR_FRAMES = 1.0
"""Seconds of a video by which the search that asked may have found it sooner or later."""
_ANSWERING = 120.0
"""Seconds that a person may take to answer about a camera's picture."""


class Look:
    """A picture, of which a part may be known more finely. Places are in shares of its sides."""

    def __init__(self, scene: Pixels, finer: tuple[Pixels, Box] | None = None) -> None:
        self._layers = [*([finer] if finer else []), (scene, _WHOLE)]

    @classmethod
    def of_stay(cls, picture: StayPicture) -> Look:
        scene = images.decode_pixels(picture.jpeg)
        if not (picture.close_up and picture.window and picture.size):
            return cls(scene)
        return cls(
            scene, (images.decode_pixels(picture.close_up), shares(picture.window, picture.size))
        )

    @cached_property
    def view(self) -> Array:
        return resize(self._layers[-1][0], _MOST_CELLS, _MOST_CELLS).astype(np.float32)

    def region(self, place: Box) -> tuple[Image.Image, float]:
        """What shows there, and across how many pixels."""
        pixels, window = next(
            (one for one in self._layers if place.intersection(one[1]) == place), self._layers[-1]
        )
        height, width = pixels.shape[:2]
        box = place.moved(-window.x0, -window.y0)
        box = box.scaled(width / window.width, height / window.height).clipped(width, height)
        x0, y0 = int(box.x0), int(box.y0)
        crop = Image.fromarray(pixels[y0 : math.ceil(box.y1), x0 : math.ceil(box.x1)])
        region = crop.resize((_KEPT_SIDE,) * 2, Image.Resampling.BILINEAR, box.moved(-x0, -y0))
        return region, min(box.width, box.height)


def _cells(picture: Image.Image, side: int) -> Array:
    return np.asarray(picture.resize((side, side), Image.Resampling.BILINEAR), np.float32)


def _gain(view: Array, other: Array) -> float:
    return float(np.median((view + 1) / (other + 1)))


def shares(box: Box, size: tuple[int, int]) -> Box:
    return box.scaled(1 / size[0], 1 / size[1]).clipped(1, 1)


@dataclass(eq=False)
class StoredAnswer:
    """A correction's view. Its picture is read only once some stay lies in its `place`.

    Attributes:
        name, is_no: it says that the region is not that object, or else that it is.
        source, time: where its picture came from.
        given: when, by the machine's clock.
    """

    view: int
    name: str
    is_no: bool
    box: Box
    place: Box
    source: str
    time: float
    given: float
    image: str
    seen: tuple[Array, Image.Image, float] | None = field(default=None, repr=False)

    def is_at(self, place: Box) -> bool:
        return self.place.iou(place) > SAME_REGION

    def load(self, connection: Connection) -> None:
        if self.seen is None:
            row = connection.execute("SELECT data FROM images WHERE hash = ?", [self.image])
            with suppress(*UNREADABLE):  # Whatever learns from it will report the damage.
                look = Look(images.decode_pixels(row.fetchone()[0]))
                self.seen = look.view, *look.region(self.place)

    def is_in_view_of(self, look: Look) -> bool:
        if self.seen is None:
            return False
        own, other = self.seen[0].mean(axis=2), _gain(self.seen[0], look.view) * look.view.mean(2)
        contrast = np.median(np.abs(own - np.median(own)))
        return bool(np.median(np.abs(own - other)) <= _SAME_VIEW * contrast + _NOISE)

    def resembles(self, place: Box, look: Look) -> bool:
        if not (self.seen and place.area):
            return False
        regions = self.seen[1], look.region(place)[0]
        return correlation(*(template_of(_cells(one, _MOST_CELLS)) for one in regions)) >= _ALIKE

    def shows_the_same(self, place: Box, look: Look) -> bool:
        """As the thing at that place of another picture, allowing for the exposure."""
        if not (self.seen and self.is_at(place) and self.is_in_view_of(look)):
            return False
        (view, own, own_side), (other, side) = self.seen, look.region(self.place)
        cells = int(np.clip(min(own_side, side) / _CELL_PIXELS, _FEWEST_CELLS, _MOST_CELLS))
        gain = _gain(view, look.view)
        difference = np.abs(_cells(own, cells) - gain * _cells(other, cells)).max(axis=2)
        return bool(np.quantile(difference, _MOST_OF_IT) <= _SAME_LEVEL)


def is_denied(name: str, answers: Iterable[StoredAnswer]) -> bool:
    """By the newest of these answers on a sighting of that object, as `upkeep.denied` has it."""
    heard = (one for one in answers if one.name == name or not one.is_no)
    return next((one.is_no or one.name != name for one in heard), False)


@reading_rows()
def read_answers(connection: Connection, after: int = 0) -> list[StoredAnswer]:
    """Those whose view has a higher id, newest first."""
    rows = connection.execute(
        f"""SELECT views.id, name, role, shots.source, time, created, image, width, height,
            x0, y0, x1, y1
        FROM {ANSWERS} JOIN frames ON frames.id = frame JOIN objects ON objects.id = object
        WHERE views.id > ? AND width > 0 AND height > 0 ORDER BY views.id DESC""",
        (after,),
    )
    answers = []
    for view, name, role, source, time, created, image, width, height, *edges in rows:
        box, given = Box(*map(float, edges)), datetime.fromisoformat(created).timestamp()
        place = shares(box, (width, height))
        answers.append(
            StoredAnswer(
                view, name, role != "is", box, place, str(source), float(time), given, image
            )
        )
    return answers


@dataclass(eq=False)
class Trace:
    """A stay, as answers are compared with it.

    Attributes:
        place: the thing's in its picture, which `picture` reads.
        size: of the full-size frame, if that is known.
    """

    stay: Stay
    route: Route
    place: Box
    size: tuple[int, int] | None
    picture: Callable[[], StayPicture | None]

    @cached_property
    def _look(self) -> Look | None:
        with suppress(*UNREADABLE):
            return Look.of_stay(picture) if (picture := self.picture()) else None
        return None

    def is_near(self, answer: StoredAnswer) -> bool:
        """Whether their pictures are worth comparing."""
        return answer.is_at(self.place) or self._has_just_been_at(answer)

    def is_meant_by(self, answer: StoredAnswer, is_news: bool) -> bool:
        """Of one that `is_near`, and is loaded. It is news if it was given after the stay began."""
        if self._look is None:
            return False
        if is_news and self._has_just_been_at(answer):
            # A thing also moves through the picture when the camera is in someone's hand.
            has_moved = len(self.route) > 2 and answer.resembles(self.place, self._look)
            if has_moved or answer.is_in_view_of(self._look):
                return True
        return answer.shows_the_same(self.place, self._look)

    def _has_just_been_at(self, answer: StoredAnswer) -> bool:
        stay = self.stay
        if not (stay.clock == "live" and self.size and answer.name == stay.name):
            return False
        since = stay.time - _ANSWERING + answer.given - stay.at.timestamp()
        if answer.given < math.floor(stay.first_at.timestamp()):
            return False
        # Where it last was, another thing may be by now. There only its look can tell.
        if not stay.present and answer.is_at(self.place):
            return False
        places = (shares(box, self.size) for time, box in self.route if time >= since)
        return any(answer.is_at(place) for place in places)


def box_at(route: Route, time: float) -> Box:
    times, boxes = zip(*route, strict=True)
    return Box(*(float(np.interp(time, times, edges)) for edges in zip(*boxes, strict=True)))


def link_answers(connection: Connection, after: int) -> None:
    """Compare the answers that are newer than that view with all the stays."""
    answers = read_answers(connection, after)
    places = connection.execute(
        f"SELECT {_PICTURED} FROM stay_pictures CROSS JOIN stays ON stays.id = stay"
    )
    for number, has_moved, *picture in places.fetchall():
        place, size = _place_of(connection, number, *picture)
        if has_moved or any(one.is_at(place) for one in answers):
            _link_by_picture(connection, number, place, size, answers, is_news=True)
    by_file = defaultdict(list)
    for answer in answers:
        by_file[_file_of(answer)].append(answer)
    for file, its_answers in by_file.items():
        stays = connection.execute("SELECT id FROM stays WHERE source = ?", (file,))
        for (number,) in stays.fetchall():
            _link_by_time(connection, number, its_answers)


def link_stay(
    connection: Connection, number: int, source: str, answers: Sequence[StoredAnswer]
) -> None:
    """Compare a stay that has just been written with answers that came before."""
    query = f"SELECT {_PICTURED} FROM stay_pictures JOIN stays ON stays.id = stay WHERE stay = ?"
    for _, _, *picture in connection.execute(query, (number,)).fetchall():
        place, size = _place_of(connection, number, *picture)
        _link_by_picture(connection, number, place, size, answers, is_news=False)
    name = os.path.basename(source)  # noqa: PTH119 (it may be no path)
    _link_by_time(
        connection,
        number,
        [one for one in answers if one.source.endswith(name) and _file_of(one) == source],
    )


_PICTURED = """stay, instr(details, '"route"') > 0, x0, y0, x1, y1, layout"""
"""The second says whether it has been in other places too."""


@reading_rows()
def _place_of(
    connection: Connection, number: int, x0: float, y0: float, x1: float, y1: float, layout: str
) -> tuple[Box, tuple[int, int] | None]:
    """In shares of its picture, whose size only the JPEG's header has."""
    query = "SELECT substr(jpeg, 1, ?) FROM stay_pictures WHERE stay = ?"
    (header,) = connection.execute(query, (_HEADER, number)).fetchone()
    with suppress(*UNREADABLE), Image.open(io.BytesIO(header), formats=["JPEG"]) as image:
        return shares(Box(x0, y0, x1, y1), image.size), layout_of(layout)[0]
    return Box(0, 0, 0, 0), None


_HEADER = 1024
"""Bytes that hold all of a JPEG's tables, as they are written here."""


def _link_by_picture(
    connection: Connection,
    number: int,
    place: Box,
    size: tuple[int, int] | None,
    answers: Iterable[StoredAnswer],
    is_news: bool,
) -> None:
    for stay, route in _stored(connection, number):
        trace = Trace(stay, route, place, size, partial(read_picture, connection, number))
        for answer in filter(trace.is_near, answers):
            answer.load(connection)
            if trace.is_meant_by(answer, is_news):
                _link(connection, number, answer)


def _link_by_time(connection: Connection, number: int, answers: Sequence[StoredAnswer]) -> None:
    """For answers on the stay's own file. A photo may be written over, so its look decides."""
    query = "SELECT 1 FROM stay_pictures WHERE stay = ?"
    for stay, route in _stored(connection, number) if answers else ():
        if stay.time == 0 and connection.execute(query, (number,)).fetchone():
            continue
        for answer in answers:
            is_then = route[0][0] - _NEAR_FRAMES <= answer.time <= route[-1][0] + _NEAR_FRAMES
            enough = _ON_ROUTE if answer.name == stay.name else SAME_REGION
            if is_then and answer.box.iou(box_at(route, answer.time)) > enough:
                _link(connection, number, answer)


def _file_of(answer: StoredAnswer) -> str:
    with suppress(ValueError):  # It holds a NUL.
        return storable(os.path.realpath(answer.source))
    return ""


def _stored(connection: Connection, number: int) -> Iterator[tuple[Stay, Route]]:
    query = (
        f"SELECT {STAY_COLUMNS} FROM stays JOIN objects ON objects.id = object WHERE stays.id = ?"
    )
    for row in connection.execute(query, (number,)).fetchall():
        stay = stay_of(row)
        yield stay, route_of(stay, row[-1])


def _link(connection: Connection, stay: int, answer: StoredAnswer) -> None:
    connection.execute("INSERT OR IGNORE INTO stay_answers VALUES (?, ?)", (stay, answer.view))
