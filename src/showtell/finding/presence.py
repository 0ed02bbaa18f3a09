"""What is there: the one state from which a source's events, rows and sensors all follow."""

from __future__ import annotations

import math
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from time import monotonic
from typing import TypeAlias

from showtell.core.box import Box
from showtell.core.closable import Closable
from showtell.core.detection import Detection
from showtell.core.errors import InputError
from showtell.core.events import Event, EventKind, Reading
from showtell.core.names import new_name
from showtell.drawing.boxes import jpeg_of
from showtell.finding.heeding import Knowledge, Objections
from showtell.finding.journal import Journal, Step
from showtell.finding.result import DEFAULT_LINGER, Result
from showtell.finding.visits import Glimpse, Portrait, SeenFrame, Visit, boxed
from showtell.finding.whereabouts import STOOD_STILL, ReducedFrame, Whereabouts
from showtell.store.history import queries
from showtell.store.history.answers import Trace, is_denied, shares

Zones: TypeAlias = Mapping[str, tuple[float, float, float, float]]

SETTLING_SECONDS = 3.0
"""How long the picture must have been good before not finding a thing means that it is absent."""
SILENCE_SECONDS = 10.0
"""With no result for this long, the camera or the search has stalled."""
_DARK_SECONDS = 1.0
"""Shorter darkness is a passing coat, or a camera changing over to infrared."""
_QUALITY = 75
_VISITS_KEPT = 6
"""Of each object, for its sensor to fall back on when the later ones are denied."""


