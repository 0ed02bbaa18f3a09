"""Keeping a detector in step with a memory that any thread or process may change."""

from __future__ import annotations

import logging
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from showtell.core.job import Job
from showtell.engines import registry
from showtell.store import catalogue
from showtell.store.database import Database
from showtell.store.failures import BusyError, DamagedError

if TYPE_CHECKING:
    from showtell.engines.protocol import Detector

log = logging.getLogger(__name__)

_GLANCE = 0.1
"""Seconds that a detector waits to see whether it is out of date, before answering as it is."""


@dataclass(frozen=True)
class Fitted:
    """What one revision of the memory can find. With no names there is no detector."""

    revision: int | None
    names: tuple[str, ...]
    detector: Detector | None


class DetectorCache:
    """Loads an engine when it is first needed, and derives a detector once per revision."""

    def __init__(self, database: Database, engine: str | None, model: Path | None) -> None:
        self.database = database
        self._override = None if engine is None else registry.check_engine_name(engine)
        self.model = model
        self._parts: dict[str, registry.EngineParts] = {}
        self._fitted: Fitted | None = None
        self._is_stale = self._advised = False
        self.invalidations = 0
        self._loading = threading.Lock()
        self._deriving = threading.RLock()  # A progress hook may call back into the memory.

    @property
    def engine(self) -> str:
        if self._override:
            return self._override
        with self.database.reading() as connection:
            return catalogue.recorded_engine(connection) or registry.DEFAULT_ENGINE

    def parts(self, engine: str) -> registry.EngineParts:
        with self._loading:
            if engine not in self._parts:
                self._parts[engine] = registry.load_engine(engine, self.model)
            return self._parts[engine]

    def current(self, job: Job) -> Fitted:
        with self._deriving:
            fitted = self._fitted
            if fitted is None or self._is_stale or self.has_changed_since(fitted.revision):
                self._fitted = fitted = None  # Two large models need not be in RAM at once.
                self._is_stale = False
                self._fitted = fitted = self._derive(self._override, job)
            return fitted

    def advise_teaching(self) -> None:
        """Once only, or a loop over frames would fill the log."""
        if not self._advised:
            self._advised = True
            log.warning(
                "The memory %s knows no objects yet, so there is nothing to find. Teach one first.",
                self.database.path,
            )

    def switch_engine(self, engine: str, job: Job) -> None:
        """Record the engine only once it has been seen to work on this memory."""
        registry.check_engine_name(engine)
        self.database.check_writable()
        self.parts(engine)
        self._derive(engine, job)
        catalogue.record_engine(self.database, engine)
        self.invalidate()

    def invalidate(self) -> None:
        """After a change of our own, the old detector must not answer even if the file is busy.

        It does not wait for one that another thread is deriving, which is stale too.
        """
        self._is_stale, self._fitted = True, None
        self.invalidations += 1

    def release(self) -> None:
        with self._deriving:
            self.invalidate()
        with self._loading:
            self._parts.clear()

    def has_changed_since(self, revision: int | None, patience: float = _GLANCE) -> bool:
        try:
            with self.database.reading(patience) as connection:
                return catalogue.revision(connection) != revision
        except BusyError:
            return False

    def _derive(self, engine: str | None, job: Job) -> Fitted:
        from showtell.engines.fitter import Fitter
        from showtell.store.records import ErasedError
        from showtell.store.snapshot import take_snapshot

        snapshot, mended = take_snapshot(self.database), False
        while snapshot.names:
            name = engine or snapshot.engine or registry.DEFAULT_ENGINE
            try:
                detector = Fitter(
                    self.database, name, self.parts(name).engine, snapshot, job
                ).detector()
                return Fitted(snapshot.revision, snapshot.names, detector)
            except ErasedError:
                stale, snapshot = snapshot, take_snapshot(self.database)
                if snapshot.revision == stale.revision:
                    raise self.database.damaged("a stored picture is missing") from None
            except DamagedError:
                if mended or not self.database.mend_caches():
                    raise
                mended = True
        return Fitted(snapshot.revision, (), None)
