"""From the presences of any number of cameras to their sensors on a broker."""

from __future__ import annotations

import logging
import threading
from collections.abc import Collection, Mapping
from contextlib import suppress
from itertools import count
from typing import Self

import showtell
from showtell.integrations.home.broker import LONGEST_PAUSE_SECONDS, Address, Broker
from showtell.integrations.home.device import OFFLINE, ONLINE, Device, Service
from showtell.integrations.home.entities import Location, Occupancy
from showtell.integrations.home.leftovers import Leftovers
from showtell.integrations.home.sightings import Belonging, Viewpoint

log = logging.getLogger(__name__)

TICK_SECONDS = 0.25
"""How often changes are published."""
_TICKS_PER_LISTING = 8
"""How often the memory is asked for its names, which reads all its views."""
DEFAULT_NAME = "home"


class Sensors:
    """Publishes, on a thread of its own and over one connection, until it is closed.

    Each camera is a device with a binary sensor and a last-seen sensor for each named object, or
    each in its presence's `only`, and two more for each zone. The binary ones are unavailable
    whenever nothing can be said. The device that the address names has each thing's location.

    Args:
        cameras: presences from `Memory.presence`, by name.
        pictures: publish each thing's last picture too.
        name: that device's, if the address gives none.
        persists: faults are only logged, and a broker that is down at the start is waited for.
    """

    def __init__(
        self,
        memory: showtell.Memory,
        address: str,
        cameras: Mapping[str, showtell.Presence],
        *,
        pictures: bool = False,
        name: str = DEFAULT_NAME,
        persists: bool = False,
    ) -> None:
        self._memory, self._address = memory, Address.parse(address)
        self._pictures, self._persists = pictures, persists
        self._cameras = [Viewpoint(Device.called(n), presence) for n, presence in cameras.items()]
        devices = tuple(camera.device for camera in self._cameras)
        self._service = Service(Device.called(self._address.name or name), devices)
        self._things: dict[showtell.Handle, Belonging] = {}
        self._occupancies: dict[tuple[Belonging, Device, str | None], Occupancy] = {}
        self._locations: dict[Belonging, Location] = {}
        self._zones: dict[Device, list[str]] = {}
        self._broker: Broker | None = None
        self._closed, self._problem = threading.Event(), ""
        if not persists:
            self._connect()
        self._publisher = threading.Thread(target=self._run, name="showtell sensors", daemon=True)
        self._publisher.start()

    def check(self) -> None:
        """Raise `InputError` if nothing that this run publishes can count."""
        if self._broker and self._broker.fault:
            raise showtell.InputError(self._broker.fault)

    def close(self) -> None:
        self._closed.set()
        if self._broker:  # Else it may be waiting for a host that never answers.
            self._publisher.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _connect(self) -> None:
        broker = Broker(self._address, self._service)
        try:
            self._leftovers = Leftovers(broker, self._service)
            self._follow_memory()
        except BaseException:
            broker.close()
            raise
        self._broker = broker
        log.info('Publishing to %s as "%s".', self._address, self._service.device.name)

    def _run(self) -> None:
        for attempt in count():
            try:
                if self._broker is None:
                    self._connect()
                break
            except showtell.ShowtellError as error:
                self._warn(f"{error} Trying again.")
            if self._closed.wait(min(2**attempt, LONGEST_PAUSE_SECONDS)):
                return
        assert self._broker
        try:
            for tick in count(1):
                is_last = self._closed.wait(TICK_SECONDS)
                if tick % _TICKS_PER_LISTING == 0 or is_last or self._zones != self._drawn():
                    # It has changed meanwhile, or is busy. The search will meet a fault that lasts.
                    with suppress(showtell.UnknownObjectError, showtell.StoreError):
                        self._follow_memory()
                self._publish(self._broker, is_last)
                if self._persists and self._broker.fault:
                    self._warn(self._broker.fault)
                if is_last:
                    return
        finally:
            self._broker.close()

    def _warn(self, problem: str) -> None:
        if problem != self._problem:
            self._problem = problem
            log.warning("%s", problem)

    def _follow_memory(self) -> None:
        objects, zones = self._memory.objects(), self._drawn()
        chosen = {camera: self._chosen(camera, objects) for camera in self._cameras}
        handles = self._memory.handles(set().union(*chosen.values()))
        last = {stay.name: stay for stay in self._memory.where()}
        things = {}
        for info in objects:
            if handle := handles.get(info.id):
                things[handle] = self._things.get(handle) or Belonging(self._memory, handle)
                things[handle].follow(info, last.get(info.name))

        retained, occupancies, locations = self._leftovers.retained, {}, {}
        for thing in things.values():
            views = []
            for camera in (one for one in self._cameras if thing.id in chosen[one]):
                for zone in None, *zones[camera.device]:
                    key = thing, camera.device, zone
                    sensor = self._occupancies.get(key) or Occupancy(thing, camera, zone, retained)
                    sensor.follow_memory(self._service.will_topic)
                    occupancies[key] = sensor
                views.append(occupancies[thing, camera.device, None])
            locations[thing] = self._locations.get(thing) or Location(
                thing, self._service.device, views, retained, self._pictures
            )
            locations[thing].follow_memory(views)
        self._things, self._occupancies, self._locations = things, occupancies, locations
        self._zones = zones

    def _drawn(self) -> dict[Device, list[str]]:
        return {camera.device: list(camera.presence.zones) for camera in self._cameras}

    def _chosen(self, camera: Viewpoint, objects: Collection[showtell.ObjectInfo]) -> set[int]:
        """One that `only` has chosen stays so under a new name, which it may not have heard yet."""
        if (only := camera.presence.only) is None:
            return {one.id for one in objects if one.named}
        earlier = {thing.id for thing, device, _ in self._occupancies if device == camera.device}
        return {one.id for one in objects if one.name in only or one.id in earlier}

    def _publish(self, broker: Broker, is_last: bool) -> None:
        service = self._service
        watching = {c.device for c in self._cameras if c.presence.is_watching and not is_last}
        # A camera learns its zones with its first picture, and theirs must not seem left over.
        settled = {one for one, zones in self._drawn().items() if zones == self._zones[one]}
        working = watching & {device for _, device, _ in self._occupancies}
        messages: dict[str, str | bytes] = {}
        for (_, device, _), sensor in self._occupancies.items():
            messages.update(sensor.messages(device in watching))
        for location in self._locations.values():
            messages.update(location.messages())
        # Last, so that nothing becomes available with a stale state.
        for device in service.cameras:
            messages[device.topic("service")] = service.device.slug
            messages[device.status_topic] = ONLINE if device in working else OFFLINE
        messages.setdefault(service.will_topic, OFFLINE if is_last else ONLINE)
        if broker.hold(self._leftovers.erasures(messages, working & settled) | messages):
            self._leftovers.note_erased()
