"""Keeping what appeared, moved and left, with a picture of where each thing last was."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable

from PIL import Image

from showtell.core.closable import Closable
from showtell.core.events import Event
from showtell.core.names import listed_names, new_name, storable
from showtell.finding.heeding import Listener
from showtell.finding.journal import Journal, Origin
from showtell.finding.presence import Presence, Zones, checked_zones
from showtell.finding.result import Result
from showtell.finding.visits import boxed
from showtell.sources.dates import file_date
from showtell.sources.kinds import classify, source_kind
from showtell.store.database import Database
from showtell.store.history import pictures, queries
from showtell.store.history.writer import HistoryWriter

# os.path's tests answer False where Path's raise, as for an address that is too long for a name.
# ruff: noqa: PTH110


class Logbook(Closable):
    """Takes results in order, and keeps their events in the memory. Get one from `Memory.logbook`.

    It has a `Presence` for each source. Files may follow one another, and live sources take turns.
    """

    def __init__(
        self,
        database: Database,
        place: str | None,
        zones: Zones,
        linger: float,
        only: str | Iterable[str] | None,
        identity: str | None = None,
        log: bool = True,
    ) -> None:
        Presence(linger)  # Refuses a wrong time now, not at the first frame.
        self._place = None if place is None else new_name(place)
        self._zones, self._linger, self._only = checked_zones(zones), linger, listed_names(only)
        self._identity = identity
        if log:
            database.check_writable()
        self._writer, self._listener = HistoryWriter(database) if log else None, Listener(database)
        self._presences: dict[str, Presence] = {}
        self._lock, self._is_closed = threading.RLock(), False

    def presence(self, source: str | int, *, closes_logbook: bool = False) -> Presence:
        """The one that this source's results go to. Give its address, number or path."""
        given = classify(source)
        return self._presence(given.label, given.origin, closes_logbook)

    def add(self, result: Result) -> list[Event]:
        """The events that the next result settles. This never waits for the memory's file."""
        with self._lock:
            for key, presence in list(self._presences.items()):
                if presence.is_ended_by(result):
                    self._presences.pop(key).close()
            # A result that its caller has made, as for an outage, says only how it is shown.
            alike = [one for one in self._presences.values() if one.source == result.source]
            is_meant = len(alike) == 1 and not result.origin
            presence = alike[0] if is_meant else self._presence(result.source, result.origin)
        return presence.update(result)

    def close(self) -> None:
        """Write all that is still waiting. Raises `StoreError` if that cannot be done.

        Then it can be called again.
        """
        with self._lock:
            self._is_closed = True
            self._listener.close()
            while self._presences:
                self._presences.popitem()[1].close()
            if self._writer:
                self._writer.close()

    def _presence(self, label: str, origin: str, closes_logbook: bool = False) -> Presence:
        with self._lock:
            if self._is_closed:
                raise ValueError("This logbook is closed.")
            if (key := origin or label) not in self._presences:
                journal = Journal(self._origin(label, key), self._writer)
                on_close = self.close if closes_logbook else None
                presence = Presence(self._linger, moves=True, journal=journal, on_close=on_close)
                presence.set_zones(self._zones)
                if journal.origin.began is None:  # A file's events are the same on every run.
                    self._listener.add(presence)
                self._presences[key] = presence
            return self._presences[key]

    def _origin(self, label: str, origin: str) -> Origin:
        if self._identity is None and os.path.exists(label):
            kind = source_kind(label)
            keys = [storable(os.path.realpath(label))]
            date = file_date(label, kind)
            return Origin(label, keys, self._place, self._only, *date, kind == "picture")
        # The label alone is what format 2 knew a source by.
        known_as = [*([] if self._identity is None else [f"\n{self._identity}"]), origin, label]
        keys = [storable(f"{one}\n{self._place or ''}") for one in dict.fromkeys(known_as)]
        return Origin(label, keys, self._place, self._only)


def picture_of_stay(database: Database, number: int, close_up: bool) -> Image.Image:
    stay, picture, _ = queries.picture(database, number)
    with pictures.decoding(database):
        if close_up:
            return Image.fromarray(pictures.close_up_of(picture))
        return Image.fromarray(boxed(picture, stay.detection))
