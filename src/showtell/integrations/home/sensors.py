"""From one camera's results to its sensors on a broker."""

from __future__ import annotations

import json
import logging
import math
import threading
from collections.abc import Collection, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import count
from time import monotonic
from typing import Self

import showtell
from showtell.core.names import listed_names
from showtell.integrations.home.broker import Address, Broker
from showtell.integrations.home.device import OFFLINE, ONLINE, Device, identifier

log = logging.getLogger(__name__)

TICK_SECONDS = 0.25
"""How often changes are published."""
_TICKS_PER_LISTING = 8
"""How often the memory is asked for its names, which reads all its views."""
SILENCE_SECONDS = 10.0
"""With no result for this long, the camera or the search has stalled."""
_SETTLING_SECONDS = 3.0
"""How long the picture must have been good before not finding a thing means that it is absent."""

ON, OFF, UNKNOWN = "ON", "OFF", "None"
"""Home Assistant's three payloads for a binary sensor."""

_REFRESH = timedelta(minutes=1)
"""While a thing stays, its time is published this often. Each change is a row in a database."""


class Sensor:
    """Whether one object is in view, or in one zone, and when it last was.

    Args:
        earlier: the payload that an earlier run left with the broker, if any.
    """

    def __init__(self, name: str, zone: str | None, earlier: bytes = b"") -> None:
        self.name, self.zone = name, zone
        self.title = name if zone is None else f"{name} ({zone})"
        self.state = UNKNOWN
        self.watched_since: float | None = None
        self._last_seen: datetime | None = None
        self._has_appeared = False
        with suppress(ValueError, TypeError, KeyError):  # Anyone may have published there.
            said = json.loads(earlier)
            self.state = said["state"] if said["state"] in (ON, OFF) else UNKNOWN
            self._last_seen = datetime.fromisoformat(said["last_seen"]).astimezone(UTC)
        self._told = self._last_seen

    @property
    def payload(self) -> str:
        seen = self._told and self._told.isoformat(timespec="seconds")
        return json.dumps({"state": self.state, "last_seen": seen})

    def update(self, presence: showtell.Presence, result: showtell.Result, settling: float) -> None:
        """After `presence` has had the result. Not finding it counts only after `settling`."""
        if self.watched_since is None:
            self.watched_since = result.time
        before, sighting = self.state, presence.present.get(self.name)
        if sighting:
            self.state, self._has_appeared = ON, True
            if any(sighting is found for found in result.detections):
                self._last_seen = datetime.now(UTC)
        elif self._has_appeared:
            self.state = OFF
        elif self.state != OFF and result.time - self.watched_since >= settling:
            # It was there when an earlier run ended, and in infrared it may just go unrecognised.
            self.state = UNKNOWN if presence.is_grey and self._last_seen else OFF
        seen, told = self._last_seen, self._told
        if self.state != before or not (seen and told and abs(seen - told) < _REFRESH):
            self._told = seen


class Sensors:
    """A binary sensor and a last-seen sensor for each named object, and two more for each zone.

    The binary ones are unavailable whenever nothing can be said: before the first look, in the
    dark, without the camera, and once this process has ended.

    Args:
        only: these objects, named or not, in place of all the named ones.
    """

    def __init__(
        self,
        memory: showtell.Memory,
        address: str,
        source: str,
        *,
        zones: Mapping[str, showtell.Box],
        linger: float,
        only: Collection[str] | None,
    ) -> None:
        broker = Address.parse(address)
        self._device = device = Device.of(source, broker.name)
        self._memory = memory
        self._only = listed_names(only)
        self._presences: dict[str | None, showtell.Presence] = {None: showtell.Presence(linger)}
        self._presences.update((n, showtell.Presence(linger, box)) for n, box in zones.items())
        self._lock, self._closed = threading.Lock(), threading.Event()
        self._heard_at, self._good_since, self._is_settled = -math.inf, math.inf, False
        self._sensors: dict[str, Sensor] = {}

        self._broker = Broker(broker, device)
        retained = self._broker.retained(device.state_topic("+"))
        self._earlier = {topic.split("/")[-2]: payload for topic, payload in retained.items()}
        self._announced: set[str] = set()
        self._follow_memory()
        self._publisher = threading.Thread(target=self._run, name="showtell sensors", daemon=True)
        self._publisher.start()
        log.info('Publishing to %s as the device "%s".', broker, device.name)

    def add(self, result: showtell.Result) -> None:
        """Take the source's next result. This never waits for the broker."""
        self._broker.check()
        with self._lock:
            for presence in self._presences.values():
                presence.update(result)
            is_available = self._presences[None].available
            if not is_available or self._is_silent():
                self._good_since = math.inf
                for sensor in self._sensors.values():
                    sensor.watched_since = None
            if is_available:
                self._good_since = min(self._good_since, result.time)
                for sensor in self._sensors.values():
                    sensor.update(self._presences[sensor.zone], result, _SETTLING_SECONDS)
            self._is_settled = result.time - self._good_since >= _SETTLING_SECONDS
            self._heard_at = monotonic()

    def close(self) -> None:
        self._closed.set()
        self._publisher.join()
        with self._lock:
            self._is_settled = False
        self._publish()
        self._broker.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _is_silent(self) -> bool:
        return monotonic() - self._heard_at > SILENCE_SECONDS

    def _run(self) -> None:
        for tick in count(1):
            if self._closed.wait(TICK_SECONDS):
                return
            try:
                if tick % _TICKS_PER_LISTING == 0:
                    self._follow_memory()
            except showtell.StoreError as error:  # The search will meet it too, if it lasts.
                log.debug("The names could not be read: %s", error)
            self._publish()

    def _follow_memory(self) -> None:
        objects = self._memory.objects()
        names = [o.name for o in objects if (o.name in self._only if self._only else o.named)]
        wanted = {
            identifier(name) if zone is None else identifier(name, zone): (name, zone)
            for name in names
            for zone in self._presences
        }
        with self._lock:
            self._sensors = {
                key: self._sensors.get(key) or Sensor(*about, self._earlier.pop(key, b""))
                for key, about in wanted.items()
            }

    def _publish(self) -> None:
        device = self._device
        with self._lock:
            is_online = self._is_settled and bool(self._sensors) and not self._is_silent()
            # An earlier run's sensors go only once this one works: a mistyped command costs none.
            self._announced.update(self._sensors, self._earlier if is_online else ())
            gone = self._announced.difference(self._sensors)
            messages = {t: "" for k in gone for t in (*device.configs(k), device.state_topic(k))}
            for key, sensor in self._sensors.items():
                messages[device.state_topic(key)] = sensor.payload
                messages.update(device.configs(key, sensor.title))
            # Last, so that nothing becomes available with a stale state.
            messages[device.status_topic] = ONLINE if is_online else OFFLINE
        self._broker.hold(messages)
