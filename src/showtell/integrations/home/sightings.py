"""Where and when a thing was last seen, by the word of a camera, the history or the broker."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from io import BytesIO
from typing import Any, NamedTuple

import showtell
from showtell.integrations.home.device import Device

_STAYS_READ = 500
"""Of one thing, to learn when it was last in each zone."""


class Viewpoint(NamedTuple):
    device: Device
    presence: showtell.Presence

    @property
    def place(self) -> str:
        return self.presence.place or self.device.name

    def saw(self, stay: showtell.Stay, zone: str | None) -> bool:
        presence = self.presence
        is_here = stay.place == presence.place and (stay.place or stay.source == presence.source)
        box = None if zone is None else presence.zones.get(zone)
        is_inside = zone in (None, stay.zone) or (box and box.holds(stay.detection.box.centre))
        return bool(stay.clock == "live" and is_here and is_inside)


@dataclass(frozen=True)
class Spotting:
    """The last frame of one stay.

    Attributes:
        is_logged: the history has it, and alone knows whether it has been denied since.
        ticks: the monotonic clock at its first and last frames, if this run saw them.
        picture: gives the JPEG, if there is one.
    """

    at: datetime
    place: str
    zone: str | None = None
    is_logged: bool = False
    ticks: tuple[float, float] | None = None
    picture: Callable[[], bytes | None] = field(default=bytes, compare=False)

    @property
    def recency(self) -> tuple[bool, float]:
        """What this run saw is newer than all else, even if the clock has been set back."""
        return (True, self.ticks[1]) if self.ticks else (False, self.at.timestamp())

    @property
    def stay(self) -> tuple[object, ...]:
        """The same while the thing lies where it is."""
        return self.place, self.zone, self.ticks[0] if self.ticks else self.at


def newest(sightings: Iterable[Spotting | None]) -> Spotting | None:
    return max(filter(None, sightings), key=lambda one: one.recency, default=None)


class Belonging:
    """An object that has sensors, and what the history holds of it.

    Attributes:
        is_erased: the history held something of it, which has been cleared or has expired.
    """

    def __init__(self, memory: showtell.Memory, handle: showtell.Handle) -> None:
        self._memory, self.handle = memory, handle
        self.id, self.name = 0, handle.name
        self.stays: list[showtell.Stay] = []
        self.is_erased = False
        self._version: tuple[str, int | None] | None = None

    def follow(self, info: showtell.ObjectInfo, last: showtell.Stay | None) -> None:
        """Its stays are read again only after a lesson, a denial or a new stay."""
        version = info.revision, last.id if last else None
        if version != self._version:
            memory, name = self._memory, info.name
            self.is_erased = last is None and (self.is_erased or bool(self.stays))
            self.stays = memory.where(name) + memory.stays(name, limit=_STAYS_READ) if last else []
        self.id, self.name, self._version = info.id, info.name, version

    def seen(self, camera: Viewpoint, reading: showtell.Reading) -> Spotting | None:
        if (stay := reading.stay) is None:
            return None
        picture = partial(camera.presence.picture, self.id)
        is_logged = camera.presence.is_logged
        return Spotting(stay.at, camera.place, stay.zone, is_logged, reading.ticks, picture)

    def logged(self, camera: Viewpoint, zone: str | None) -> Spotting | None:
        if stay := next((one for one in self.stays if camera.saw(one, zone)), None):
            picture = partial(self._picture, stay.id)
            return Spotting(stay.at, camera.place, stay.zone, True, picture=picture)
        return None

    def retained(self, payload: bytes | None) -> dict[str, Any]:
        """What an earlier run said of it; nothing if that was of another with the same name."""
        with suppress(ValueError, TypeError, RecursionError):  # Anyone may have published there.
            said = dict(json.loads(payload or b""))
            if said.get("id", self.handle.token) == self.handle.token:
                return said
        return {}

    def _picture(self, stay: int) -> bytes | None:
        try:
            picture = self._memory.stay_picture(stay)
        except (showtell.UnknownObjectError, showtell.StoreError):
            return None
        picture.save(jpeg := BytesIO(), "JPEG")
        return jpeg.getvalue()


def remembered(
    said: dict[str, Any], place: str, logged: Collection[Spotting | None], picture: bytes = b""
) -> Spotting | None:
    """The sighting in a retained payload, unless it is the history's to tell."""
    with suppress(ValueError, TypeError, KeyError, OverflowError):
        at, zone = datetime.fromisoformat(said["last_seen"]).astimezone(UTC), said.get("zone")
        if not said.get("logged") and not any(one and one.at >= at for one in logged):
            place = str(said.get("place", place))
            return Spotting(at, place, zone and str(zone), picture=lambda: picture)
    return None
