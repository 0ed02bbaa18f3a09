"""Watching several cameras at once, each on a thread of its own and all on one engine."""

from __future__ import annotations

import logging
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from datetime import UTC, datetime
from time import monotonic
from typing import TypeAlias

from showtell.core.areas import Areas
from showtell.core.closable import Closable
from showtell.core.errors import CancelledError, InputError, LoginError, ShowtellError, StoreError
from showtell.core.events import Event
from showtell.core.frame import Frame, Unreadable
from showtell.core.job import Job
from showtell.core.names import listed_names, new_name
from showtell.engines.detector_cache import DetectorCache
from showtell.finding.camera_settings import CameraSettings, CameraState, Health
from showtell.finding.history import Logbook
from showtell.finding.result import Result
from showtell.finding.search import Search
from showtell.finding.watch import Follower
from showtell.sources.feed import feed
from showtell.sources.kinds import classify
from showtell.store.areas import read_areas, write_areas
from showtell.store.handles import names_now

log = logging.getLogger(__name__)

Listener: TypeAlias = Callable[["WatchedCamera", Result, list[Event]], None]

_AREAS_CHECK_SECONDS = 0.5
"""How often the memory is asked whether another program has changed a camera's areas."""
_RECOVERY_SECONDS = 10.0
"""After a failure that is not the camera's, such as a damaged memory's."""
_PATIENCE_SECONDS = 20.0
"""A stream shows nothing before a key frame, and cameras send one every few seconds."""
_CLOSING_SECONDS = 1.0
"""For all connections to end. One that has stalled lets go by itself later."""


class WatchedCamera:
    """One of `Cameras`. Any thread may ask it anything.

    Attributes:
        label: its address, never with a password.
        presence: what is in its view.
        failure: what has stopped it for good, if anything has.
    """

    def __init__(
        self,
        detectors: DetectorCache,
        name: str,
        settings: CameraSettings,
        history: bool | Logbook,
        listener: Listener | None,
        stop: threading.Event,
    ) -> None:
        if (only := listed_names(settings.only)) is not None:
            settings = replace(settings, only=names_now(detectors.database, only))
        self.name, self.settings = name, settings
        self._source = classify(settings.source)
        self.label = self._source.label
        self._detectors, self._listener, self._stop = detectors, listener, stop
        self._areas, self._areas_read_at = read_areas(detectors.database, name), monotonic()
        self._applied: tuple[Areas | None, tuple[int, int]] | None = None
        self._own_logbook: Logbook | None = None
        if not isinstance(history, Logbook):
            history = self._own_logbook = Logbook(
                detectors.database, name, {}, settings.linger, settings.only, name, history
            )
        self.presence = history.presence(settings.source)
        if self._areas:  # Its zones' sensors are there even while the camera is not.
            self.presence.set_zones(self._areas.zones)
        self.failure: InputError | None = None
        self._follower: Follower | None = None
        self._health = Health("connecting", datetime.now(UTC))
        self._last = Result(self.label, -1, 0.0, [])
        self._changed = threading.Condition()
        self._working, self._drawing = threading.Lock(), threading.Lock()
        self._thread = threading.Thread(target=self._run, name="showtell camera", daemon=True)

    def __repr__(self) -> str:
        return f"<WatchedCamera {self.name!r}: {self._health.state}>"

    @property
    def health(self) -> Health:
        return self._health

    @property
    def result(self) -> Result | None:
        """The newest, whose `picture` is at full size and not to be drawn on. None while down."""
        return last if (last := self._last).picture else None

    @property
    def areas(self) -> Areas | None:
        """Its zones and ignored areas, in pixels of its newest picture. None if it has none."""
        size = picture.size if (picture := self._last.picture) else None
        return self._areas_in(size) if size else self._areas

    def set_areas(self, areas: Areas) -> None:
        """Keep these in the memory, in place of its others, and heed them from the next frame."""
        with self._drawing:
            write_areas(self._detectors.database, self.name, areas)
            self._areas = areas if areas.zones or areas.ignored else None
            if self.result is None:  # There is no next frame to do it.
                self.presence.set_zones(areas.zones)

    def next_result(self, timeout: float = _PATIENCE_SECONDS) -> Result:
        """Wait for one that is newer than this call. Raises `InputError` if none comes."""
        with self._changed:
            stale = self._last
            self._changed.wait_for(
                lambda: self._last is not stale or stale.error or self._stop.is_set(), timeout
            )
            if self._last is stale or self._last.error:
                reason = self._health.detail or ""
                raise InputError(f'No picture is coming from "{self.name}". {reason}'.strip())
            return self._last

    def look(self) -> Frame:
        """The picture of `next_result`, with the camera's name as its source."""
        picture = self.next_result().picture
        assert picture
        return replace(picture, source=self.name)

    def record(self, seconds: float, enough: Callable[[], bool] = bool) -> Iterator[Frame]:
        """Frames numbered and timed from the first. If they stop, those so far still count."""
        first = frame = self.look()
        while frame.time - first.time < seconds and not enough():
            yield replace(frame, index=frame.index - first.index, time=frame.time - first.time)
            try:
                frame = self.look()
            except InputError as error:
                log.warning("%s Using the first %.1f seconds.", error, frame.time - first.time)
                return

    def _run(self) -> None:
        while not self._stop.is_set():
            try:
                with closing(feed(self._source, self.name, self._stop)) as frames:
                    for frame in frames:
                        self._take(frame)
            except CancelledError:
                return
            except InputError as error:  # The feed keeps to itself whatever may pass.
                log.error("%s: %s It is not tried again until a restart.", self.name, error)
                self.failure = error
                self._take(Unreadable(self.label, str(error)))
                return
            except Exception as error:  # Nobody would notice a camera's thread that had died.
                self._recover(error)

    def _recover(self, error: Exception) -> None:
        # Another library's message might quote the address.
        is_ours = isinstance(error, ShowtellError)
        problem = str(error) if is_ours else f"Watching failed ({type(error).__name__})."
        if problem != self._last.error:
            trace = [] if is_ours else ["\n", *traceback.format_tb(error.__traceback__)]
            log.error("%s: %s%s", self.name, problem, "".join(trace))
        with suppress(Exception):  # The listener may be what fails.
            self._take(Unreadable(self.label, problem))
        self._stop.wait(_RECOVERY_SECONDS)

    def _take(self, frame: Frame | Unreadable) -> None:
        with self._working:
            if self._stop.is_set():
                return
            if isinstance(frame, Frame):
                result = self._follow(frame)
            else:
                last = self._last
                result = Result(self.label, last.frame + 1, last.time, [], error=frame.error)
            result = replace(result, origin=self._source.origin)
            events = self.presence.update(result)
            self._publish(result)
            if self._listener:
                self._listener(self, result, events)

    def _follow(self, frame: Frame) -> Result:
        if self._follower is None:
            settings, job = self.settings, Job(cancel=self._stop.is_set)
            search = Search(
                *(self._detectors, settings.threshold, settings.only, job),
                thorough=settings.thorough,
                awaits_lessons=True,
            )
            self._follower = Follower(search, settings.every_frame, settings.key_frame_rate)
        self._read_areas()
        if self._applied != (wanted := (self._areas, frame.size)):
            areas, self._applied = self._areas_in(frame.size) or Areas(frame.size), wanted
            self._follower.set_areas(zones=areas.zones, ignore=areas.ignored)
            self.presence.set_zones(areas.zones)
        return self._follower.advance(frame)

    def _areas_in(self, size: tuple[int, int]) -> Areas | None:
        if self.settings.zones or self.settings.ignore:
            return Areas(size, self.settings.zones, self.settings.ignore)
        return areas.scaled_to(size) if (areas := self._areas) else None

    def _read_areas(self) -> None:
        if monotonic() - self._areas_read_at < _AREAS_CHECK_SECONDS:
            return
        self._areas_read_at = monotonic()
        if self._drawing.acquire(blocking=False):
            try:
                with suppress(StoreError):  # Busy, or the search will meet it too.
                    self._areas = read_areas(self._detectors.database, self.name, patience=0)
            finally:
                self._drawing.release()

    def _publish(self, result: Result) -> None:
        state: CameraState = "live" if self.presence.available else "dark"
        if result.error:
            state = "refused" if isinstance(self.failure, LoginError) else "down"
        detail = result.error and result.error.replace(self.label, "the camera")
        since = self._health.since if state == self._health.state else datetime.now(UTC)
        with self._changed:
            self._last, self._health = result, Health(state, since, detail)
            self._changed.notify_all()

    def _close(self) -> None:
        with self._changed:
            self._changed.notify_all()
        with self._working:
            if self._follower:
                self._follower.close()
            if self._own_logbook:
                self._own_logbook.close()