class Presence(Closable):
    """Which objects are there, by name, given one source's results in order.

    An object has left once its place has been seen empty for `linger` seconds. Time does not
    count while something covers the place, while it is dark or the source has dropped, or
    while the place looks unchanged in failing light, in infrared, or before it has been searched.
    It leaves at once if its place comes to be ignored.

    One from `Memory.presence` also dates its events, heeds answers and renames, and may keep the
    history. Update it from one thread at a time. Any thread may ask it anything.

    Args:
        linger: those seconds.
        zone: ``x0, y0, x1, y1`` in pixels. Only a box whose centre is inside it counts.
        moves: also tell when a thing has come to rest in another place.
        journal, on_close: what a logbook ties it to the memory by.

    Example:
        >>> presence, mug = Presence(linger=2), Detection("mug", 0.9, Box(0, 0, 9, 9))
        >>> for time, found in enumerate([[mug], [], [mug], [], [], []]):
        ...     for event in presence.update(Result("hall.mp4", time, time, found)):
        ...         print(event.time, event.name, event.kind)
        0 mug appeared
        5 mug left
    """

    def __init__(
        self,
        linger: float = DEFAULT_LINGER,
        zone: tuple[float, float, float, float] | None = None,
        *,
        moves: bool = False,
        journal: Journal | None = None,
        on_close: Callable[[], None] | None = None,
    ) -> None:
        if not 0 <= linger < math.inf:
            raise InputError(f"The time to linger must be 0 or more seconds, not {linger}.")
        self._linger, self._moves = linger, moves
        self._zone = None if zone is None else checked_zone(zone)
        self._journal, self._on_close = journal or Journal(), on_close
        self._lock, self._is_closed = threading.RLock(), False

        # Each object, in the whole picture (None) and in each zone. The first has an open visit.
        self._places: dict[tuple[str, str | None], Whereabouts] = {}
        self._visits: dict[str, deque[Visit]] = defaultdict(lambda: deque(maxlen=_VISITS_KEPT))
        self._untold: list[tuple[EventKind, Detection, float]] = []

        self._last: Step | None = None
        self._scene: ReducedFrame | None = None
        self._last_seen: Whereabouts | None = None
        self._available = True
        self._dark_since: float | None = None
        self._good_since: float | None = None
        self._searching_since: float | None = None
        self._has_searched = self._has_searched_in_colour = self._is_searched = False
        self._beat_at = monotonic()

        self._known: Knowledge | None = None
        self._new_names: set[str] = set()
        self._objections = Objections(linger)

    @property
    def source(self) -> str:
        return self._journal.origin.label

    @property
    def place(self) -> str | None:
        return self._journal.origin.place

    @property
    def only(self) -> list[str] | None:
        return self._journal.origin.only

    @property
    def is_logged(self) -> bool:
        return self._journal.is_written

    @property
    def zones(self) -> dict[str, Box]:
        return dict(self._journal.zones)

    def set_zones(self, zones: Zones) -> None:
        """Names for parts of the picture, in place of the earlier ones."""
        checked = checked_zones(zones)
        with self._lock:
            kept = {None, *(name for name, _ in checked.items() & self._journal.zones.items())}
            self._places = {key: one for key, one in self._places.items() if key[1] in kept}
            self._journal.zones = checked
            if self._open_visits():  # Their rows are to have the new zones at once.
                self._beat_at = -math.inf

    @property
    def present(self) -> dict[str, Detection]:
        """The last sighting of each object that has appeared and not left, by name."""
        with self._lock:
            return {visit.name: visit.last.found for visit in self._open_visits()}

    @property
    def available(self) -> bool:
        """False from an "unavailable" event until the next "available"."""
        return self._available

    @property
    def is_grey(self) -> bool:
        """Whether the last picture had no colour, as when a camera has changed to infrared."""
        return bool((scene := self._scene) and scene.is_grey)

    @property
    def is_watching(self) -> bool:
        """Whether good pictures are coming, and have been for long enough to go by."""
        with self._lock:
            if self._last is None or self._good_since is None or self._is_closed:
                return False
            is_steady = self._last.result.time - self._good_since >= SETTLING_SECONDS
            return is_steady and monotonic() - self._last.when.ticks <= SILENCE_SECONDS

    def reading(self, thing: str | int, zone: str | None = None) -> Reading:
        """What a sensor says of the object with that name or `ObjectInfo.id`, or of a zone."""
        with self._lock:
            name = self._name_of(thing)
            if name is None or (self.only is not None and name not in self.only):
                return Reading(None)
            visits = self._visits.get(name) or ()
            sightings = (
                (visit, visit.last if zone is None else visit.in_zones.get(zone))
                for visit in reversed(visits)
                if not visit.is_denied
            )
            stay, ticks = None, None
            if seen := next(((visit, one) for visit, one in sightings if one), None):
                stay = self._journal.stay(*seen)
                ticks = seen[0].first.when.ticks, seen[1].when.ticks
            if visits or (name, zone) in self._places:
                return Reading((name, zone) in self._places, stay, ticks=ticks)
            if not self._has_searched or name in self._new_names:
                return Reading(None)
            return Reading(False, is_doubtful=not self._has_searched_in_colour)

    def picture(self, thing: str | int) -> bytes | None:
        """The JPEG of the `reading`'s stay, with the thing boxed."""
        with self._lock:
            name = self._name_of(thing) or ""
            visits = self._visits.get(name) or ()
            last = next((visit.last for visit in reversed(visits) if not visit.is_denied), None)
        if last is None or last.portrait is None:
            return None
        return jpeg_of(boxed(last.portrait.picture(), replace(last.found, name=name)), _QUALITY)

    def update(self, result: Result) -> list[Event]:
        """What the next result changes. One with an `error` says that the source has dropped.

        This never waits for the memory's file.
        """
        with self._lock:
            if self._is_closed:
                raise ValueError("This presence is closed.")
            last, step = self._last, self._journal.step(result)
            scene = ReducedFrame.of(result.picture, self._scene) if result.picture else None
            self._last, self._scene = step, scene
            if last and result.time < last.result.time:
                self._good_since = self._searching_since = self._dark_since = None
            elif last and step.when.ticks - last.when.ticks > SILENCE_SECONDS:
                self._good_since = None
            for untold in self._untold:
                self._journal.tell(step, *untold)
            self._untold = []
            if result.error is not None:
                self._go_blind(step, at_once=True)
            elif scene and not result.detections and self._is_dark(scene):
                self._go_blind(step, at_once=False)
            else:
                self._look(step)
        return step.events

    def close(self) -> None:
        """Write all that is still waiting. Raises `StoreError` if that cannot be done."""
        with self._lock:
            if not self._is_closed:
                self._is_closed = True
                for visit in self._open_visits():
                    visit.end("unwatched")
                    self._journal.note(visit)
                self._journal.note_pass(self._last, is_final=True)
        if self._on_close:
            self._on_close()

    def is_ended_by(self, result: Result) -> bool:
        """Whether that is of another file, or of another pass over this one."""
        origin = self._journal.origin
        if origin.began is None or self._last is None:
            return False
        is_next = result.source == self.source and result.frame > self._last.result.frame
        return origin.is_photo or not is_next

    # Seeing

    def _is_dark(self, scene: ReducedFrame) -> bool:
        if self._last_seen is None:
            return scene.lighting.shows_nothing
        return self._last_seen.is_in_darkness(scene)

    def _go_blind(self, step: Step, at_once: bool) -> None:
        for place in self._places.values():
            place.interrupt()
        if self._dark_since is None:
            self._dark_since = step.result.time
        if self._available and (at_once or step.result.time - self._dark_since >= _DARK_SECONDS):
            self._available, self._good_since, self._searching_since = False, None, None
            for visit in self._open_visits():
                visit.status = "unwatched"
                self._journal.note(visit)
            self._journal.tell_of_source(step, "unavailable")

    def _look(self, step: Step) -> None:
        if not self._available:
            self._journal.tell_of_source(step, "available")
        self._available, self._dark_since = True, None
        found = self._objections.heeded(step.result)
        changes = self._follow(step, found, None, self._zone)
        for zone, box in self._journal.zones.items():
            self._follow(step, found, zone, box)
        self._keep_visits(step, found, changes)
        self._last_seen = max(
            self._places.values(), key=lambda place: place.seen_at, default=self._last_seen
        )
        self._settle(step)

    def _follow(
        self, step: Step, detections: Sequence[Detection], zone: str | None, area: Box | None
    ) -> dict[str, EventKind]:
        """Bring the places in one zone up to date. Returns what has happened there, by name."""
        result, scene = step.result, self._scene
        places = {name: place for (name, its), place in self._places.items() if its == zone}

        def rank(found: Detection) -> tuple[bool, float]:
            """Of copies, the one that has been followed so far leads, whatever their scores."""
            place = places.get(found.name)
            return not place or place.detection.box.iou(found.box) < STOOD_STILL, -found.score

        best: dict[str, Detection] = {}
        real = [found for found in detections if not found.coasting]
        for found in sorted(real, key=rank):
            if area is None or area.holds(found.box.centre):
                best.setdefault(found.name, found)
        elsewhere = {found.name for found in real}
        coasting = ({found.name for found in detections} - elsewhere) | set(result.unplaced)
        changes: dict[str, EventKind] = {}
        for name, place in places.items():
            if name in best:
                place.see(best.pop(name), scene, result.time)
                if self._moves and zone is None and place.has_moved(scene):
                    changes[name] = "moved"
                continue
            empty_for = place.miss(scene, result.time, name in elsewhere, not result.sweeping)
            is_ignored = result.ignored and place.detection.box.is_mostly_in(result.ignored)
            if is_ignored or (empty_for >= self._linger and name not in coasting):
                del self._places[name, zone]
                changes[name] = "left"
        for name, found in best.items():
            self._places[name, zone] = Whereabouts(found, scene, result.time)
            changes[name] = "appeared"
        return changes

    def _keep_visits(
        self, step: Step, detections: Sequence[Detection], changes: Mapping[str, EventKind]
    ) -> None:
        result = step.result
        seen = {
            key: Glimpse(place.detection, result.frame, result.time, step.at, step.when)
            for key, place in self._places.items()
            if any(place.detection is found for found in detections)
        }
        sightings = self._portrayed(result, {n: one for (n, z), one in seen.items() if z is None})
        journal, is_beat = self._journal, step.when.ticks - self._beat_at >= queries.HEARTBEAT
        if is_beat or changes:
            journal.note_pass(step)
        if is_beat:
            self._beat_at = step.when.ticks
        for name, kind in changes.items():
            visits = self._visits[name]
            if kind == "moved":
                visits[-1].end("moved")
                journal.note(visits[-1])
            if kind == "left":
                visits[-1].end("left")
            else:
                moved = visits[-1] if kind == "moved" else None
                visits.append(Visit.begun_by(sightings.pop(name), moved))
            journal.tell_of_visit(step, kind, visits[-1])
        for name, sighting in sightings.items():
            visit = self._visits[name][-1]
            visit.see(sighting)
            if is_beat or visit.status != "in view":
                visit.status = "in view"
                self._journal.note(visit)
        for (name, zone), sighting in seen.items():
            if zone is not None and self._visits.get(name):
                self._visits[name][-1].in_zones[zone] = sighting

    def _portrayed(self, result: Result, sightings: dict[str, Glimpse]) -> dict[str, Glimpse]:
        """All get a new picture or none does, so that they hold one frame between them."""
        if not self._journal.is_dated or self._scene is None:
            return sightings
        kept = {v.name: v.last.portrait for v in self._open_visits() if v.last.portrait}
        if not all(n in kept and kept[n].shows(s.found, s.time) for n, s in sightings.items()):
            seen = SeenFrame(self._scene.frame, result.time)
            kept = {name: Portrait(seen, one.found) for name, one in sightings.items()}
        return {name: one._replace(portrait=kept[name]) for name, one in sightings.items()}

    def _settle(self, step: Step) -> None:
        """Once all of a good picture has been searched, what was not found is not there."""
        result, origin = step.result, self._journal.origin
        if self._good_since is None:
            self._good_since = result.time
        if self._is_searched:
            return
        if self._searching_since is None:
            self._searching_since = result.time
        is_long = result.time - self._searching_since >= SETTLING_SECONDS
        if result.sweeping or not (is_long or origin.is_photo):
            return
        self._has_searched, self._new_names = True, set()
        if self.is_grey:
            self._searching_since = None
            return
        self._has_searched_in_colour = self._is_searched = True
        self._journal.note_absence()

    # Heeding the memory

    def heed(self, known: Knowledge) -> None:
        """Take what the memory says now. A `Listener` has linked its answers with the `traces`."""
        with self._lock:
            if self._is_closed:
                return
            before, self._known = self._known, known
            if before and before is not known:
                self._rename(before.names, known.names)
                # The engine may now find other things than it did.
                self._is_searched, self._searching_since = False, None
            self._objections.answers = known.answers
            for visits in self._visits.values():
                for visit in visits:
                    about = (one for one in known.answers if one.view in visit.answers)
                    visit.is_denied = bool(visit.answers) and is_denied(visit.name, about)
            for visit in self._open_visits():
                if visit.is_denied:
                    self._drop(visit)
                    self._objections.mute(visit)

    def traces(self) -> list[tuple[Visit, Trace]]:
        """Each visit that has a picture, as answers are compared with it."""
        with self._lock:
            return [
                (visit, self._trace(visit, portrait))
                for visits in self._visits.values()
                for visit in visits
                if (portrait := visit.last.portrait)
            ]

    def _trace(self, visit: Visit, portrait: Portrait) -> Trace:
        route = visit.route or [(visit.last.time, portrait.box)]
        place = shares(portrait.box, portrait.size)
        stay = self._journal.stay(visit, visit.last)
        return Trace(stay, route, place, portrait.size, portrait.picture)

    def _rename(self, before: Mapping[int, str], names: Mapping[int, str]) -> None:
        renamed = {old: names.get(key) for key, old in before.items() if names.get(key) != old}
        self._new_names |= {name for key, name in names.items() if key not in before}
        self._objections.rename(renamed, names.values())
        if (only := self.only) is not None:
            followed = [new for old, new in renamed.items() if old in only and new]
            self._journal.origin = self._journal.origin._replace(only=[*only, *followed])
        for visit in self._open_visits():
            new = renamed.get(visit.name, visit.name)
            if new is None or (new not in renamed and new != visit.name and self._visits.get(new)):
                self._drop(visit)  # Forgotten, or found under its new name already.
            elif new != visit.name:
                found, time = visit.last.found, visit.last.time
                self._untold += [
                    ("left", found, time),
                    ("appeared", replace(found, name=new), time),
                ]
        moving = {new: self._visits.pop(old) for old, new in renamed.items() if old in self._visits}
        for new, visits in moving.items():
            if new is not None:
                for visit in visits:
                    visit.name = new
                visits.extend(self._visits.get(new, ()))
                self._visits[new] = visits
        self._places = {
            (new, zone): place
            for (name, zone), place in self._places.items()
            if (new := renamed.get(name, name))
        }

    def _drop(self, visit: Visit) -> None:
        """End a visit that was no sighting of that object. Its row is left for an undo."""
        self._untold.append(("left", visit.last.found, visit.last.time))
        self._places = {key: one for key, one in self._places.items() if key[0] != visit.name}
        visit.end("unwatched")
        self._journal.note(visit)

    def _name_of(self, thing: str | int) -> str | None:
        """None if it is no object's, as far as has been heard."""
        names = self._known.names if self._known else {}
        if isinstance(thing, int):
            return names.get(thing)
        return thing if self._known is None or thing in names.values() else None

    def _open_visits(self) -> list[Visit]:
        return [visits[-1] for visits in self._visits.values() if not visits[-1].is_over]


def checked_zone(zone: tuple[float, float, float, float]) -> Box:
    if not (len(zone) == 4 and zone[0] < zone[2] and zone[1] < zone[3]):
        raise InputError(f"A zone is x0,y0,x1,y1, with x0 < x1 and y0 < y1, not {zone}.")
    return Box(*zone)


def checked_zones(zones: Zones) -> dict[str, Box]:
    return {new_name(name): checked_zone(box) for name, box in zones.items()}
