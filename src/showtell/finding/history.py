"""Keeping what appeared, moved and left, with a picture of where each thing last was."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from time import monotonic
from typing import NamedTuple

from PIL import Image

from showtell.core.box import Box
from showtell.core.closable import Closable
from showtell.core.detection import Detection
from showtell.core.events import Clock, Event, Status, Stay
from showtell.core.frame import Frame
from showtell.core.names import listed_names, new_name, storable
from showtell.drawing.boxes import draw, jpeg_of
from showtell.finding.presence import Presence, checked_zone
from showtell.finding.result import Result
from showtell.sources.dates import file_date
from showtell.sources.kinds import source_kind
from showtell.sources.picture_files import DAMAGE
from showtell.store import images
from showtell.store.database import Database
from showtell.store.history import queries
from showtell.store.history.writer import Absence, HistoryWriter, Note
from showtell.vision.resize import shrink

# os.path's tests answer False where Path's raise, as for an address that is too long for a name.
# ruff: noqa: PTH110

_PICTURE_SIDE, _PICTURE_QUALITY = 640, 70
MOST_PICTURE_BYTES = 40_000
_SETTLING = 3.0
"""Seconds of good picture after which what an earlier run left in view is gone, if not found."""
_RESTING = 0.7
"""The IoU with its first box over which a thing has not been picked up yet."""


class Logbook(Closable):
    """Takes results in order, and keeps their events in the memory. Get one from `Memory.logbook`.

    Sources may follow one another, and live ones may take turns. Add from one thread at a time.
    """

    def __init__(
        self,
        database: Database,
        place: str | None,
        zones: Mapping[str, tuple[float, float, float, float]],
        linger: float,
        only: str | Iterable[str] | None,
    ) -> None:
        Presence(linger)  # Refuses a wrong time now, not at the first frame.
        self._options = LogOptions(
            None if place is None else new_name(place),
            {new_name(name): checked_zone(box) for name, box in zones.items()},
            linger,
            listed_names(only),
        )
        database.check_writable()
        self._writer = HistoryWriter(database)
        self._logs: dict[str, SourceLog] = {}
        self._is_closed = False

    def add(self, result: Result) -> list[Event]:
        """The events that the next result settles. This never waits for the memory's file."""
        if self._is_closed:
            raise ValueError("This logbook is closed.")
        for source, log in list(self._logs.items()):
            if log.is_ended_by(result):
                self._logs.pop(source).end()
        if result.source not in self._logs:
            self._logs[result.source] = SourceLog(result.source, self._options, self._writer)
        return self._logs[result.source].add(result)

    def close(self) -> None:
        """Write all that is still waiting. Raises `StoreError` if that cannot be done."""
        self._is_closed = True
        while self._logs:
            self._logs.popitem()[1].end()
        self._writer.close()


class LogOptions(NamedTuple):
    place: str | None
    zones: dict[str, Box]
    linger: float
    only: list[str] | None

    def zone_of(self, found: Detection | None) -> str | None:
        """The smallest that holds it, so that a table may lie inside a room."""
        names = [name for name, box in self.zones.items() if found and box.holds(found.box.centre)]
        return min(names, key=lambda name: self.zones[name].area, default=None)


