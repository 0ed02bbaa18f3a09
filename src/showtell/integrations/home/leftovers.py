"""What earlier runs and forgotten things have left on the broker, and when to erase it."""

from __future__ import annotations

from collections.abc import Collection

from showtell.integrations.home.broker import Broker
from showtell.integrations.home.device import OFFLINE, Device, Service, owners_in


class Leftovers:
    """An earlier run's entities go only once this one works, so a mistyped command costs none.

    Its pictures go at once, as do those of any service that a camera has been taken from.

    Attributes:
        retained: by topic, what the broker held for the service at the start.
    """

    def __init__(self, broker: Broker, service: Service) -> None:
        self._service = service
        owners = owners_in(broker.retained(["showtell/+/service"]))
        devices = service.devices | service.predecessors(owners)
        former = {owners[camera] for camera in service.cameras if camera in owners} - devices
        patterns = [one.topic("#") for one in devices] + [x.topic("+", "picture") for x in former]
        self.retained = broker.retained(patterns)
        self._waiting = {topic for topic in self.retained if _device(topic).topics_with(topic)}
        self._due: set[str] = set()

    def erasures(self, wanted: Collection[str], working: Collection[Device]) -> dict[str, str]:
        """The messages that leave only the wanted topics, given the cameras that work now."""
        self._due.update(topic for topic in wanted if topic.startswith("showtell/"))
        self._waiting -= self._due
        messages = {}
        for topic in list(self._waiting):
            device = _device(topic)
            if device in working or (working and device not in self._service.cameras):
                self._waiting.remove(topic)
                self._due.add(topic)
            elif topic.endswith("/picture"):
                messages[topic] = ""
            elif topic == device.status_topic:  # Of a camera that is no longer watched.
                messages[topic] = OFFLINE
        # They stay due, for a broker that crashes may come back with what it had an hour ago.
        for topic in sorted(self._due.difference(wanted)):
            messages.update(dict.fromkeys(_device(topic).topics_with(topic), ""))
        return messages

    def note_erased(self) -> None:
        """Those of predecessors are erased just once: another run may take up their names."""
        own = tuple(device.topic("") for device in self._service.devices)
        self._due = {topic for topic in self._due if topic.startswith(own)}


def _device(topic: str) -> Device:
    return Device(topic.split("/")[1])
