"""How ``find`` words its results: JSON lines for programs, and brief ones for people."""

from __future__ import annotations

import io
import math
import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime

import showtell
from showtell.cli.terminal import corners, counted, say, say_json, say_path, say_table


class Narrator:
    """Is told each result of one source and its events, in order, and then that it has ended."""

    def tell(self, result: showtell.Result) -> None:
        pass

    def tell_events(self, events: Iterable[showtell.Event]) -> None:
        pass

    def finish(self) -> None:
        pass


class SparingNarrator(Narrator):
    """Passes over each picture or frame that was read, and has nothing in it."""

    def __init__(self, narrator: Narrator) -> None:
        self._narrator = narrator

    def tell(self, result: showtell.Result) -> None:
        if result.detections or result.error is not None:
            self._narrator.tell(result)


class PathNarrator(Narrator):
    """The path of each picture or video that has a find, once."""

    def __init__(self) -> None:
        self._last: str | None = None

    def tell(self, result: showtell.Result) -> None:
        if result.detections and result.source != self._last:
            self._last = result.source
            say_path(result.source)


class JsonNarrator(Narrator):
    """One line for each picture or frame, even an empty or unreadable one."""

    def __init__(self, masks: bool = False) -> None:
        self._masks = masks

    def tell(self, result: showtell.Result) -> None:
        record: dict[str, object] = {
            "source": result.source,
            "frame": result.frame,
            "time": round(result.time, 3),
            "detections": [
                described(found, self._masks, _has_depth(result)) for found in result.detections
            ],
        }
        if result.picture is not None:
            record["size"] = result.picture.size
        if result.error is not None:
            record["error"] = result.error
        say_json(record)


class CsvNarrator(Narrator):
    """A row for each detection, and one for each picture or frame that has none."""

    def __init__(self, depth: bool = False) -> None:
        self._depth = depth

    @staticmethod
    def begin(header: str) -> None:
        """Once for all sources. Without a byte order mark, Excel would garble accents."""
        if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
            sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)
            sys.stdout.write("\N{BYTE ORDER MARK}")
        say(header)

    def tell(self, result: showtell.Result) -> None:
        for line in showtell.csv_lines(result, depth=self._depth):
            say(line)


class PictureNarrator(Narrator):
    """Each picture's path, then a line for each thing in it."""

    def tell(self, result: showtell.Result) -> None:
        if result.error is None:
            say(result.source if result.detections else f"{result.source}: nothing found")
            rows = [
                (
                    found.name,
                    f"{found.score:.2f}",
                    f"at {corners(found.box)}",
                    *([_in_metres(found)] if _has_depth(result) else []),
                    _why(found),
                )
                for found in result.detections
            ]
            say_table(rows, "  ")


class VideoNarrator(Narrator):
    """What is in view whenever that changes, at most once a second, and totals at the end.

    Args:
        label: starts each line, when other sources are told of at the same time.
        skip_empty: say nothing until the first find.
    """

    def __init__(self, label: str = "", skip_empty: bool = False) -> None:
        self._label, self._skip_empty = label, skip_empty
        self._frames = 0
        self._frames_with: Counter[str] = Counter()
        self._last_told: Counter[str] | None = None
        self._quiet_until = -math.inf

    def tell(self, result: showtell.Result) -> None:
        if result.error is not None:
            return
        in_view = Counter(found.name for found in result.detections)
        self._frames += 1
        self._frames_with.update(in_view.keys())
        if self._skip_empty and not self._frames_with:
            return
        if self._last_told is None and not self._label:
            say(result.source)
        if in_view != self._last_told and result.time >= self._quiet_until:
            self._last_told, self._quiet_until = in_view, result.time + 1
            best = {found.name: found for found in reversed(result.detections)}
            names = [
                " ".join(
                    filter(
                        None,
                        (name, f"x{n}" if n > 1 else "", _distance(best[name]), _why(best[name])),
                    )
                )
                for name, n in sorted(in_view.items())
            ]
            say(f"{self._label}  {clock(result.time)}  {', '.join(names) or 'nothing'}")

    def finish(self) -> None:
        total = counted(self._frames, "frame")
        for name, frames in self._frames_with.most_common():
            say(f'{self._label}  Found "{name}" in {frames:,} of {total}.')
        if self._last_told is not None and not self._frames_with:
            say(f"{self._label}  Found nothing in {total}.")