class SeenFrame:
    """A frame in which things were really there. Most are replaced before they are encoded."""

    def __init__(self, result: Result, at: datetime, logged: float) -> None:
        self.frame, self.time, self.at, self.logged = result.frame, result.time, at, logged
        picture = result.picture  # The caller may draw on it, or fill it with the next.
        self._picture = picture and Frame(picture.pixels.copy(), picture.size)

    def picture_of(self, found: Detection) -> tuple[Box, bytes] | None:
        if self._picture is None:
            return None
        small, jpeg = self._encoded
        return small.to_pixels(found.box), jpeg

    @cached_property
    def _encoded(self) -> tuple[Frame, bytes]:
        assert self._picture
        small = shrink(self._picture, _PICTURE_SIDE)
        while len(jpeg := jpeg_of(small.pixels, _PICTURE_QUALITY)) > MOST_PICTURE_BYTES:
            small = shrink(self._picture, max(small.pixels.shape) * 7 // 8)
        return small, jpeg


@dataclass
class OpenStay:
    """`resting` is the last sighting in the place of the first, and `last` the last anywhere."""

    first_box: Box
    first_time: float
    first_at: datetime
    resting: tuple[SeenFrame, Detection]
    last: tuple[SeenFrame, Detection]
    token: object = field(default_factory=object)


class SourceLog:
    """One photo, one pass over a video, or one run of a camera."""

    def __init__(self, source: str, options: LogOptions, writer: HistoryWriter) -> None:
        self._source, self._options, self._writer = source, options, writer
        self._clock: Clock = "live"
        self._began, self._is_photo = datetime.now(UTC), False
        self._key = storable(f"{source}\n{options.place or ''}")
        if os.path.exists(source):
            kind = source_kind(source)
            self._began, self._clock = file_date(source, kind)
            self._key = storable(os.path.realpath(source))
            self._is_photo = kind == "picture"
        self._presence = Presence(options.linger, moves=True)
        self._stays: dict[str, OpenStay] = {}
        self._frame, self._beat_at = -1, monotonic()
        self._good_since: float | None = None
        self._has_worked = self._is_settled = False

    def is_ended_by(self, result: Result) -> bool:
        is_next = result.source == self._source and result.frame > self._frame
        return self._clock != "live" and (self._is_photo or not is_next)

    def add(self, result: Result) -> list[Event]:
        now = datetime.now(UTC)
        at = now if self._clock == "live" else self._began
        if self._clock == "taken" and not self._is_photo:
            at += timedelta(seconds=result.time)
        self._frame = result.frame
        self._has_worked |= result.error is None
        place, zone_of = self._options.place, self._options.zone_of
        events = [
            replace(event, at=at, clock=self._clock, place=place, zone=zone_of(event.detection))
            for event in self._presence.update(result)
        ]
        seen = [
            f for f in self._presence.present.values() if any(f is d for d in result.detections)
        ]
        if seen:
            self._see(SeenFrame(result, at, now.timestamp()), seen, events)
        for event in events:
            if event.kind == "left" and event.name:
                stay = self._stays.pop(event.name)
                self._note(stay, stay.last, "left", event)
            elif event.name is None and self._has_worked:  # Else it may be a mistyped name.
                self._writer.put(Note(self._key, now.timestamp(), event))
        self._settle(result)
        return events

    def end(self) -> None:
        for stay in self._stays.values():
            self._note(stay, stay.last, "unwatched")

    def _see(self, frame: SeenFrame, seen: list[Detection], events: list[Event]) -> None:
        is_beat = monotonic() - self._beat_at >= queries.HEARTBEAT
        if is_beat:
            self._beat_at = monotonic()
        arrivals = {event.name: event for event in events}
        for found in seen:
            stay, sighting = self._stays.get(found.name), (frame, found)
            if stay is None or found.name in arrivals:
                if stay:
                    self._note(stay, stay.resting, "moved")
                stay = OpenStay(found.box, frame.time, frame.at, sighting, sighting)
                self._stays[found.name] = stay
            stay.last = sighting
            if found.box.iou(stay.first_box) > _RESTING:
                stay.resting = sighting
            if is_beat or found.name in arrivals:
                self._note(stay, sighting, "in view", arrivals.get(found.name))

    def _note(
        self,
        stay: OpenStay,
        sighting: tuple[SeenFrame, Detection],
        status: Status,
        event: Event | None = None,
    ) -> None:
        seen, found = sighting
        row = Stay(
            *(self._source, seen.frame, seen.time, found, seen.at, self._clock),
            *(stay.first_time, stay.first_at, status),
            place=self._options.place,
            zone=self._options.zone_of(found),
        )
        self._writer.put(
            Note(self._key, seen.logged, event, row, stay.token, seen.picture_of(found))
        )

    def _settle(self, result: Result) -> None:
        if not self._presence.available or self._presence.is_grey:
            self._good_since = None
        elif not self._is_settled:
            self._good_since = result.time if self._good_since is None else self._good_since
            if self._is_photo or result.time - self._good_since >= _SETTLING:
                self._is_settled = True
                self._writer.put(Absence(self._key, self._began.timestamp(), self._options.only))


def picture_of_stay(database: Database, number: int) -> Image.Image:
    stay, box, jpeg = queries.picture(database, number)
    try:
        pixels = images.decode_pixels(jpeg)
    except (*DAMAGE, TypeError):
        raise database.damaged("a picture in its history cannot be read") from None
    return Image.fromarray(draw(Frame.of(pixels), [replace(stay.detection, box=box)]))