class Cameras(Closable, Mapping[str, WatchedCamera]):
    """Cameras by name, watched until this is closed. Get one from `Memory.cameras`.

    One that is down is tried again, and one whose login is refused is given up. The rest go on.
    """

    def __init__(
        self,
        detectors: DetectorCache,
        cameras: Mapping[str, str | int | CameraSettings],
        history: bool | Logbook,
        listener: Listener | None,
    ) -> None:
        settings = {
            new_name(name): one if isinstance(one, CameraSettings) else CameraSettings(one)
            for name, one in cameras.items()
        }
        self._stop = threading.Event()
        self._cameras: dict[str, WatchedCamera] = {}
        with ExitStack() as closers:
            for name, one in settings.items():
                camera = WatchedCamera(detectors, name, one, history, listener, self._stop)
                self._cameras[name] = camera
                closers.callback(camera._close)
            self._closers = closers.pop_all()
        self._threads = [camera._thread for camera in self.values()]
        if self._threads:
            self._threads.append(
                threading.Thread(target=self._load, args=[detectors], name="showtell", daemon=True)
            )
        try:
            for thread in self._threads:
                thread.start()
        except BaseException:  # After a Ctrl-C here, the caller has nothing to close them by.
            self.close()
            raise

    def __getitem__(self, name: str) -> WatchedCamera:
        return self._cameras[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._cameras)

    def __len__(self) -> int:
        return len(self._cameras)

    def close(self) -> None:
        """Stop watching, and write what the history still lacks."""
        self._stop.set()
        deadline = monotonic() + _CLOSING_SECONDS
        self._closers.close()
        for thread in filter(threading.Thread.is_alive, self._threads):
            # The interpreter must not end while the last is loading a network.
            thread.join(None if thread is self._threads[-1] else max(0, deadline - monotonic()))

    def _load(self, detectors: DetectorCache) -> None:
        """The engine, while the cameras connect. If that fails, each of them will say so."""
        with suppress(ShowtellError):
            detectors.current(Job(cancel=self._stop.is_set))
