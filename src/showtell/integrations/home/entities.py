"""What a thing's entities say. The cameras' presences decide it, and these only word it."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from showtell.integrations.home.device import Device, identifier
from showtell.integrations.home.sightings import Belonging, Spotting, Viewpoint, newest, remembered

ON, OFF, UNKNOWN = "ON", "OFF", "None"
"""Home Assistant's three payloads for a binary sensor."""

_LONGEST_STATE = 255
"""Home Assistant reads a longer one as unknown."""
_REFRESH = timedelta(minutes=1)
"""While a thing stays, its time is published this often. Each change is a row in a database."""


class ToldTime:
    """The time that is published: at once if anything else has changed, else each `_REFRESH`."""

    def __init__(self) -> None:
        self._about: object = None
        self._told: datetime | None = None

    def fields(
        self, thing: Belonging, sighting: Spotting | None, state: object
    ) -> dict[str, object]:
        stay, seen = (sighting.stay, sighting.at) if sighting else (None, None)
        about, told = (state, stay), self._told
        if about != self._about or not (seen and told and abs(seen - told) < _REFRESH):
            self._about, self._told = about, seen
        return {
            "last_seen": self._told and self._told.isoformat(timespec="seconds"),
            "id": thing.handle.token,
            "logged": bool(sighting and sighting.is_logged),
        }


class Occupancy:
    """Whether one thing is in one camera's view, or in one of its zones, and when it last was.

    Args:
        retained: what earlier runs left with the broker, by topic.
    """

    def __init__(
        self, thing: Belonging, camera: Viewpoint, zone: str | None, retained: Mapping[str, bytes]
    ) -> None:
        self.thing, self.camera, self._zone = thing, camera, zone
        name = thing.handle.name
        self._key = identifier(name) if zone is None else identifier(name, zone)
        self._topic = camera.device.topic(self._key, "state")
        self._last_seen = ToldTime()
        self._stays, self._logged = thing.stays, thing.logged(camera, zone)
        said = thing.retained(retained.get(self._topic))
        self._remembered = remembered(said, camera.place, [self._logged])
        self.state = OFF if said.get("state") == OFF else UNKNOWN
        self.sighting: Spotting | None = None
        self.is_watched = False

    def follow_memory(self, will_topic: str) -> None:
        name, zone = self.thing.name, self._zone
        title = name if zone is None else f"{name} ({zone})"
        self._configs = self.camera.device.occupancy_configs(self._key, title, will_topic)
        if self._stays is not self.thing.stays:
            self._stays, self._logged = self.thing.stays, self.thing.logged(self.camera, zone)

    def messages(self, is_watched: bool) -> dict[str, str]:
        reading = self.camera.presence.reading(self.thing.id, self._zone)
        seen = self.thing.seen(self.camera, reading)
        self.sighting = seen or newest([self._logged, self._remembered])
        self.is_watched = is_watched
        if reading.present:
            self.state = ON
        elif reading.present is None or (reading.is_doubtful and self.sighting):
            self.state = OFF if self.state == OFF else UNKNOWN  # What had left has not come back.
        else:
            self.state = OFF
        fields = self._last_seen.fields(self.thing, self.sighting, (self.state, is_watched))
        return {self._topic: json.dumps({"state": self.state, **fields}), **self._configs}


class Location:
    """Where one thing is, or else was last seen, across all cameras, and perhaps its picture."""

    def __init__(
        self,
        thing: Belonging,
        device: Device,
        views: Sequence[Occupancy],
        retained: Mapping[str, bytes],
        has_picture: bool,
    ) -> None:
        self._thing, self._device, self._has_picture = thing, device, has_picture
        self._key = key = identifier(thing.handle.name)
        self._topic, self._picture_topic = (device.topic(key, x) for x in ("location", "picture"))
        self._last_seen = ToldTime()
        said = thing.retained(retained.get(self._topic))
        logged = [thing.logged(view.camera, None) for view in views]
        self._remembered = remembered(said, "", logged, retained.get(self._picture_topic, b""))
        self._pictured: object = None
        self._picture = b""

    def follow_memory(self, views: Sequence[Occupancy]) -> None:
        """`views` are the thing's sensors for whole pictures."""
        self._views, name = views, self._thing.name
        self._configs = self._device.location_config(self._key, name)
        picture = self._device.picture_config(self._key, name)
        self._configs |= picture if self._has_picture else dict.fromkeys(picture, "")

    def messages(self) -> dict[str, str | bytes]:
        """After the views have given theirs."""
        sighting, in_view = self._whereabouts()
        place, zone = (sighting.place, sighting.zone) if sighting else (None, None)
        said = {
            "location": ", ".join(filter(None, (place, zone)))[:_LONGEST_STATE] or None,
            "place": place,
            "zone": zone,
            "in_view": in_view,
        }
        said_when = self._last_seen.fields(self._thing, sighting, in_view)
        if self._has_picture:
            self._renew_picture(sighting, in_view)
        # The picture first, so that an automation which the location sets off sends the right one.
        payload = json.dumps({**said, **said_when})
        return {self._picture_topic: self._picture, self._topic: payload, **self._configs}

    def _whereabouts(self) -> tuple[Spotting | None, bool | None]:
        views = {view.sighting: view for view in self._views if view.sighting}
        # The cameras' retained payloads have no zone, so they count only if this one's is missing.
        known = [one for one in views if one.ticks or one.is_logged or not self._remembered]
        last = newest([*known, self._remembered])
        if last in views and views[last].state == ON:
            # Of cameras that overlap, the one that it came to last: frames take turns being newest.
            there = [s for s, v in views.items() if v.state == ON and v.camera.presence.available]
            last = max(there, key=lambda one: one.ticks or (), default=last)
        alike = (view for view in self._views if last and view.camera.place == last.place)
        view = views[last] if last in views else next(alike, None)
        if view is None or not view.is_watched or view.state == UNKNOWN:
            return last, None
        return last, view.state == ON

    def _renew_picture(self, sighting: Spotting | None, in_view: bool | None) -> None:
        """When it arrives and when it leaves. One that the history has let go of is not kept."""
        if sighting and sighting.is_logged and not in_view and self._thing.is_erased:
            sighting = None
        about = sighting and (sighting.stay, in_view, self._thing.name)
        if about != self._pictured:
            self._picture = (sighting and sighting.picture()) or b""
            self._pictured = about