class EventNarrator(Narrator):
    """Only what appears and leaves. A live source's events have the time of day too.

    Args:
        is_logged: tell them as the history does, with moves, places and zones.
    """

    def __init__(self, as_json: bool, masks: bool, is_live: bool, is_logged: bool) -> None:
        self._as_json, self._masks = as_json, masks
        self._is_live, self._is_logged = is_live, is_logged

    def tell_events(self, events: Iterable[showtell.Event]) -> None:
        if not self._is_logged:
            events = [replace(one, place=None, zone=None) for one in events if one.kind != "moved"]
        if self._is_live:
            events = [replace(one, at=one.at or datetime.now(UTC), clock="live") for one in events]
        for event in events:
            if self._as_json:
                say_json(event_record(event, self._masks))
            else:
                at = event.at.astimezone() if event.at and self._is_live else None
                when = f"{at:%Y-%m-%d %H:%M:%S}" if at else clock(event.time)
                say(f"{whereabouts(event)}  {when}  {happening(event)}")


def happening(event: showtell.Event) -> str:
    return event.kind if event.name is None else f'"{event.name}" {event.kind}'


def whereabouts(entry: showtell.Event | showtell.Stay) -> str:
    source = entry.place or entry.source or "the camera"
    return f"{source} ({entry.zone})" if entry.zone else source


def event_record(event: showtell.Event, masks: bool) -> dict[str, object]:
    record: dict[str, object] = {
        "source": event.source,
        "frame": event.frame,
        "time": round(event.time, 3),
        "event": event.kind,
    }
    if event.detection and event.last_seen is not None:
        record |= described(event.detection, masks)
        record["last_seen"] = round(event.last_seen, 3)
    return record | stamp(event) | ({} if event.error is None else {"error": event.error})


def stamp(entry: showtell.Event | showtell.Stay) -> dict[str, object]:
    """Its place and zone, and the time of day of a live source or of a photo that states one."""
    record: dict[str, object] = {"place": entry.place, "zone": entry.zone}
    is_photo = entry.clock == "taken" and showtell.source_kind(entry.source) == "picture"
    if entry.at and (entry.clock == "live" or is_photo):
        record["at"] = entry.at.astimezone().isoformat(timespec="milliseconds")
    return {key: value for key, value in record.items() if value is not None}


def described(found: showtell.Detection, masks: bool, depth: bool = False) -> dict[str, object]:
    """With `depth`, an unknown position is null rather than left out."""
    box = [round(edge) for edge in found.box]  # So that it can slice an array.
    record: dict[str, object] = {"name": found.name, "score": round(found.score, 4), "box": box}
    if found.track is not None:
        record["track"] = found.track
    if found.shortfall:
        record["shortfall"] = found.shortfall
    if depth or found.position:
        for key, metres in ("position", found.position), ("size", found.size):
            record[key] = metres and [round(each, 4) for each in metres]
    return record | {"segmentation": showtell.polygons(found)} if masks else record


def _has_depth(result: showtell.Result) -> bool:
    return result.picture is not None and result.picture.depth is not None


def _in_metres(found: showtell.Detection) -> str:
    if not (found.position and found.size):
        return "depth unknown"
    return "x {:.2f} y {:.2f} z {:.2f} m, {:.2f} by {:.2f} m".format(*found.position, *found.size)


def _distance(found: showtell.Detection) -> str:
    return f"at {found.position[2]:.2f} m" if found.position else ""


def _why(found: showtell.Detection) -> str:
    return f"({found.shortfall})" if found.shortfall else ""


def clock(seconds: float) -> str:
    """Minutes, seconds and tenths.

    >>> clock(119.96)
    '02:00.0'
    """
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes:02}:{tenths / 10:04.1f}"
