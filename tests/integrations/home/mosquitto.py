"""A real Mosquitto on loopback, and a listener that reads it as Home Assistant's docs say."""

import getpass
import json
import subprocess
import time
from functools import cache

from jinja2 import Template
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from testbed.servers import free_port, make_certificate, require

PASSWORD = "hunter2@home/#1"


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.01)
    return value


class Mosquitto:
    """Keeps nothing across restarts."""

    def __init__(self, folder):
        self._program = require("mosquitto", "apt install mosquitto")
        self.port, self.secure_port = free_port(), free_port()
        self.address = f"mqtt://ann:{PASSWORD}@127.0.0.1:{self.port}/hall"
        self.certificate = make_certificate(folder, "broker")
        logins, self._settings = folder / "logins", folder / "mosquitto.conf"
        subprocess.run(["mosquitto_passwd", "-c", "-b", logins, "ann", PASSWORD], check=True)
        self._settings.write_text(
            f"user {getpass.getuser()}\npassword_file {logins}\nlistener {self.port} 127.0.0.1\n"
            f"listener {self.secure_port} 127.0.0.1\ncertfile {self.certificate}\n"
            f"keyfile {self.certificate.with_suffix('.key')}\n"
        )

    def permit(self, *patterns):
        """From the next start, all may be read and only these written."""
        rules = self._settings.with_name("rules")
        rules.write_text("user ann\ntopic read #\n" + "".join(f"topic {p}\n" for p in patterns))
        self._settings.write_text(f"acl_file {rules}\n{self._settings.read_text()}")

    def start(self):
        command = [self._program, "-c", self._settings]
        self._server = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        assert any("running" in line for line in self._server.stderr)

    def stop(self):
        self._server.kill()
        self._server.communicate()


_compiled = cache(Template)


def _availability(config):
    if "availability_topic" in config:
        return [config["availability_topic"]]
    assert config["availability_mode"] == "all"
    return [one["topic"] for one in config["availability"]]


def retained(broker):
    """A `Home` that came late, once it has heard all that the broker holds."""
    home = Home(broker.port)
    until(lambda: home.client.publish("over", "yes") and "over" in home.messages)
    home.close()
    del home.messages["over"]
    return home


class Home:
    """Attributes:
    messages: the last payload on each topic.
    """

    def __init__(self, port):
        self.messages, self.history = {}, []
        self.client = client = Client(CallbackAPIVersion.VERSION2)
        client.username_pw_set("ann", PASSWORD)
        client.on_connect = lambda *_: client.subscribe("#")
        client.on_message = self._hear
        client.connect("127.0.0.1", port)
        client.loop_start()

    def _hear(self, _, __, message):
        is_text = not message.topic.endswith("/picture")
        payload = message.payload.decode() if is_text else message.payload
        heard = self.messages | {message.topic: payload}
        self.messages = {topic: payload for topic, payload in heard.items() if payload}
        self.history.append(self.messages)

    def configs(self, messages=None, kind="binary_sensor"):
        messages = self.messages if messages is None else messages
        topics = [topic for topic in messages if topic.startswith(f"homeassistant/{kind}/")]
        return {topic: json.loads(messages[topic]) for topic in topics}

    def states(self, messages=None, camera=None):
        messages = self.messages if messages is None else messages
        return {
            config["name"]: self._render(config["value_template"], config["state_topic"], messages)
            if all(messages.get(topic) == "online" for topic in _availability(config))
            else "unavailable"
            for config in self.configs(messages).values()
            if camera in (None, config["device"]["name"])
        }

    def times(self):
        return self._sensors(self.messages, " last seen")

    def locations(self, messages=None):
        found = self._sensors(self.messages if messages is None else messages, " location")
        return {name.removesuffix(" location"): state for name, state in found.items()}

    def pictures(self):
        return {topic: data for topic, data in self.messages.items() if topic.endswith("/picture")}

    def entities(self):
        """The name of each, by the id that Home Assistant keeps it under."""
        messages = self.messages
        configs = (json.loads(messages[topic]) for topic in messages if topic.endswith("/config"))
        return {config["unique_id"]: config["name"] for config in configs}

    def _sensors(self, messages, ending):
        return {
            config["name"]: self._render(config["value_template"], config["state_topic"], messages)
            for config in self.configs(messages, "sensor").values()
            if config["name"].endswith(ending)
        }

    def attributes(self, name):
        configs = self.configs() | self.configs(kind="sensor")
        [config] = [config for config in configs.values() if config["name"] == name]
        template, topic = config["json_attributes_template"], config["json_attributes_topic"]
        return json.loads(self._render(template, topic, self.messages))

    def ever(self, name):
        return {self.states(messages).get(name) for messages in self.history} - {None}

    def close(self):
        self.client.disconnect()
        self.client.loop_stop()

    def _render(self, template, topic, messages):
        if topic in messages:
            return _compiled(template).render(value_json=json.loads(messages[topic]))
        return "None"
