"""Noticing that the memory has changed, and whose boxes that puts in doubt."""

from __future__ import annotations

from time import monotonic

from showtell.engines.detector_cache import DetectorCache
from showtell.store import catalogue
from showtell.store.catalogue import ObjectInfo
from showtell.store.failures import BusyError

CHECK_SECONDS = 0.5
"""How often the file is asked. A change by this process is noticed at once."""


class Amendments:
    def __init__(self, detectors: DetectorCache) -> None:
        self._detectors, self._invalidations = detectors, detectors.invalidations
        self._checked_at = monotonic()
        self._revision: int | None = None
        self._objects: list[ObjectInfo] = []
        self._read()

    def poll(self) -> set[str] | None:
        """None if nothing has changed. Else the names that have gained a no or lost a view."""
        invalidations = self._detectors.invalidations
        if invalidations == self._invalidations and monotonic() - self._checked_at < CHECK_SECONDS:
            return None
        self._checked_at, self._invalidations = monotonic(), invalidations
        before = self._objects
        if not self._read():
            return None
        now = {one.id: one for one in self._objects}
        return {old.name for old in before if _may_be_denied(old, now.get(old.id))}

    def _read(self) -> bool:
        """Whether there was anything new. It never waits for the file."""
        database = self._detectors.database
        try:
            with database.reading(0) as connection:
                revision = catalogue.revision(connection)
            if revision == self._revision:
                return False
            self._objects = catalogue.list_objects(database, 0)
        except BusyError:
            return False
        self._revision = revision
        return True


def _may_be_denied(old: ObjectInfo, new: ObjectInfo | None) -> bool:
    return new is None or (
        new.revision != old.revision and new.name == old.name and new.views <= old.views
    )
