"""What happens in front of a camera, and what a memory's history says of it."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple, TypeAlias

from showtell.core.detection import Detection

EventKind: TypeAlias = Literal["appeared", "moved", "left", "unavailable", "available"]

Clock: TypeAlias = Literal["live", "taken", "saved"]
"""What gave a time of day: this machine, the photo's or video's own tag, or the file's date."""

Status: TypeAlias = Literal["in view", "unwatched", "moved", "left", "gone"]
"""How a stay ended, if it has. It is ``unwatched`` once its source has ended with the thing still
there, and ``gone`` once a later look at that source has not found it."""


@dataclass(frozen=True)
class Event:
    """A change in what a source shows. The fields from `at` on are set only in a history.

    Attributes:
        source, frame, time, error: those of the result that settled it.
        detection: what appeared or moved, or the last sighting of what left; else None.
        last_seen: the time of that detection.
        place, zone: the names given to the source, and to that part of its picture.
        stay: the number by which to ask for its picture.
    """

    kind: EventKind
    source: str
    frame: int
    time: float
    detection: Detection | None = None
    last_seen: float | None = None
    error: str | None = None
    at: datetime | None = None
    clock: Clock | None = None
    place: str | None = None
    zone: str | None = None
    stay: int | None = None

    @property
    def name(self) -> str | None:
        """The object's name; None when the event is about the source."""
        return self.detection.name if self.detection else None


@dataclass(frozen=True)
class Stay:
    """One object in one place. Other fields are as in an `Event`.

    Attributes:
        frame, time, at, detection: those of the last frame in which it was really there.
        first_time, first_at: those of the first.
    """

    source: str
    frame: int
    time: float
    detection: Detection
    at: datetime
    clock: Clock
    first_time: float
    first_at: datetime
    status: Status
    place: str | None = None
    zone: str | None = None
    id: int = 0

    @property
    def name(self) -> str:
        return self.detection.name

    @property
    def present(self) -> bool:
        """Whether it was still there when its source was last looked at."""
        return self.status in ("in view", "unwatched")


class Reading(NamedTuple):
    """What a sensor says of one object.

    Attributes:
        present: None until it has been looked for, as when it was just taught.
        stay: its last sighting that nobody has denied, since the source was opened.
        is_doubtful: it was looked for only in infrared, where it may just go unrecognised.
        ticks: `time.monotonic` at that stay's first and last frames, which no wrong clock upsets.
    """

    present: bool | None
    stay: Stay | None = None
    is_doubtful: bool = False
    ticks: tuple[float, float] | None = None
