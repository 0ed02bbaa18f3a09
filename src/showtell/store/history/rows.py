"""Events and stays to and from their rows. Whatever is never searched for is JSON, in `details`."""

from __future__ import annotations

import json
from datetime import UTC, datetime
from typing import Any

from showtell.core.box import Box
from showtell.core.detection import Detection
from showtell.core.events import Event, Stay
from showtell.store.failures import reading_rows

EVENT_COLUMNS = "name, kind, at, frame, stay, details"
STAY_COLUMNS = "name, stays.id, status, at, frame, first_at, first_time, details"


def details_of(entry: Event | Stay) -> str:
    details: dict[str, object] = {
        key: getattr(entry, key, None)
        for key in ("source", "time", "last_seen", "error", "clock", "place", "zone")
    }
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
        at=_date(at),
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
        at=_date(at),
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
