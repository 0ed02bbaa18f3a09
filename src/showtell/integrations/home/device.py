"""Cameras as Home Assistant devices: their topics, and the messages that announce their entities.

See "MQTT Discovery", "MQTT binary sensor", "MQTT Sensor" and "MQTT Image" in its documentation.
The user's text goes only in names and payloads, never in a template, nor as it is in a topic.
"""

from __future__ import annotations

import hashlib
import json
import re
import socket
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field

import showtell

ONLINE, OFFLINE = "online", "offline"
_PLAIN = re.compile(r"[a-z0-9-]{1,40}")
_SLUG = re.compile(rb"[a-z0-9_-]+")


def identifier(*texts: str) -> str:
    """Safe in a topic, and different for different texts. Only a plain word is left as it is.

    Example:
        >>> identifier("keys"), identifier("Ann's mug/#2", "table")
        ('keys', 'ann-s-mug-2-table_b2bf1036')
    """
    if len(texts) == 1 and _PLAIN.fullmatch(texts[0]):
        return texts[0]
    latin = unicodedata.normalize("NFKD", " ".join(texts)).encode("ascii", "ignore").decode()
    words = "-".join(re.findall("[a-z0-9]+", latin.lower()))[:40]
    return f"{words}_{hashlib.sha256(json.dumps(texts).encode()).hexdigest()[:8]}"


def name_after(source: str) -> str:
    """For a camera that has been given none."""
    label = showtell.source_label(source)
    if showtell.source_kind(source) == "camera":
        return f"{socket.gethostname()} {label}"
    place = label.partition("://")[2].removeprefix("***@")
    if "***" in place:  # Two cameras might differ only in that part, and share their sensors.
        raise showtell.InputError(
            f"Part of {label} is secret, so it cannot name the camera's sensors. Give a name at "
            "the end of the broker's address, as in mqtt://host/kitchen, or name several cameras "
            "in a file for serve --config."
        )
    return place


@dataclass(frozen=True)
class Device:
    """A camera, a service, or both if they have one name. A `key` is a sensor's identifier."""

    slug: str
    name: str = field(default="", compare=False)

    @classmethod
    def called(cls, name: str) -> Device:
        return cls(identifier(name), name)

    @property
    def id(self) -> str:
        return f"showtell_{self.slug}"

    @property
    def status_topic(self) -> str:
        return self.topic("status")

    @property
    def runs_topic(self) -> str:
        return self.topic("runs")

    def topic(self, *levels: str) -> str:
        return "/".join(("showtell", self.slug, *levels))

    def occupancy_configs(self, key: str, title: str = "", will_topic: str = "") -> dict[str, str]:
        """By topic, as are the others."""
        state = self.topic(key, "state")
        occupancy: dict[str, object] = {
            "name": title,
            "unique_id": f"{self.id}__{key}",
            "device_class": "occupancy",
            "state_topic": state,
            "value_template": "{{ value_json.state }}",
            "json_attributes_topic": state,
            "json_attributes_template": _attributes("last_seen"),
        }
        if will_topic == self.status_topic:
            occupancy["availability_topic"] = will_topic
        else:
            occupancy["availability"] = [{"topic": self.status_topic}, {"topic": will_topic}]
            occupancy["availability_mode"] = "all"
        # Always available, since it is most wanted when the camera can say nothing.
        last_seen = {
            "name": f"{title} last seen",
            "unique_id": f"{self.id}__{key}__last_seen",
            "device_class": "timestamp",
            "state_topic": state,
            "value_template": "{{ value_json.last_seen }}",
        }
        configs = self._config("binary_sensor", key, occupancy)
        return configs | self._config("sensor", key, last_seen)

    def location_config(self, key: str, title: str = "") -> dict[str, str]:
        location = {
            "name": f"{title} location",
            "unique_id": f"{self.id}__{key}__location",
            "icon": "mdi:map-marker",
            "state_topic": self.topic(key, "location"),
            "value_template": "{{ value_json.location }}",
            "json_attributes_topic": self.topic(key, "location"),
            "json_attributes_template": _attributes("place", "zone", "in_view", "last_seen"),
        }
        return self._config("sensor", f"{key}__location", location)

    def picture_config(self, key: str, title: str = "") -> dict[str, str]:
        picture = {
            "name": f"{title} picture",
            "unique_id": f"{self.id}__{key}__picture",
            "image_topic": self.topic(key, "picture"),
            "content_type": "image/jpeg",
        }
        return self._config("image", key, picture)

    def topics_with(self, topic: str) -> list[str]:
        """One of its topics, after those that announce it: that is the order to erase them in."""
        match topic.split("/")[2:]:
            case [key, "state"]:
                return [*self.occupancy_configs(key), topic]
            case [key, "picture"]:
                return [*self.picture_config(key), topic]
            case [key, "location"]:
                picture = self.topics_with(self.topic(key, "picture"))
                return [*self.location_config(key), *picture, topic]
            case ["status" | "service" | "running"]:
                return [topic]
        return []  # Somebody else's.

    def _config(self, kind: str, key: str, own: Mapping[str, object]) -> dict[str, str]:
        shared = {
            "device": {"identifiers": [self.id], "name": self.name, "model": "showtell"},
            "origin": {"name": "showtell"},
        }
        return {f"homeassistant/{kind}/{self.id}/{key}/config": json.dumps({**own, **shared})}


def _attributes(*names: str) -> str:
    pairs = ", ".join(f"'{name}': value_json.{name}" for name in names)
    return "{{ {" + pairs + "} | tojson }}"


@dataclass(frozen=True)
class Service:
    """The cameras of one connection, and the device that has what is true across them."""

    device: Device
    cameras: tuple[Device, ...]

    @property
    def devices(self) -> set[Device]:
        return {self.device, *self.cameras}

    @property
    def will_topic(self) -> str:
        """A connection has only one will, so several cameras' sensors must heed a common topic."""
        is_alone = len(self.cameras) == 1
        return self.cameras[0].status_topic if is_alone else self.device.topic("running")

    def predecessors(self, owners: Mapping[Device, Device]) -> set[Device]:
        """Cameras that it no longer has, and services whose every camera it has taken over."""
        dropped = {camera for camera, owner in owners.items() if owner == self.device}
        busy = {owner for camera, owner in owners.items() if camera not in self.cameras}
        return (dropped | (set(owners.values()) - busy - owners.keys())) - self.devices


def owners_in(services: Mapping[str, bytes]) -> dict[Device, Device]:
    """Each camera's last service, from what is retained on the ``service`` topics."""
    return {
        Device(topic.split("/")[1]): Device(slug.decode())
        for topic, slug in services.items()
        if _SLUG.fullmatch(slug)
    }
