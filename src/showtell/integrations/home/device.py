"""One camera as a Home Assistant device: its topics, and the messages that announce its sensors.

See "MQTT Discovery", "MQTT binary sensor" and "MQTT Sensor" in Home Assistant's documentation.
"""

from __future__ import annotations

import hashlib
import json
import re
import socket
import unicodedata
from dataclasses import dataclass

import showtell

ONLINE, OFFLINE = "online", "offline"
_PLAIN = re.compile(r"[a-z0-9-]{1,40}")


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


@dataclass(frozen=True)
class Device:
    name: str

    @classmethod
    def of(cls, source: str, name: str) -> Device:
        """Called `name`, or else after its source."""
        if name:
            return cls(name)
        label = showtell.source_label(source)
        if showtell.source_kind(source) == "camera":
            return cls(f"{socket.gethostname()} {label}")
        place = label.partition("://")[2].removeprefix("***@")
        if "***" in place:  # Two cameras might differ only in that part, and share their sensors.
            raise showtell.InputError(
                f"Part of {label} is secret, so it cannot name the camera's sensors. "
                "Give a name at the end of the broker's address, as in mqtt://host/kitchen."
            )
        return cls(place)

    @property
    def id(self) -> str:
        return f"showtell_{identifier(self.name)}"

    @property
    def status_topic(self) -> str:
        return f"showtell/{identifier(self.name)}/status"

    @property
    def runs_topic(self) -> str:
        return f"showtell/{identifier(self.name)}/runs"

    def state_topic(self, sensor: str) -> str:
        return f"showtell/{identifier(self.name)}/{sensor}/state"

    def configs(self, sensor: str, title: str = "") -> dict[str, str]:
        """By topic. The user's text goes only in names, never in a template."""
        shared = {
            "state_topic": self.state_topic(sensor),
            "device": {"identifiers": [self.id], "name": self.name, "model": "showtell"},
            "origin": {"name": "showtell"},
        }
        occupancy = {
            "name": title,
            "unique_id": f"{self.id}__{sensor}",
            "device_class": "occupancy",
            "value_template": "{{ value_json.state }}",
            "json_attributes_topic": self.state_topic(sensor),
            "json_attributes_template": "{{ {'last_seen': value_json.last_seen} | tojson }}",
            "availability_topic": self.status_topic,
        }
        # Always available, since it is most wanted when the camera can say nothing.
        last_seen = {
            "name": f"{title} last seen",
            "unique_id": f"{self.id}__{sensor}__last_seen",
            "device_class": "timestamp",
            "value_template": "{{ value_json.last_seen }}",
        }
        return {
            f"homeassistant/{kind}/{self.id}/{sensor}/config": json.dumps(own | shared)
            for kind, own in (("binary_sensor", occupancy), ("sensor", last_seen))
        }
