"""Wording a presence's changes as events, stays and notes for the history. It decides nothing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from showtell.core.box import Box
from showtell.core.detection import Detection
from showtell.core.events import Clock, Event, EventKind, Stay
from showtell.finding.result import Result
from showtell.finding.visits import Glimpse, Visit
from showtell.store.history.timeline import Instant
from showtell.store.history.writer import Absence, Happening, HistoryWriter, Pass, Standing


class Origin(NamedTuple):
    """A source, as the history knows it.

    Attributes:
        keys: what its rows are kept under, and then what other runs may have used for it.
        only: the names that are searched for, if not all.
        began: a file's date.
    """

    label: str
    keys: Sequence[str]
    place: str | None = None
    only: list[str] | None = None
    began: datetime | None = None
    clock: Clock = "live"
    is_photo: bool = False


class Step(NamedTuple):
    """One result, taken at the instant `when` and dated `at`, with the events that it settles."""

    result: Result
    at: datetime
    when: Instant
    events: list[Event]


class Journal:
    """With no origin, events bear no date or place. With no writer, nothing is kept."""

    def __init__(self, origin: Origin | None = None, writer: HistoryWriter | None = None) -> None:
        self.origin, self._writer = origin or Origin("", [""]), writer
        self.is_dated, self.is_written = origin is not None, writer is not None
        self.zones: dict[str, Box] = {}
        self._key, self._pass = self.origin.keys[0], object()
        self._has_worked = False

    def step(self, result: Result) -> Step:
        origin, when = self.origin, Instant.now()
        at = origin.began or datetime.fromtimestamp(when.wall, UTC)
        if origin.clock == "taken" and not origin.is_photo:
            at += timedelta(seconds=result.time)
        step = Step(result, at, when, [])
        if result.error is None and not self._has_worked:
            self._has_worked = True
            self.note_pass(step)
        return step

    def tell(
        self, step: Step, kind: EventKind, found: Detection | None, seen_at: float | None
    ) -> Event:
        result, origin = step.result, self.origin
        event = Event(kind, result.source, result.frame, result.time, found, seen_at, result.error)
        if self.is_dated:
            event = replace(event, source=origin.label, at=step.at, clock=origin.clock)
            event = replace(event, place=origin.place, zone=self._zone_of(found))
        step.events.append(event)
        return event

    def tell_of_source(self, step: Step, kind: EventKind) -> None:
        event = self.tell(step, kind, None, None)
        if self._writer and self._has_worked:  # Else it may be a mistyped name.
            self._writer.put(Happening(self._key, step.when, event))

    def tell_of_visit(self, step: Step, kind: EventKind, visit: Visit) -> None:
        found = replace(visit.last.found, name=visit.name)
        event = replace(self.tell(step, kind, found, visit.last.time), detection=_bare(found))
        self.note(visit, Happening(self._key, step.when, event))

    def stay(self, visit: Visit, last: Glimpse) -> Stay:
        origin, found = self.origin, replace(_bare(last.found), name=visit.name)
        return Stay(
            *(origin.label, last.frame, last.time, found, last.at, origin.clock),
            *(visit.first.time, visit.first.at, visit.status, origin.place, self._zone_of(found)),
        )

    def note(self, visit: Visit, happening: Happening | None = None) -> None:
        if self._writer:
            last = visit.last
            note = Standing(
                *(self._key, visit.token, self.stay(visit, last), visit.first.when, last.when),
                *(visit.route, visit.answers, visit.is_over, happening),
            )
            self._writer.put(note, last.portrait.picture() if last.portrait else None)

    def note_absence(self) -> None:
        origin = self.origin
        if self._writer:
            date = origin.began.timestamp() if origin.began else None
            self._writer.put(Absence(origin.keys, origin.only, date))

    def note_pass(self, step: Step | None, is_final: bool = False) -> None:
        """How far a file has been read."""
        origin = self.origin
        if self._writer and self._has_worked and origin.began and step:
            dates = origin.began.timestamp(), step.at.timestamp()
            frame = step.result.frame
            self._writer.put(Pass(self._key, self._pass, origin.only, dates, frame, is_final))

    def _zone_of(self, found: Detection | None) -> str | None:
        """The smallest that holds it, so that a table may lie inside a room."""
        zones = self.zones
        names = [name for name, box in zones.items() if found and box.holds(found.box.centre)]
        return min(names, key=lambda name: zones[name].area, default=None)


def _bare(found: Detection) -> Detection:
    """Without the arrays, which no row holds."""
    return replace(found, mask=None, embedding=None)
