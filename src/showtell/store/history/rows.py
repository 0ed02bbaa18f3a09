"""Events and stays to and from their rows. Whatever is never searched for is JSON, in `details`."""

from __future__ import annotations

import json
from collections.abc import Sequence
from datetime import UTC, datetime
from sqlite3 import Connection
from typing import Any, NamedTuple, TypeAlias

from showtell.core.box import Box
from showtell.core.detection import Detection
from showtell.core.events import Event, Stay
from showtell.store.failures import reading_rows
from showtell.store.schema import PADDING, format_of

EVENT_COLUMNS = "name, kind, at, frame, stay, details"
STAY_COLUMNS = "name, stays.id, status, at, frame, first_at, first_time, details"

Route: TypeAlias = Sequence[tuple[float, Box]]
"""Where a thing was at each time of its source. Between two of them, it went straight."""


class StayPicture(NamedTuple):
    """A stay's last frame. Format 2 kept only the first two.

    Attributes:
        box: the thing's, in pixels of `jpeg`, which shows the whole frame.
        size: of the full-size frame.
        window: the part of that which `close_up` shows, as a finer JPEG.
        mask: the thing's, over its box, as a PNG.
    """

    box: Box
    jpeg: bytes
    size: tuple[int, int] | None = None
    window: Box | None = None
    close_up: bytes | None = None
    mask: bytes | None = None


def write_picture(connection: Connection, stay: int, picture: StayPicture) -> None:
    layout = json.dumps([picture.size, picture.window], default=float)
    connection.execute(
        f"REPLACE INTO stay_pictures VALUES (?, ?, ?, ?, ?, ?, {PADDING}, ?, ?, ?)",
        (stay, *map(float, picture.box), layout, picture.jpeg, picture.close_up, picture.mask),
    )


@reading_rows()
def read_picture(connection: Connection, stay: int) -> StayPicture | None:
    others = "layout, close_up, mask" if format_of(connection) >= 3 else "NULL, NULL, NULL"
    query = f"SELECT x0, y0, x1, y1, jpeg, {others} FROM stay_pictures WHERE stay = ?"
    for *box, jpeg, layout, close_up, mask in connection.execute(query, (stay,)):
        return StayPicture(Box(*map(float, box)), jpeg, *layout_of(layout), close_up, mask)
    return None


@reading_rows()
def layout_of(text: str | None) -> tuple[tuple[int, int] | None, Box | None]:
    if text is None:
        return None, None
    (width, height), window = json.loads(text)
    return (max(1, int(width)), max(1, int(height))), window and Box(*map(float, window))


@reading_rows()
def route_of(stay: Stay, text: str) -> Route:
    """From its `details`. One that lay still has none there."""
    points = dict(json.loads(text)).get("route") or ()
    route = [(float(time), Box(*map(float, box))) for time, *box in points]
    return route or [(stay.first_time, stay.detection.box), (stay.time, stay.detection.box)]


def details_of(entry: Event | Stay, date: float | None = None, route: Route = ()) -> str:
    """`date` is what the clock said, if its column `at` holds another time: see `timeline`."""
    details: dict[str, object] = {
        key: getattr(entry, key, None)
        for key in ("source", "time", "last_seen", "error", "clock", "place", "zone")
    }
    details["at"] = date
    details["route"] = [[round(time, 2), *map(round, box)] for time, box in route] or None
    if found := entry.detection:
        details |= {
            "score": round(found.score, 4),
            "box": [round(edge) for edge in found.box],
            "track": found.track,
            "shortfall": found.shortfall,
            "position": found.position,
            "size": found.size,
        }
    known = {key: value for key, value in details.items() if value is not None}
    return json.dumps(known, separators=(",", ":"), default=float)


@reading_rows()
def event_of(row: tuple[Any, ...]) -> Event:
    name, kind, at, frame, stay, text = row
    details: Any = dict(json.loads(text))
    return Event(
        kind,
        frame=int(frame),
        detection=None if name is None else _detection(name, details),
        last_seen=details.get("last_seen"),
        error=details.get("error"),
        at=_date(details.get("at", at)),
        stay=stay,
        **_shared(details),
    )


@reading_rows()
def stay_of(row: tuple[Any, ...]) -> Stay:
    name, number, status, at, frame, first_at, first_time, text = row
    details = dict(json.loads(text))
    return Stay(
        frame=int(frame),
        detection=_detection(name, details),
        at=_date(details.get("at", at)),
        first_time=float(first_time),
        first_at=_date(first_at),
        status=status,
        id=number,
        **_shared(details),
    )


def _shared(details: Any) -> dict[str, Any]:
    optional = {key: details.get(key) for key in ("clock", "place", "zone")}
    return {"source": str(details.get("source")), "time": float(details.get("time")), **optional}


def _detection(name: str, details: Any) -> Detection:
    position, size = (details.get(key) and tuple(details[key]) for key in ("position", "size"))
    return Detection(
        name,
        float(details.get("score")),
        Box(*map(float, details.get("box"))),
        track=details.get("track"),
        shortfall=details.get("shortfall"),
        position=position,
        size=size,
    )


def _date(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
